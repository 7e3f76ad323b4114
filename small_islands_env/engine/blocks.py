"""Named arrays packed into one row of bytes per game, so that copying a game is one copy."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from small_islands_env.engine.capacity import Capacity
from small_islands_env.typing import Array


@dataclass
class Field:
    """One array of a block. A word in `shape` or `high` names a number of the `Capacity`."""

    shape: tuple[int | str, ...]
    high: int | str
    meaning: str
    dtype: type[np.generic] | None = None  # by default, the smallest that holds `high`

    def __set_name__(self, block: Any, name: str) -> None:
        self._block, self._name = block.BLOCK, name

    def __get__(self, owner: Any, kind: object = None) -> Array:
        """A view of the owner's `records`, which is made when it is first needed."""
        if owner is None:
            return cast(Array, self)
        array: Array = owner.records[self._block][self._name]
        setattr(owner, self._name, array)
        return array

    def bound(self, capacity: Capacity) -> int:
        return _number(self.high, capacity)

    def format(self, capacity: Capacity) -> tuple[np.dtype[Any], tuple[int, ...]]:
        dtype = np.dtype(self.dtype or np.min_scalar_type(self.bound(capacity)))
        return dtype, tuple(_number(length, capacity) for length in self.shape)


def fields(block: type) -> Iterator[tuple[str, Field]]:
    return ((name, field) for name, field in vars(block).items() if isinstance(field, Field))


def block_dtype(block: type, capacity: Capacity) -> np.dtype[np.void]:
    return np.dtype([(name, *field.format(capacity)) for name, field in fields(block)], align=True)


def span(dtype: np.dtype[np.void], block: str) -> slice:
    """Where a block lies in a row of bytes."""
    assert dtype.fields is not None
    kind, offset = dtype.fields[block][:2]
    return slice(offset, offset + kind.itemsize)


def _number(value: int | str, capacity: Capacity) -> int:
    return value if isinstance(value, int) else int(getattr(capacity, value))
