"""The games that studies and belief models watch."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from small_islands_agents.arena.checkpoints import Checkpoint, Tape
from small_islands_agents.arena.playing import steps
from small_islands_agents.interfaces.agent import derive_seed
from small_islands_env import Batch, Rules
from small_islands_env.envs import NamedAgent
from small_islands_env.typing import Index

AGENT, RIVAL = range(2)  # in a seating


def dealt(rules: Rules, games: range, seed: int) -> Batch:
    return Batch(rules, len(games), seed, first=games.start, backend="numba")


@dataclass(frozen=True)
class Pairing:
    """An agent in all seats; or in one, with a rival in the others."""

    agent: NamedAgent
    rival: NamedAgent | None = None
    checkpoint: Checkpoint | None = None

    @property
    def entrants(self) -> list[NamedAgent]:
        return [self.agent, self.rival or self.agent]

    def seating(self, players: int, seats: Index | range) -> Index:
        """[G, players] With a rival, the agent has the seat [G] of that number, modulo players."""
        others = np.arange(players) != np.asarray(seats)[:, None] % players
        return np.where(others & (self.rival is not None), RIVAL, AGENT)

    def tape(self, *key: int | str) -> Tape | None:
        """For the batch that these words tell from all others."""
        name = f"games-{derive_seed(*key):08x}{derive_seed(*key, ''):08x}"
        return self.checkpoint.tape(name) if self.checkpoint else None

    def steps(
        self, batch: Batch, seating: Index, *key: int | str, tape: Tape | None = None
    ) -> Iterator[Index]:
        """Play to the end. The agents are seeded by the key, so a batch depends on no other."""
        tape = tape or self.tape(*key)
        yield from steps(batch, *self.entrants, seating=seating, seed=derive_seed(*key), tape=tape)
        if tape:
            tape.save()
