"""Playing a batch to its end with any agents, while someone watches."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from small_islands_agents import Agent, Spec, load, name_of
from small_islands_agents.toolkit import IllegalAction, ask, describe
from small_islands_env import Batch, InvalidInput, Rules, layout
from small_islands_env.toolkit import checks
from small_islands_env.typing import Array, Bools, Bytes, Index

BACKEND = "numba"  # the extra `train` brings it


class Step(NamedTuple):
    """The moves about to be made in the games that are not over."""

    games: Index
    observations: Bytes
    masks: Bools
    actions: Index


class Checked:
    """An agent whose faults are reported under its name."""

    def __init__(self, spec: Spec, rules: Rules, seed: int) -> None:
        self.name, self._agent = name_of(spec), load(spec, rules, seed)

    def act(self, observations: Bytes, masks: Bools) -> Index:
        try:
            return ask(self._agent, observations, masks)
        except (Exception, SystemExit) as error:
            cause = error if isinstance(error, IllegalAction) else f"it raised {describe(error)}"
            raise InvalidInput(f"agent {checks.show(self.name)} failed: {cause}") from error


def steps(batch: Batch, agents: Sequence[Agent]) -> Iterator[Step]:
    """Each step just before it is played. `agents` has one for each seat."""
    no_op = layout(batch.rules).actions["pass"].start
    while (games := np.flatnonzero(~batch.done)).size:
        observations, masks, seats = batch.observe(), batch.mask(), batch.seat[games]
        actions = np.full(len(batch), no_op)
        for agent in {id(agent): agent for agent in agents}.values():
            rows = games[np.array([sitting is agent for sitting in agents])[seats]]
            if rows.size:
                actions[rows] = agent.act(observations[rows], masks[rows])
        yield Step(games, observations[games], masks[games], actions[games])
        batch.step(actions)


def play_out(batch: Batch, agents: Sequence[Agent]) -> Array:
    """[B, seats] The final scores."""
    for _ in steps(batch, agents):
        pass
    return batch.scores


def dealt(rules: Rules, games: range, seed: int) -> Batch:
    return Batch(rules, len(games), seed, first=games.start, backend=BACKEND)
