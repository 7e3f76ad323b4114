"""How functions are compiled, and how the result is kept."""

import logging
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from small_islands_env.compiled.linking import TranslateOnly

F = TypeVar("F", bound=Callable[..., Any])
_njit: Any = numba.njit

# No rule allocates, so none needs reference counts; none divides by zero, so none needs the check.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# Numba's `int` leaves a byte unsigned, so that a difference wraps and a mix with signed is a float.
wide: Callable[[Any], int] = cast(Any, np.intp)


def rule(function: F, **options: object) -> F:
    """A function that only compiled code calls."""
    options |= {"no_cpython_wrapper": True, "pipeline_class": TranslateOnly}
    return cast(F, _njit(function, **_OPTIONS, **options))


def kernel(function: F, **options: object) -> F:
    """A function that Python calls. It frees the GIL, and is cached with all the rules it uses."""
    folder = Path(function.__code__.co_filename).parent
    function.__qualname__ += f"_{_checksum(folder):08x}"  # Numba watches only the kernel's own file
    try:
        return cast(F, _njit(function, cache=True, nogil=True, **_OPTIONS, **options))
    except RuntimeError:  # no folder for the cache can be written
        return cast(F, _njit(function, nogil=True, **_OPTIONS, **options))


class _Notice(event.Listener):
    """Says why the wait is long. Numba sends no such event for code that it finds in the cache."""

    def on_start(self, start: Any) -> None:
        package, _, module = start.data["dispatcher"].py_func.__module__.partition(".")
        if package == "small_islands_env":
            _say_compiling("features" if module.startswith("features") else "rules")

    def on_end(self, end: Any) -> None:
        pass


@cache
def _say_compiling(part: str) -> None:
    message = "small-islands: compiling the %s; this takes up to a minute, and is then cached"
    logging.getLogger("small_islands").warning(message, part)


event.register("numba:compile", _Notice())


@cache
def _checksum(folder: Path) -> int:
    engine = Path(__file__).parents[1] / "engine"
    sources = [*sorted(folder.glob("*.py")), engine / "actions.py", engine / "constants.py"]
    return zlib.crc32(b"".join(path.read_bytes() for path in sources if path.exists()))
