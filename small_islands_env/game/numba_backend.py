"""Running the kernels on a state, on one thread or several."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise

import numpy as np

from small_islands_env.compiled import kernels
from small_islands_env.compiled.records import views
from small_islands_env.engine.opening import opening
from small_islands_env.engine.state import State
from small_islands_env.game.numpy_backend import Backend
from small_islands_env.typing import Array, Bools, Bytes, Index

GAMES_PER_THREAD = 512  # fewer are done sooner than a thread wakes
_USUAL_MOVES = 96  # in a position; a batch with more on average is listed twice
_MOVERS, _NO_STAMPS = np.zeros(0, np.intp), np.zeros(0, np.uint64)


class NumbaBackend(Backend):
    name = "numba"

    def start(self, state: State, games: Index, seed: int, index: Array, resets: Array) -> None:
        records, first = views(state), views(opening(state.rules))
        scratch = np.empty(state.pile.shape[1], np.uint64)
        kernels.start(*records[:3], *first[:2], games, np.uint64(seed), index, resets, scratch)

    def first_illegal(self, state: State, actions: Index) -> int:
        return kernels.first_illegal(views(state).mask, actions)

    def step(self, state: State, actions: Index) -> None:
        games, mask, lookup, _ = views(state)
        self._spread(kernels.step, (games, mask, actions), lookup)

    def observe(
        self, state: State, observers: Index | None, seen: Bytes, stamps: Array | None = None
    ) -> None:
        games, _, lookup, dtype = views(state)
        observers = _MOVERS if observers is None else observers
        stamps = _NO_STAMPS if stamps is None else stamps
        self._spread(
            kernels.observe, (games, np.frombuffer(seen, dtype), observers, stamps), lookup
        )

    def write_masks(self, state: State, masks: Bytes, stamps: Array) -> None:
        games, legal, lookup, _ = views(state)
        self._spread(kernels.write_masks, (games, legal, masks, stamps), lookup)

    def legal_actions(self, state: State) -> tuple[Index, Index]:
        room = _USUAL_MOVES * len(state.rows)
        while True:
            rows, actions = np.empty((2, room), np.intp)
            if (room := kernels.list_legal(*views(state)[:3], rows, actions)) <= len(rows):
                return rows[:room], actions[:room]

    def pick(self, masks: Bools, shares: Array) -> Index:
        actions = np.empty(len(masks), np.intp)
        self._spread(kernels.pick, (np.ascontiguousarray(masks), shares, actions))
        return actions

    def _spread(
        self, kernel: Callable[..., None], by_game: tuple[Array, ...], *rest: Array
    ) -> None:
        """Give each thread a run of the games. This one takes the first."""
        size = len(by_game[0])
        if self.threads == 1 or size < 2 * GAMES_PER_THREAD:
            kernel(*by_game, *rest)
            return
        threads = min(self.threads, size // GAMES_PER_THREAD)
        bounds = pairwise(size * thread // threads for thread in range(threads + 1))
        mine, *others = ([array[start:stop] for array in by_game] for start, stop in bounds)
        jobs = [_pool(os.getpid(), self.threads).submit(kernel, *run, *rest) for run in others]
        try:
            kernel(*mine, *rest)
        finally:
            for job in jobs:
                job.result()


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """One for each process, since a fork leaves its threads behind."""
    return ThreadPoolExecutor(threads - 1, "small-islands")
