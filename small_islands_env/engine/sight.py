"""From a game to what one seat knows of it."""

from functools import cache

import numpy as np

from small_islands_env.engine.blocks import block_dtype, span
from small_islands_env.engine.capacity import Capacity
from small_islands_env.engine.constants import MAX_SEATS, Array, Bytes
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
def spans(capacity: Capacity) -> tuple[int, dict[str, tuple[slice, slice]]]:
    """An observation's length, and where each shared block lies in a state and in it."""
    source, target = state_dtype(capacity), observation_dtype(capacity)
    shared = ("table", "seats", "secrets")
    return target.itemsize, {name: (span(source, name), span(target, name)) for name in shared}


def observe(state: State, observer: Array) -> Bytes:
    """[B, O] The table, every seat from the observer [B] on, and the observer's own secrets."""
    size, seats = len(observer), state.rules.seats
    length, blocks = spans(state.tables.capacity)
    seen = np.zeros((size, length), np.uint8)
    seen[:, 0] = observer
    for at, seat in enumerate((state.seat, state.starter, state.lander), 1):
        seen[:, at] = (seat - observer) % seats
    source, target = blocks["table"]
    seen[:, target] = state.rows[:, source]
    source, target = blocks["seats"]
    by_seat = state.rows[:, source].reshape(size, MAX_SEATS, -1)
    seen[:, target] = by_seat[state.games[:, None], clockwise(seats)[observer]].reshape(size, -1)
    source, target = blocks["secrets"]
    seen[:, target] = state.rows[:, source].reshape(size, MAX_SEATS, -1)[state.games, observer]
    return seen
