"""How the features are compiled, and how the result is kept."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

F = TypeVar("F", bound=Callable[..., Any])
Record = Any
_njit: Any = numba.njit
_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": True, "no_cfunc_wrapper": True}
_SOURCES = zlib.crc32(b"".join(p.read_bytes() for p in sorted(Path(__file__).parent.glob("*.py"))))

# A byte stays unsigned in compiled code, so a difference would wrap.
wide: Callable[[Any], int] = cast(Any, np.intp)
# An index that cannot be negative needs no check for that, which lets a loop be vectorized.
unsigned: Callable[[Any], int] = cast(Any, np.uintp)
# A Python float would turn a loop over cards into double precision, at half the speed.
single: Callable[[Any], float] = cast(Any, np.float32)


def inner(function: F) -> F:
    """A function that only compiled code calls."""
    return cast(F, _njit(function, no_cpython_wrapper=True, **_OPTIONS))


def inlined(function: F) -> F:
    """The same, for a small one that must melt into a loop for the loop to be vectorized."""
    return cast(F, _njit(function, no_cpython_wrapper=True, forceinline=True, **_OPTIONS))


def kernel(function: F) -> F:
    """A function that Python calls, cached with all that it uses."""
    function.__qualname__ += f"_{_SOURCES:08x}"  # Numba itself watches only the kernel's own file
    try:
        return cast(F, _njit(function, cache=True, nogil=True, **_OPTIONS))
    except RuntimeError:  # no folder for the cache can be written
        return cast(F, _njit(function, nogil=True, **_OPTIONS))
