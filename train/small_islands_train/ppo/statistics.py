"""Figures about training games, for the curves."""

from collections import defaultdict

import numpy as np

from small_islands_env import PHASES, Batch, Observation
from small_islands_env.engine.constants import NAVIGATION
from small_islands_env.typing import Array, Bools, Index


class Statistics:
    """Means that can be merged across rollouts."""

    def __init__(self) -> None:
        self._sums: dict[str, float] = defaultdict(float)
        self._counts: dict[str, float] = defaultdict(float)

    def note(self, name: str, values: Array, count: int | None = None) -> None:
        self._sums[name] += float(values.sum())
        self._counts[name] += values.size if count is None else count

    def note_decisions(self, phases: Array, position: Index, log_probs: Array) -> None:
        entropy = np.bincount(position, -np.exp(log_probs) * log_probs, len(phases))
        for phase in np.unique(phases):
            self.note(f"entropy/{PHASES[phase]}", entropy[phases == phase])

    def note_games(self, finished: Batch, learner_seats: Bools) -> None:
        seen = Observation(finished.rules, finished.observe(0))  # seat 0 sees true seat numbers
        self.note("play/score", seen.score[learner_seats])
        self.note("play/houses", seen.houses_built[learner_seats])
        self.note("play/tokens_used", (seen.token_used_at[learner_seats] > 0).sum(axis=1))
        self.note("play/rounds", seen.round + 1)
        self.note("ships/landings", (seen.landed[learner_seats] > 0).sum(axis=1))
        self.note("ships/ports", seen.ship_points[learner_seats & (seen.own_ship > 0)])
        ended = np.roll(seen.round_began, -1, axis=1)
        ended[np.arange(len(seen)), seen.round] = seen.clock
        turns = ended.astype(int) - seen.round_began  # [games, rounds]
        landed = ((seen.landed > 0) & learner_seats[..., None]).any(axis=1)
        self.note("ships/turns_waited", turns[landed] - NAVIGATION - 1)

    def merge(self, other: "Statistics") -> None:
        for name in other._sums:
            self._sums[name] += other._sums[name]
            self._counts[name] += other._counts[name]

    def means(self) -> dict[str, float]:
        return {name: self._sums[name] / count for name, count in self._counts.items() if count}
