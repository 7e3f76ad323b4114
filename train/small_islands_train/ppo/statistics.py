"""Figures about training, for the curves."""

from collections.abc import Sequence

import numpy as np

from small_islands_env import PHASES, Observation
from small_islands_env.typing import Array, Index


class Statistics:
    """One worker's means, and its number of decisions."""

    def __init__(self) -> None:
        self.steps = 0
        self.totals: dict[str, Array] = {}  # a sum and a count

    def add(self, name: str, values: Array | float, count: float | None = None) -> None:
        more = np.array([np.sum(values), np.size(values) if count is None else count], float)
        self.totals[name] = self.totals.get(name, 0) + more

    def add_policy(self, phases: Array, position: Index, log_probs: Array) -> None:
        entropies = np.bincount(phases, np.bincount(position, -np.exp(log_probs) * log_probs))
        for phase, count in enumerate(np.bincount(phases).tolist()):
            self.add(f"entropy/{PHASES[phase]}", entropies[phase], count)

    def add_games(self, seen: Observation) -> None:
        """From the last observations of the learner's seats."""
        self.add("play/score", seen.score[:, 0])
        self.add("play/houses", seen.houses_built[:, 0])
        self.add("play/tokens_used", (seen.token_used_at[:, 0] > 0).sum(axis=1))
        self.add("play/rounds", seen.round + 1)
        self.add("ships/landings", (seen.landed[:, 0] > 0).sum(axis=1))
        self.add("ships/ports", seen.ship_points[seen.own_ship[:, 0] > 0, 0])
        ended = np.roll(seen.round_began, -1, axis=1)
        ended[np.arange(len(seen)), seen.round] = seen.clock
        turns = (ended.astype(int) - seen.round_began)[seen.landed[:, 0] > 0]
        self.add("ships/turns_waited", turns - seen.rules.numbers.navigation - 1)


def means(workers: Sequence[Statistics]) -> dict[str, float]:
    whole = Statistics()
    for worker in workers:
        for name, (total, count) in worker.totals.items():
            whole.add(name, total, count)
    return {name: float(total / count) for name, (total, count) in whole.totals.items() if count}
