"""A batch of games, held in arrays."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from small_islands_env.engine.blocks import bind, block_dtype
from small_islands_env.engine.capacity import Capacity
from small_islands_env.engine.constants import MAX_SEATS, Bools, Bytes, Index
from small_islands_env.engine.fields import Hidden, Seat, Secrets, Table
from small_islands_env.engine.indexing import Columns
from small_islands_env.engine.tables import tables_for
from small_islands_env.rules import Rules


@cache
def state_dtype(capacity: Capacity) -> np.dtype[np.void]:
    blocks = [
        ("hidden", block_dtype(Hidden, capacity), ()),
        ("table", block_dtype(Table, capacity), ()),
        ("seats", block_dtype(Seat, capacity), (MAX_SEATS,)),
        ("secrets", block_dtype(Secrets, capacity), (MAX_SEATS,)),
    ]
    return np.dtype(blocks, align=True)


class State(Hidden, Table, Seat, Secrets):
    """Every field is a view of `rows`: [B, …], or [B, 4, …] for those of `Seat` and `Secrets`."""

    def __init__(self, rules: Rules, rows: Bytes, legal: Bools) -> None:
        self.rules = rules
        self.tables = tables_for(rules.component_set)
        self.rows = rows  # [B, bytes]
        self.legal = legal  # [B, A]
        self.records = rows.view(state_dtype(self.tables.capacity))[:, 0]  # [B]
        self.games = np.arange(len(rows))
        self.next_seat = (np.arange(MAX_SEATS) + 1) % rules.seats
        self.agenda: dict[Callable[..., object], list[Index]] = {}  # within a step: see `flow`
        bind(self, self.records)
        self.island_counts = Columns(self.islands)  # by [games, islands]: [8, N]
        actions = self.tables.actions
        self.offers = [  # views of `legal` by kind of action: [B, *arguments]
            legal[:, span].reshape(len(rows), *shape)
            for span, shape in zip(actions.spans, actions.shapes, strict=True)
        ]

    @classmethod
    def blank(cls, rules: Rules, size: int) -> "State":
        tables = tables_for(rules.component_set)
        rows = np.zeros((size, state_dtype(tables.capacity).itemsize), np.uint8)
        return cls(rules, rows, np.zeros((size, tables.actions.size), np.bool_))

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
