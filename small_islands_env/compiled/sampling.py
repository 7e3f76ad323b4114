"""Finding the legal actions of a mask."""

import numpy as np

from small_islands_env.compiled.jit import rule, wide
from small_islands_env.compiled.machine import RUN, nonzero_bits, trailing_zeros
from small_islands_env.typing import Array, Bools, Index

_RUN = 64  # flags that the CPU sums at once


@rule
def pick(mask: Bools, share: float) -> int:
    count = np.uint16(0)  # narrow, so that many fit in a vector
    for action in range(len(mask)):
        count = np.uint16(count + mask[action])
    if count == 0:
        return -1
    left, at = int(share * count), 0
    while at + _RUN <= len(mask):
        run, in_run = mask[at : at + _RUN], np.uint8(0)
        for action in range(_RUN):
            in_run = np.uint8(in_run + run[action])
        if in_run > left:
            break
        left, at = left - wide(in_run), at + _RUN
    while left >= 0:
        left, at = left - mask[at], at + 1
    return at - 1


@rule
def list_allowed(mask: Array, start: int, stop: int, actions: Index, count: int) -> int:
    """Append the allowed actions of a span to the `count` in `actions`, while there is room."""
    for wanted in range(start, stop, RUN):
        at = min(wanted, len(mask) - RUN)
        bits = nonzero_bits(mask, at) >> (wanted - at) & (1 << min(stop - wanted, RUN)) - 1
        while bits:
            if count < len(actions):
                actions[count] = wanted + trailing_zeros(bits)
            count, bits = count + 1, bits & bits - 1
    return count
