"""Saving the answers that are too dear to ask for again.

After a stop, a batch of games is played again from its start, and only these are recalled. So all
agents draw the random numbers that they would have drawn without the stop.
"""

import json
import random
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from types import ModuleType
from typing import Any

import numpy as np

from small_islands_agents.arena.old_checkpoints import OldBatch
from small_islands_agents.arena.store import Answers
from small_islands_agents.interfaces.player import saving_answers
from small_islands_env.envs import NamedAgent, SeatedAgents
from small_islands_env.typing import Array, Bools, Bytes, Index

SLOW_CALL = 0.25  # seconds
_DEEPEST, _WIDEST = 6, 64  # of the search for generators, which must not walk a tree or a cache


class SavingAgents(SeatedAgents):
    """Players save their own answers. Of a batched agent, slow calls are saved here."""

    def __init__(
        self,
        agents: Sequence[NamedAgent],
        seating: Index,
        seeds: Array,
        answers: Sequence[Answers],
        old: OldBatch | None,
    ) -> None:
        super().__init__(agents, seating, seeds)
        self._answers, self._old, self._calls = answers, old, 0
        self.totals = np.zeros((3, len(agents)))  # moves, seconds and replaced moves

    def answer(
        self, number: int, place: tuple[Index, Index], observations: Bytes, masks: Bools
    ) -> Index:
        agent, saved = self.agents[number].agent, self._answers[number] if self._answers else None
        moves, seconds, replaced = self.totals
        self._calls += 1
        if self._old and (old := self._old.next_answer(masks)):
            replaced[number] += old[0]
            self.catch_up(number, place, observations, masks, old[1])
            return old[1]
        if saved and saved.earlier and (text := saved.get(self._key(observations))):
            actions, states = json.loads(text)
            for path, generator in _generators(agent):
                _restore(generator, states.get(path, _state(generator)))
            return np.array(actions)

        before, recalled = getattr(agent, "replaced_moves", 0), saved and saved.recalled
        began = time.perf_counter()
        with saving_answers(saved) if saved else nullcontext():
            actions = super().answer(number, place, observations, masks)
        taken = time.perf_counter() - began
        replaced[number] += getattr(agent, "replaced_moves", 0) - before
        if recalled == (saved and saved.recalled):
            moves[number] += len(actions)
            seconds[number] += taken
        if saved and taken >= SLOW_CALL and not hasattr(agent, "new_memory"):
            states = {path: _state(generator) for path, generator in _generators(agent)}
            if states or not hasattr(agent, "reseed"):  # or it has chance that we cannot restore
                saved[self._key(observations)] = json.dumps(
                    [actions, states], default=np.ndarray.tolist
                )
        return actions

    def _key(self, observations: Bytes) -> str:
        return f"call {self._calls} {zlib.crc32(observations.tobytes())}"


def _generators(value: object, path: str = "") -> Iterator[tuple[str, Any]]:
    """The random generators of NumPy and Python that an agent holds, also through its parts."""
    if type(value) in (np.random.Generator, random.Random):
        yield path, value
    elif path.count("/") < _DEEPEST and not isinstance(value, type | ModuleType):
        held = value if isinstance(value, list | tuple | dict) else getattr(value, "__dict__", {})
        parts = held.items() if isinstance(held, dict) else enumerate(held)
        for key, part in parts if len(held) <= _WIDEST else ():
            yield from _generators(part, f"{path}/{key}")


def _state(generator: Any) -> Any:
    return (
        generator.getstate() if type(generator) is random.Random else generator.bit_generator.state
    )


def _restore(generator: Any, state: Any) -> None:
    if type(generator) is random.Random:
        generator.setstate((state[0], tuple(state[1]), state[2]))
    else:
        generator.bit_generator.state = state
