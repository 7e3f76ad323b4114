"""The view "bytes": the game's own observations and actions."""

from functools import cache

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from small_islands_env.engine.blocks import fields
from small_islands_env.engine.capacity import Capacity
from small_islands_env.engine.fields import LAYOUT_VERSION
from small_islands_env.engine.lookup import lookup_for
from small_islands_env.engine.observing import BLOCKS, observation_dtype
from small_islands_env.model.layouts import layout
from small_islands_env.rules import Rules
from small_islands_env.views.view import Encoded, View


class Raw(View):
    """Changes nothing. A column is named as `Observation` would index it, such as "hand[2]"."""

    name = "bytes"
    version = LAYOUT_VERSION

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        self.observation_space = spaces.Box(0, layout(rules).observation_high, dtype=np.uint8)
        self.columns = _columns(lookup_for(rules.component_set).capacity)

    def encode(self, observations: ArrayLike, masks: ArrayLike) -> Encoded:
        seen, allowed = self.read(observations, masks)
        return Encoded(seen.rows, allowed)


@cache
def _columns(capacity: Capacity) -> tuple[str, ...]:
    dtype = observation_dtype(capacity)
    names, record = [f"padding[{at}]" for at in range(dtype.itemsize)], np.zeros(1, dtype)
    for block_name, block in BLOCKS.items():
        for name, _ in fields(block):
            array = record[block_name][name]
            start = array.ctypes.data - record.ctypes.data
            for index in np.ndindex(array.shape[1:]):
                at = start + sum(n * step for n, step in zip(index, array.strides[1:], strict=True))
                label = f"{name}{list(index)}" if index else name
                for byte in range(array.itemsize):
                    names[at + byte] = label if array.itemsize == 1 else f"{label}.byte{byte}"
    return tuple(names)
