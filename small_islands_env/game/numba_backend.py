"""Running the kernels on a state, on one thread or several."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise

import numpy as np

from small_islands_env.compiled import kernels
from small_islands_env.compiled.records import views
from small_islands_env.engine.actions import DEAL, WAIT
from small_islands_env.engine.state import State
from small_islands_env.game.backends import OUTCOME, Backend
from small_islands_env.typing import Array, Bools, Bytes, Index

GAMES_PER_THREAD = 512  # fewer are done sooner than a thread wakes
_USUAL_MOVES = 96  # in a position; a batch with more on average is listed twice
_MOVERS, _NO_OUTCOMES = np.zeros(0, np.intp), np.zeros(0, OUTCOME)
_NO_SEED = np.uint64(0)


class NumbaBackend(Backend):
    name = "numba"

    def start(self, state: State, games: Index, seed: int) -> None:
        actions = np.full(len(state.rows), WAIT)
        actions[games] = DEAL
        self.step(state, actions, np.uint64(seed))

    def first_illegal(self, state: State, actions: Index, moving: Bools) -> int:
        return kernels.first_illegal(views(state).mask, actions, moving)

    def step(self, state: State, actions: Index, seed: np.uint64 = _NO_SEED) -> None:
        games, mask, lookup, nothing_seen = views(state)
        by_game = games, mask, actions, _NO_OUTCOMES, nothing_seen
        self._spread(kernels.play, by_game, lookup, seed, False)

    def advance(
        self, state: State, actions: Index, outcomes: Array, seen: Bytes, seed: int, reset: bool
    ) -> None:
        games, mask, lookup, nothing_seen = views(state)
        by_game = games, mask, actions, outcomes, np.frombuffer(seen, nothing_seen.dtype)
        self._spread(kernels.play, by_game, lookup, np.uint64(seed), reset)

    def observe(self, state: State, observers: Index | None, seen: Bytes) -> None:
        games, _, lookup, nothing_seen = views(state)
        observers = _MOVERS if observers is None else observers
        by_game = games, np.frombuffer(seen, nothing_seen.dtype), observers
        self._spread(kernels.observe, by_game, lookup)

    def legal_actions(self, state: State) -> tuple[Index, Index]:
        room = _USUAL_MOVES * len(state.rows)
        while True:
            rows, actions = np.empty((2, room), np.intp)
            if (room := kernels.list_legal(*views(state)[:3], rows, actions)) <= len(rows):
                return rows[:room], actions[:room]

    def pick(self, masks: Bools, shares: Array) -> Index:
        actions, masks = np.empty(len(masks), np.intp), np.ascontiguousarray(masks)[:]
        masks.flags.writeable = False  # as those of `advance` are: one compilation serves both
        self._spread(kernels.pick, (masks, shares, actions))
        return actions

    def _spread(
        self, kernel: Callable[..., None], by_game: tuple[Array, ...], *rest: object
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
