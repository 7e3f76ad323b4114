"""From a game to what one seat knows of it."""

from functools import cache

import numpy as np

from small_islands_env.engine.blocks import block_dtype, span
from small_islands_env.engine.capacity import Capacity
from small_islands_env.engine.constants import MAX_SEATS, Array, Bytes, Index
from small_islands_env.engine.fields import Seat, Secrets, Table, Viewpoint
from small_islands_env.engine.state import State, state_dtype

BLOCKS = {"viewpoint": Viewpoint, "table": Table, "seats": Seat, "secrets": Secrets}


@cache
def observation_dtype(capacity: Capacity) -> np.dtype[np.void]:
    blocks = [
        (name, block_dtype(block, capacity), (MAX_SEATS,) if block is Seat else ())
        for name, block in BLOCKS.items()
    ]
    return np.dtype(blocks, align=True)


@cache
def clockwise(seats: int) -> Array:
    """[observer, 4] True seat numbers, from the observer on. Empty seats stay last."""
    order = np.arange(MAX_SEATS)
    return np.where(order < seats, (order[:seats, None] + order) % seats, order)


@cache
def spans(capacity: Capacity) -> dict[str, tuple[slice, slice]]:
    """Where each shared block lies in a state, and in an observation."""
    source, target = state_dtype(capacity), observation_dtype(capacity)
    shared = ("table", "seats", "secrets")
    return {name: (span(source, name), span(target, name)) for name in shared}


@cache
def padding(capacity: Capacity) -> Index:
    """The bytes of an observation that lie between its blocks."""
    dtype = observation_dtype(capacity)
    in_blocks = np.r_[tuple(span(dtype, block) for block in BLOCKS)]
    return np.setdiff1d(np.arange(dtype.itemsize), in_blocks)


@cache
def viewpoints(seats: int) -> Bytes:
    """[observer, seat, starter, lander, 4] The head of an observation, from true seat numbers."""
    observer, *others = np.indices((seats,) * 4)
    return np.stack([observer, *((seat - observer) % seats for seat in others)], 4).astype(np.uint8)


def observe(state: State, observer: Index, seen: Bytes) -> None:
    """Fill `seen` [B, O]: the table, every seat from the observer [B] on, and its own secrets."""
    size, seats, capacity = len(observer), state.rules.seats, state.tables.capacity
    blocks = spans(capacity)
    source, target = blocks["table"]
    seen[:, target] = state.rows[:, source]
    seen[:, : target.start] = viewpoints(seats)[observer, state.seat, state.starter, state.lander]
    source, target = blocks["seats"]
    by_seat = state.rows[:, source].reshape(size, MAX_SEATS, -1)
    seen[:, target] = by_seat[state.games[:, None], clockwise(seats)[observer]].reshape(size, -1)
    source, target = blocks["secrets"]
    seen[:, target] = state.rows[:, source].reshape(size, MAX_SEATS, -1)[state.games, observer]
    seen[:, padding(capacity)] = 0
