"""Finding the n-th legal action of many masks."""

import numpy as np

from small_islands_env.engine.constants import Array, Bools, Index

# [byte, n] Where a byte's n-th set bit is, from the top.
_NTH_BIT = np.argsort(1 - np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], 1), kind="stable")


def pick(masks: Bools, shares: Array) -> Index:
    """[B] The legal action at each share [B] of the way through its mask; -1 if there is none."""
    packed = np.packbits(masks, axis=1)  # masks are mostly false, so search an eighth as much
    used = np.flatnonzero(packed != 0)
    if not used.size:
        return np.full(len(masks), -1)
    bytes_ = packed.take(used)
    before = np.zeros(len(used) + 1, np.intp)  # legal actions before each used byte
    np.cumsum(np.bitwise_count(bytes_), out=before[1:])
    starts = np.arange(len(masks) + 1) * packed.shape[1]
    bounds = before[used.searchsorted(starts)]
    counts = bounds[1:] - bounds[:-1]
    nth = np.minimum(bounds[:-1] + (shares * counts).astype(np.intp), before[-1] - 1)
    byte = before.searchsorted(nth, side="right") - 1
    actions = (used[byte] - starts[:-1]) * 8 + _NTH_BIT[bytes_[byte], nth - before[byte]]
    return np.where(counts > 0, actions, -1)
