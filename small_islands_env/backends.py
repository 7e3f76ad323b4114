"""The choice of what computes the rules."""

from typing import Any

import numpy as np

from small_islands_env import checks, engine, extras
from small_islands_env.engine import sampling
from small_islands_env.engine.constants import Array, Bools, Bytes, Index
from small_islands_env.engine.state import State
from small_islands_env.errors import InvalidInput

BACKENDS = ("numpy", "numba")
MAX_THREADS = 1_024


class Backend:
    """The NumPy engine. The compiled back end overrides each operation, to the same effect."""

    name = "numpy"

    def __init__(self, threads: int) -> None:
        self.threads = threads

    def start(self, state: State, games: Index, seed: int, index: Array, resets: Array) -> None:
        engine.start(state, games, seed, index, resets)

    def first_illegal(self, state: State, actions: Index) -> int:
        """The first game whose action is masked or out of range, or -1."""
        in_range = actions.view(np.uintp) < state.legal.shape[1]
        allowed = state.legal[state.games, actions * in_range] & in_range
        first = int(allowed.argmin())
        return -1 if allowed[first] else first

    def step(self, state: State, actions: Index) -> None:
        engine.step(state, actions)

    def observe(self, state: State, observers: Index | None, seen: Bytes) -> None:
        """Fill `seen` [B, O] for these seats, or for those to move."""
        engine.observe(state, state.seat if observers is None else observers, seen)

    def pick(self, masks: Bools, shares: Array) -> Index:
        return sampling.pick(masks, shares)

    def __reduce__(self) -> tuple[Any, ...]:
        return backend_named, (self.name, self.threads)  # which checks the extra on arrival


def backend_named(name: str, threads: int = 1) -> Backend:
    name = checks.one_of(name, "backend", BACKENDS)
    threads = checks.whole(threads, "threads", 1, MAX_THREADS)
    if name == "numpy":
        if threads > 1:
            raise InvalidInput("threads: more than one needs backend='numba'")
        return Backend(threads)
    extras.require("fast", "backend='numba'", "numba")
    from small_islands_env.compiled.backend import NumbaBackend

    return NumbaBackend(threads)
