"""Large arrays without fresh pages, which the system would have to clear at every step."""

import weakref
from collections import deque
from math import prod
from typing import Any

import numpy as np

from small_islands_env.typing import Bytes

_SMALL = 2**18  # bytes; the allocator recycles less than this by itself


class Recycler:
    """Gives out arrays of one shape. One's memory returns once it and all its views are gone."""

    def __init__(self, *shape: int) -> None:
        self._shape, self._size = shape, prod(shape)
        self._spare: deque[Bytes] = deque(maxlen=1)

    def empty(self) -> Bytes:
        if self._size < _SMALL:
            return np.empty(self._shape, np.uint8)
        try:
            memory = self._spare.pop()
        except IndexError:
            memory = np.empty(self._size, np.uint8)
        loan = np.frombuffer(memory.data, np.uint8)  # every view keeps this one alive as its base
        weakref.finalize(loan, self._spare.append, memory)
        return loan.reshape(self._shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return Recycler, self._shape
