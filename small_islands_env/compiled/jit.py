"""How functions are compiled, and how the result is kept."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

F = TypeVar("F", bound=Callable[..., Any])
_njit: Any = numba.njit

# No rule allocates, so none needs reference counts; none divides by zero, so none needs the check.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# Numba's `int` leaves a byte unsigned, so that a difference wraps and a mix with signed is a float.
wide: Callable[[Any], int] = cast(Any, np.intp)


def rule(function: F) -> F:
    """A function that only compiled code calls."""
    return cast(F, _njit(function, no_cpython_wrapper=True, **_OPTIONS))


def kernel(function: F) -> F:
    """A function that Python calls. It frees the GIL, and is cached with all the rules it uses."""
    function.__qualname__ += f"_{_SOURCES:08x}"  # Numba itself watches only the kernel's own file
    try:
        return cast(F, _njit(function, cache=True, nogil=True, **_OPTIONS))
    except RuntimeError:  # no folder for the cache can be written
        return cast(F, _njit(function, nogil=True, **_OPTIONS))


def _checksum() -> int:
    here = Path(__file__).parent
    numbers = [here.parent / "engine" / name for name in ("actions.py", "constants.py")]
    sources = [*sorted(here.glob("*.py")), *numbers]
    return zlib.crc32(b"".join(path.read_bytes() for path in sources if path.exists()))


_SOURCES = _checksum()
