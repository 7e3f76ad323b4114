"""From a game to what one seat knows of it."""

from functools import cache
from typing import Any

import numpy as np

from small_islands_env.engine.blocks import Capacity, block_dtype, span
from small_islands_env.engine.constants import MAX_SEATS
from small_islands_env.engine.fields import Public, Seat, Secrets, Viewpoint
from small_islands_env.engine.state import State, state_dtype
from small_islands_env.typing import Array, Bytes, Index

BLOCKS = {block.BLOCK: block for block in (Viewpoint, Public, Seat, Secrets)}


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
def opaque(dtype: np.dtype[np.void]) -> np.dtype[np.void]:
    """The layout of a state or an observation with each block as one item, which copies fast.

    In both, the public block, the seats and the first secrets lie in one run, named "front".
    """
    blocks: dict[str, Any] = {
        name: (
            (np.dtype(f"V{dtype[name].base.itemsize}"), dtype[name].shape),
            span(dtype, name).start,
        )
        for name in dtype.names or ()
    }
    start = span(dtype, "public").start
    stop = span(dtype, "secrets").start + dtype["secrets"].base.itemsize
    blocks["front"] = (np.dtype(f"V{stop - start}"), start)
    formats, offsets = zip(*blocks.values(), strict=True)
    names, size = list(blocks), dtype.itemsize
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})


@cache
def padding(capacity: Capacity) -> Index:
    """The bytes of an observation that lie between its blocks."""
    dtype = observation_dtype(capacity)
    in_blocks = np.r_[tuple(span(dtype, block) for block in BLOCKS)]
    return np.setdiff1d(np.arange(dtype.itemsize), in_blocks)


@cache
def viewpoints(seats: int) -> Array:
    """[observer, seat, starter, lander] The head of an observation, from true seat numbers."""
    observer, *others = np.indices((seats,) * 4)
    heads = np.stack([observer, *((seat - observer) % seats for seat in others)], axis=4)
    return heads.astype(np.uint8).view("V4")[..., 0]


def observe(state: State, observer: Index, seen: Bytes) -> None:
    """Fill `seen` [B, O]: the public block, the seats from the observer [B] on, its secrets."""
    seats, capacity = state.rules.seats, state.lookup.capacity
    source = np.frombuffer(state.rows, opaque(state_dtype(capacity)))
    target = np.frombuffer(seen, opaque(observation_dtype(capacity)))
    target["front"] = source["front"]  # as seat 0 sees it
    target["viewpoint"] = viewpoints(seats)[observer, state.seat, state.starter, state.lander]
    for byte in padding(capacity).tolist():
        seen[:, byte] = 0
    for seat in range(1, state.rules.players):
        here = observer == seat
        if here.any():
            for place in range(seats):
                theirs = source["seats"][:, (seat + place) % seats]
                np.copyto(target["seats"][:, place], theirs, where=here)
            np.copyto(target["secrets"], source["secrets"][:, seat], where=here)
