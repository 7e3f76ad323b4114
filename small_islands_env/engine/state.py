"""A batch of games, held in arrays."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np

from small_islands_env.engine.blocks import Capacity, block_dtype
from small_islands_env.engine.constants import MAX_SEATS
from small_islands_env.engine.fields import Hidden, Public, Seat, Secrets
from small_islands_env.engine.indexing import Columns
from small_islands_env.engine.lookup import lookup_for
from small_islands_env.rules import Rules
from small_islands_env.typing import Bools, Bytes, Index


@cache
def state_dtype(capacity: Capacity) -> np.dtype[np.void]:
    blocks = [
        ("hidden", block_dtype(Hidden, capacity), ()),
        ("public", block_dtype(Public, capacity), ()),
        ("seats", block_dtype(Seat, capacity), (MAX_SEATS,)),
        ("secrets", block_dtype(Secrets, capacity), (MAX_SEATS,)),
    ]
    return np.dtype(blocks, align=True)


class State(Hidden, Public, Seat, Secrets):
    """Every field is a view of `rows`: [B, …], or [B, 4, …] for those of `Seat` and `Secrets`."""

    def __init__(self, rules: Rules, rows: Bytes, legal: Bools) -> None:
        self.rules = rules
        self.lookup = lookup_for(rules.component_set)
        self.rows = rows  # [B, bytes]
        self.legal = legal  # [B, A]
        self.records = rows.view(state_dtype(self.lookup.capacity))[:, 0]  # [B]
        self.games = np.arange(len(rows))
        self.next_seat = (np.arange(MAX_SEATS) + 1) % rules.seats
        self.agenda: dict[Callable[..., object], list[Index]] = {}  # within a step: see `flow`
        self.compiled: Any = None  # the same memory as the compiled engine sees it, once it has

    @cached_property
    def island_counts(self) -> Columns:
        """By [games, islands]: [8, N]"""
        return Columns(self.islands)

    @cached_property
    def legal_by_kind(self) -> list[Bools]:
        """Views of `legal` by kind of action: [B, *arguments]"""
        actions = self.lookup.actions
        return [
            self.legal[:, span].reshape(len(self.legal), *shape)
            for span, shape in zip(actions.spans, actions.shapes, strict=True)
        ]

    @classmethod
    def blank(cls, rules: Rules, size: int) -> "State":
        lookup = lookup_for(rules.component_set)
        rows = np.zeros((size, state_dtype(lookup.capacity).itemsize), np.uint8)
        return cls(rules, rows, np.zeros((size, lookup.actions.size), np.bool_))

    def select(self, games: Index) -> "State":
        return State(self.rules, self.rows[games], self.legal[games])

    def part(self, run: slice) -> "State":
        """A run of the games, sharing their memory."""
        return self if run.stop is None else State(self.rules, self.rows[run], self.legal[run])

    def __reduce__(self) -> tuple[Any, ...]:
        # Copied one by one, the views would no longer share their memory.
        return _restore, (self.rules, self.rows, self.legal)


def _restore(rules: Rules, rows: Bytes, legal: Bools) -> State:
    return State(rules, rows.copy(), legal.copy())  # a pickle's buffers may be read-only
