"""Settings of the process that make small tensors fast."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

_TRIM_THRESHOLD, _MMAP_MAX = -1, -4  # options of glibc's mallopt


def usable_cores() -> int:
    """Within this process's affinity, and its container's limit."""
    import joblib

    return int(joblib.cpu_count())


@contextmanager
def tuned(threads: int = 1) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def keep_freed_memory() -> None:
    """Stop glibc from returning large arrays to the system, only to fault their pages in again.

    It cannot be undone, so only commands and our own workers call it.
    """
    if platform.libc_ver()[0] == "glibc":
        library = ctypes.CDLL(None)
        library.mallopt(_MMAP_MAX, 0)
        library.mallopt(_TRIM_THRESHOLD, 2**30)
