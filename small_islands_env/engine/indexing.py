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
    flat = flags.ravel().nonzero()[0]
    rows = flat // flags.shape[1]
    return rows, flat - rows * flags.shape[1]


@cache
def _item(size: int) -> np.dtype[np.void]:
    return np.dtype((np.void, size))
