"""Named views of observations, and their bounds."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.engine.blocks import bind, fields
from small_islands_env.engine.capacity import Capacity
from small_islands_env.engine.fields import Public, Seat, Secrets, Viewpoint
from small_islands_env.engine.lookup import Lookup, lookup_for
from small_islands_env.engine.observing import BLOCKS, observation_dtype
from small_islands_env.rules import Rules
from small_islands_env.typing import Array, Bytes


class Observation(Viewpoint, Public, Seat, Secrets):
    """Observations [B, O] as named arrays [B, …] that share their memory; one [O] gives B = 1.

    Arrays by seat are [B, 4, …], with the observer first. docs/environment.md lists them all.
    """

    def __init__(self, rules: Rules, observations: ArrayLike) -> None:
        self.rules = checks.instance(rules, "rules", Rules)
        self.lookup = lookup_for(rules.component_set)
        self.records = records_of(self.lookup.capacity, observations)  # [B]
        self.rows: Bytes = self.records[:, None].view(np.uint8)  # [B, O]
        bind(self, self.records)

    def __len__(self) -> int:
        return len(self.rows)


def records_of(capacity: Capacity, observations: ArrayLike) -> Array:
    """[B] Observations as structured records, without a copy if they are contiguous bytes."""
    given, dtype = np.atleast_2d(np.asarray(observations)), observation_dtype(capacity)
    if given.ndim != 2 or given.shape[1] != dtype.itemsize or given.dtype.kind not in "uif":
        raise InvalidInput(
            f"observations: must be numbers of shape [B, {dtype.itemsize}] for these components, "
            f"not {given.dtype} of shape {list(np.shape(observations))}"
        )
    with np.errstate(invalid="ignore"):
        rows = np.ascontiguousarray(given, np.uint8)
    if given.dtype != np.uint8 and not np.array_equal(rows, given):
        raise InvalidInput("observations: must be whole numbers from 0 to 255")
    return rows.view(dtype)[:, 0]


def check_bounds(lookup: Lookup, records: Array) -> None:
    highest = records[:, None].view(np.uint8).max(axis=0, initial=0)
    if (highest > observation_high(lookup)).any():
        raise InvalidInput("observations: a value is out of its bounds")


@lru_cache(maxsize=64)
def observation_high(lookup: Lookup) -> Bytes:
    """[O] The highest value of each byte. Padding gets 1, as libraries warn of an empty range."""
    records = np.zeros(1, observation_dtype(lookup.capacity))
    for block_name, block in BLOCKS.items():
        for name, field in fields(block):
            high = field.bound(lookup.capacity)
            # Below its top byte, a wide number's bytes take every value.
            records[block_name][name] = high | (256 ** ((high.bit_length() - 1) // 8) - 1)
    public = records["public"]
    public["navigation"] = np.maximum(public["navigation"], lookup.numbers.navigation)
    bounds: Bytes = np.maximum(records.view(np.uint8), 1)
    bounds.flags.writeable = False
    return bounds
