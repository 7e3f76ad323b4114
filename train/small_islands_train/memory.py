"""Keeping freed memory for the next iteration."""

import ctypes
import platform
from functools import cache

_TRIM_THRESHOLD, _MMAP_MAX = -1, -4  # options of glibc's mallopt


@cache
def keep_freed_memory() -> None:
    """glibc hands large freed arrays back to the system, and each page then faults in again."""
    if platform.libc_ver()[0] == "glibc":
        library = ctypes.CDLL(None)
        library.mallopt(_MMAP_MAX, 0)
        library.mallopt(_TRIM_THRESHOLD, 2**30)
