"""What islands are worth to greedy: their reward, less for everything that they still lack."""

import numpy as np

from small_islands_env import Observation
from small_islands_env.engine import cards
from small_islands_env.engine.constants import (
    HOUSES,
    MAX_ISLAND_SIZE,
    MIN_ISLAND_SIZE,
    SIZE,
    SPOTS,
    TEMPLE,
)
from small_islands_env.engine.lookup import CardLookup, Lookup
from small_islands_env.typing import Array, Index

CHANCE_PER_LACK = 0.4
_TYPICAL_ISLAND = np.array([2, 2, 1, 1, 2, 2, 0, 4])[:, None]


class IslandValues:
    """The islands of some observations, as the observer's played cards value them."""

    def __init__(self, seen: Observation) -> None:
        self.seen = seen
        self.mission = seen.played[:, 0].astype(np.intp)
        self.reward = seen.played[:, len(seen.rules.decks) - 1].astype(np.intp)
        games = np.arange(len(seen))[:, None]
        self.settled = np.zeros(seen.island_of.shape, np.bool_)  # [B, islands] has its house
        self.settled[games, seen.island_of[games, seen.house_region[:, 0]]] = True
        self.settled[:, 0] = False
        self.rows, self.islands = ((seen.islands[:, SIZE] > 0) & ~self.settled).nonzero()
        self.now = np.zeros(self.settled.shape)  # [B, islands]
        self.now[self.rows, self.islands] = self.worth(
            self.rows, self.counts(self.rows, self.islands)
        )

    def counts(self, rows: Index, islands: Array) -> Array:
        """[8, N]"""
        return self.seen.islands[rows, :, islands].T.astype(np.int32, order="C")

    def worth(self, rows: Index, counts: Array) -> Array:
        """[N] Of islands [8, N] that hold no house of the observer."""
        return worth(self.seen, self.mission[rows], self.reward[rows], counts)


def worth(seen: Observation, mission: Array, reward: Array, counts: Array) -> Array:
    table = seen.lookup.cards
    completed = counts.copy()
    completed[:5] = np.maximum(counts[:5], table.at_least[:, mission])
    completed[SIZE] = counts[SIZE].clip(MIN_ISLAND_SIZE, MAX_ISLAND_SIZE)
    points = np.where(
        reward > 0, expected_points(seen.lookup, reward, completed), typical_points(seen)
    )
    # Squared, because houses are few: one rich island is worth more than two poor ones.
    value: Array = (
        points**2 / typical_points(seen) * CHANCE_PER_LACK ** lacks(seen, mission, counts)
    )
    return value


def lacks(seen: Observation, mission: Array, counts: Array) -> Array:
    """[N] How many symbols, tiles and spots an island is short of taking a house."""
    short = _missing_symbols(seen.lookup.cards, mission, counts) + (counts[SIZE] < MIN_ISLAND_SIZE)
    total: Array = short + (counts[SPOTS] <= counts[HOUSES]) * seen.rules.house_spots
    return total


def expected_points(tables: Lookup, reward: Array, counts: Array) -> Array:
    token = tables.discovery_values.mean() if tables.discovery_values.size else 0.0
    discovers = tables.cards.discovery[reward] & (counts[TEMPLE] > 0)
    points: Array = cards.points(tables.cards, reward, counts) + token * discovers
    return points


def typical_points(seen: Observation) -> float:
    """What the mode's rewards pay for a middling island: greedy's unit for all its thresholds."""
    rewards = seen.lookup.cards.decks[seen.rules.decks[-1]]
    return max(float(expected_points(seen.lookup, rewards, _TYPICAL_ISLAND).mean()), 1.0)


def _missing_symbols(table: CardLookup, mission: Array, counts: Array) -> Array:
    one, other = counts[:3], counts[cards.PAIRED_WITH]
    gaps = np.where(table.equal[:, mission], abs(one - other) + 2 * (one + other == 0), 99)
    missing: Array = (
        np.maximum(table.at_least[:, mission] - counts[:5], 0).sum(axis=0)
        + np.maximum(table.lead[mission] - (table.more[:, mission] * one).sum(axis=0), 0)
        + table.wants_equal[mission] * gaps.min(axis=0)
    )
    return missing
