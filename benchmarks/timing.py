"""Timing several loops in turn on one core."""

import os
import platform
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import NamedTuple


class Rate(NamedTuple):
    """Steps per second."""

    alone: float
    choosing: float


def keep_to_one_core():
    """Call this before JAX is imported."""
    os.environ["JAX_PLATFORMS"] = "cpu"
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
    os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def race(loops, rounds, seconds):
    """Each loop's median rate. They take turns of about `seconds`, so all meet the same noise."""
    lengths = {name: max(1, round(seconds / (loop.play(2)[2] / 2))) for name, loop in loops.items()}
    turns = {name: [] for name in loops}
    for _ in range(rounds):
        for name, loop in loops.items():
            steps, alone, choosing = loop.play(lengths[name])
            turns[name].append((steps / alone, steps / choosing))
    return {name: Rate(*map(median, zip(*rates, strict=True))) for name, rates in turns.items()}


def machine(*packages):
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    parts = [names[0] if names else platform.processor(), f"Python {platform.python_version()}"]
    return ", ".join(parts + [f"{package} {version(package)}" for package in packages])
