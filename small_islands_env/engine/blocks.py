"""Named arrays packed into one row of bytes per game, so that copying a game is one copy."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from small_islands_env.engine.capacity import Capacity
from small_islands_env.typing import Array


@dataclass(frozen=True)
class Field:
    """One array of a block. A word in `shape` or `high` names a number of the `Capacity`."""

    shape: tuple[int | str, ...]
    high: int | str
    meaning: str
    dtype: type[np.generic] | None = None  # by default, the smallest that holds `high`

    def __get__(self, owner: object, kind: object = None) -> Array:
        raise AttributeError  # only gives the type: `bind` puts the array on the instance

    def bound(self, capacity: Capacity) -> int:
        return _number(self.high, capacity)

    def format(self, capacity: Capacity) -> tuple[np.dtype[Any], tuple[int, ...]]:
        dtype = np.dtype(self.dtype or np.min_scalar_type(self.bound(capacity)))
        return dtype, tuple(_number(length, capacity) for length in self.shape)


def fields(block: type) -> Iterator[tuple[str, Field]]:
    return ((name, field) for name, field in vars(block).items() if isinstance(field, Field))


def block_dtype(block: type, capacity: Capacity) -> np.dtype[np.void]:
    return np.dtype([(name, *field.format(capacity)) for name, field in fields(block)], align=True)


def bind(owner: object, records: Array) -> None:
    """Give `owner` a view of every field of every block in these records."""
    for block in records.dtype.names or ():
        content = records[block]
        vars(owner).update({name: content[name] for name in content.dtype.names or ()})


def span(dtype: np.dtype[np.void], block: str) -> slice:
    """Where a block lies in a row of bytes."""
    assert dtype.fields is not None
    kind, offset = dtype.fields[block][:2]
    return slice(offset, offset + kind.itemsize)


def _number(value: int | str, capacity: Capacity) -> int:
    return value if isinstance(value, int) else int(getattr(capacity, value))
