"""One seat's choices in a whole game, in sequence form.

An *information state* is all that a seat has seen when it is to move. A *sequence* is
one move in one such state, and sequence 0 stands for no move yet. A *strategy* [S] gives each
sequence's probability in its state, and a *plan* [S] the product of those on the way to it.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from small_islands_env.typing import Array, Bools, Bytes, Index


class Packed(NamedTuple):
    """Observations without the bytes that they all share, which in a small game are most."""

    first: Bytes  # [O]
    columns: Index  # [C]
    values: Bytes  # [N, C]

    @classmethod
    def of(cls, observations: Bytes) -> Self:
        columns = np.flatnonzero((observations != observations[0]).any(axis=0))
        return cls(observations[0].copy(), columns, observations[:, columns])

    def unpack(self) -> Bytes:
        observations = np.tile(self.first, (len(self.values), 1))
        observations[:, self.columns] = self.values
        return observations

    def keys(self) -> Array:
        """[N] A 64-bit hash of each. Saved solutions hold these, so it must never change."""
        weights = _weights(len(self.first))
        changes = self.values.astype(np.uint64) - self.first[self.columns]
        keys: Array = changes @ weights[self.columns] + self.first @ weights
        return keys


@cache
def _weights(size: int) -> Array:
    return np.frombuffer(hashlib.shake_128(b"small-islands").digest(8 * size), "<u8")


def chain(before: Array, keys: Array) -> Array:
    """The hash of a series of keys, from that of all but the last."""
    mixed = (before ^ before >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    chained: Array = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9) + keys
    return chained


def runs(starts: Index, counts: Index) -> Index:
    """The numbers from each start on, so many of each, in one array."""
    offsets = np.cumsum(counts) - counts
    numbers: Index = np.repeat(starts - offsets, counts) + np.arange(counts.sum())
    return numbers


@dataclass(frozen=True, eq=False)
class Choices:
    """States are in order of depth: the number of the seat's own choices before them."""

    parent: Index  # [I] the seat's last sequence before each state
    count: Index  # [I] its moves
    action: Index  # [S] each sequence's action number
    levels: Index  # [depths + 1] the first state of each depth
    key: Array  # [I] the hash of the state's observation
    recall: Array  # [I] the hash of the seat's observations on all its turns so far
    observations: list[tuple[Index, Packed]]  # states [N] with two moves or more

    @cached_property
    def first(self) -> Index:
        """[I + 1] The first sequence of each state."""
        return np.cumsum(np.r_[1, self.count])

    def sequences(self, states: Index) -> Index:
        return runs(self.first[states], self.count[states])

    def positions(self, actions: int) -> Iterator[tuple[Bytes, Bools, Index, Index]]:
        """The states with a choice, in batches: observations, masks, moves' rows and sequences."""
        for states, packed in self.observations:
            sequences, masks = self.sequences(states), np.zeros((len(states), actions), np.bool_)
            rows = np.arange(len(states)).repeat(self.count[states])
            masks[rows, self.action[sequences]] = True
            yield packed.unpack(), masks, rows, sequences

    def totals(self, amounts: Array) -> Array:
        """[S] For each sequence, the sum of the amounts [S] in its state."""
        starts, counts = self._runs
        totals: Array = np.add.reduceat(amounts, starts).repeat(counts)
        return totals

    def normalized(self, weights: Array) -> Array:
        """The strategy that is proportional to weights [S], and uniform where they are all 0."""
        weights = weights + 1e-200
        strategy: Array = weights / self.totals(weights)
        return strategy

    def best(self, values: Array) -> Array:
        """The strategy that makes each state's first move of the highest value [S]."""
        (starts, counts), strategy = self._runs, np.zeros(len(values))
        strategy[np.lexsort((-values, starts.repeat(counts)))[starts]] = 1
        return strategy

    def plan(self, strategy: Array) -> Array:
        plan = strategy.copy()
        for _, sequences, _ in self._depths:
            plan[sequences] *= plan[self._before[sequences]]
        return plan

    def values(self, gains: Array, strategy: Array | None = None) -> Array:
        """[S] What each sequence gains from there on, by a strategy or else by the best moves.

        gains: [S] from the games in which it is the seat's last, weighted by chance and the rival.
        """
        values = gains.copy()
        for states, sequences, starts in reversed(self._depths):
            if strategy is None:
                worth = np.maximum.reduceat(values[sequences], starts)
            else:
                worth = np.add.reduceat(values[sequences] * strategy[sequences], starts)
            np.add.at(values, self.parent[states], worth)
        return values

    @cached_property
    def _before(self) -> Index:
        """[S] The seat's sequence before each."""
        return np.append(0, self.parent.repeat(self.count))

    @cached_property
    def _runs(self) -> tuple[Index, Index]:
        """[1 + I] `first` and `count`, with sequence 0 as a state of its own."""
        return np.r_[0, self.first[:-1]], np.r_[1, self.count]

    @cached_property
    def _depths(self) -> list[tuple[slice, slice, Index]]:
        """Each depth's states and sequences, and where each state's begin among the latter."""
        first = self.first
        return [
            (slice(low, high), slice(first[low], first[high]), first[low:high] - first[low])
            for low, high in pairwise(self.levels)
        ]

    def merged(self, keys: Array) -> tuple["Choices", Index]:
        """With the states of equal keys [I] as one; and where each sequence [S] went."""
        _, kept, which = np.unique(keys, return_index=True, return_inverse=True)
        which, kept = kept.argsort().argsort()[which], np.sort(kept)
        first = np.cumsum(np.r_[1, self.count[kept]])
        moved = np.r_[0, runs(first[which], self.count)]
        choices = Choices(
            parent=moved[self.parent[kept]],
            count=self.count[kept],
            action=self.action[np.r_[0, self.sequences(kept)]],
            levels=kept.searchsorted(self.levels),
            key=self.key[kept],
            recall=self.recall[kept],
            observations=[],
        )
        return choices, moved
