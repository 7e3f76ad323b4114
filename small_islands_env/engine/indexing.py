"""Quicker spellings of NumPy's indexing, which is slow wherever the last axis is short."""

from functools import cache

import numpy as np

from small_islands_env.typing import Array, Bools, Index

_FEW = 64  # for fewer rows, the plain spelling wins


def gather(array: Array, *index: Array) -> Array:
    """`array[index]`, where the last axis is all that remains. It moves each row as one item."""
    if len(index[0]) < _FEW:
        return array[index]
    rows: Array = array.view(_item(array.shape[-1] * array.itemsize))[..., 0][index]
    return rows[..., None].view(array.dtype)


def scatter(array: Array, *index: Array, rows: Array) -> None:
    """`array[index] = rows`, likewise. The rows are contiguous and of the array's type."""
    if len(rows) < _FEW:
        array[index] = rows
    else:
        item = _item(array.shape[-1] * array.itemsize)
        array.view(item)[..., 0][index] = rows.view(item)[:, 0]


class Columns:
    """`columns[games, column]` reads or writes `array[games, :, column].T`, by flat positions."""

    def __init__(self, array: Array) -> None:
        self._game_step, row_step, _ = (stride // array.itemsize for stride in array.strides)
        length = max(len(array) - 1, 0) * self._game_step + array[:1].size
        self._flat = np.lib.stride_tricks.as_strided(array, (length,), (array.itemsize,))
        self._rows = np.arange(array.shape[1])[:, None] * row_step

    def __getitem__(self, index: tuple[Index, Array]) -> Array:
        found: Array = self._flat.take(index[0] * self._game_step + index[1] + self._rows)
        return found

    def __setitem__(self, index: tuple[Index, Array], values: Array | int) -> None:
        self._flat[index[0] * self._game_step + index[1] + self._rows] = values

    def add(self, games: Index, column: Array, values: Array) -> None:
        at = games * self._game_step + column + self._rows
        self._flat[at] = self._flat.take(at) + values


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
