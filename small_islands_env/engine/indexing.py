"""Quicker spellings of NumPy's indexing, which is slow wherever the last axis is short."""

from functools import cache

import numpy as np

from small_islands_env.engine.constants import Array, Bools, Index

_FEW = 64  # for fewer rows, the plain spelling wins


def gather(array: Array, *index: Array) -> Array:
    """`array[index]`, where the last axis is all that remains. It moves each row as one item."""
    if len(index[0]) < _FEW:
        return array[index]
    rows: Array = array.view(_item(array.shape[-1] * array.itemsize))[..., 0][index]
    return rows[..., None].view(array.dtype)


def where_true(flags: Bools) -> tuple[Index, Index]:
    """`flags.nonzero()` for two axes."""
    if len(flags) < _FEW:
        rows, columns = flags.nonzero()
        return rows, columns
    flat = flags.ravel().nonzero()[0]
    rows = flat // flags.shape[1]
    return rows, flat - rows * flags.shape[1]


def where_rare(flags: Bools) -> Index:
    """`np.flatnonzero(flags)` for flags [N, …] that are mostly false. It skips eight at a time."""
    flat = flags.ravel()
    if len(flags) < _FEW:
        return flat.nonzero()[0]
    whole = len(flat) // 8 * 8
    words = flat[:whole].view(np.uint64)
    used = (words != 0).nonzero()[0]
    at = np.concatenate([words[used].view(np.bool_), flat[whole:]]).nonzero()[0]
    found: Index = np.append(used * 8, whole)[at >> 3] + (at & 7)
    return found


@cache
def _item(size: int) -> np.dtype[np.void]:
    return np.dtype((np.void, size))
