"""Figures about training games, for the curves."""

from collections.abc import Iterable

import numpy as np

from small_islands_env import PHASES, Batch, Observation
from small_islands_env.model import NAVIGATION
from small_islands_env.typing import Array, Bools, Index


class Statistics:
    """Means that can be merged across rollouts."""

    def __init__(self) -> None:
        self._totals: dict[str, Array] = {}  # a sum and a count

    def add(self, name: str, values: Array, count: float | None = None) -> None:
        more = np.array([values.sum(), values.size if count is None else count], float)
        self._totals[name] = self._totals.get(name, 0) + more

    def add_decisions(self, phases: Array, move_counts: Index, log_probs: Array) -> None:
        entropy = np.add.reduceat(
            -np.exp(log_probs) * log_probs, move_counts.cumsum() - move_counts
        )
        for phase in np.unique(phases):
            self.add(f"entropy/{PHASES[phase]}", entropy[phases == phase])

    def add_games(self, finished: Batch, learner_seats: Bools) -> None:
        seen = Observation(finished.rules, finished.observe(0))  # seat 0 sees true seat numbers
        self.add("play/score", seen.score[learner_seats])
        self.add("play/houses", seen.houses_built[learner_seats])
        self.add("play/tokens_used", (seen.token_used_at[learner_seats] > 0).sum(axis=1))
        self.add("play/rounds", seen.round + 1)
        self.add("ships/landings", (seen.landed[learner_seats] > 0).sum(axis=1))
        self.add("ships/ports", seen.ship_points[learner_seats & (seen.own_ship > 0)])
        ended = np.roll(seen.round_began, -1, axis=1)
        ended[np.arange(len(seen)), seen.round] = seen.clock
        turns = ended.astype(int) - seen.round_began  # [games, rounds]
        landed = ((seen.landed > 0) & learner_seats[..., None]).any(axis=1)
        self.add("ships/turns_waited", turns[landed] - NAVIGATION - 1)

    @classmethod
    def merged(cls, parts: Iterable["Statistics"]) -> "Statistics":
        whole = cls()
        for part in parts:
            for name, (total, count) in part._totals.items():
                whole.add(name, total, count)
        return whole

    def means(self) -> dict[str, float]:
        return {name: total / count for name, (total, count) in self._totals.items() if count}
