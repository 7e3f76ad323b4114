"""The features are compiled as the rules are, with a few helps for vectorizing."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from small_islands_env._plumbing import jit
from small_islands_env._plumbing.jit import F, wide
from small_islands_env.compiled.records import Record

__all__ = ["Record", "inlined", "inner", "kernel", "single", "unsigned", "wide"]

# An index that cannot be negative needs no check for that, which lets a loop be vectorized.
unsigned: Callable[[Any], int] = cast(Any, np.uintp)
# A Python float would turn a loop over cards into double precision, at half the speed.
single: Callable[[Any], float] = cast(Any, np.float32)
# No freedom to reorder or fuse arithmetic: cached code would then round unlike freshly compiled
# code, and a resumed run would drift from one left alone.
_SAFE = {"nnan", "ninf", "nsz"}


def inner(function: F) -> F:
    """A function that only compiled code calls."""
    return jit.rule(function, fastmath=_SAFE)


def inlined(function: F) -> F:
    """The same, for a small one that must melt into a loop for the loop to be vectorized."""
    return jit.rule(function, fastmath=_SAFE, forceinline=True)


def kernel(function: F) -> F:
    return jit.kernel(function, fastmath=_SAFE)
