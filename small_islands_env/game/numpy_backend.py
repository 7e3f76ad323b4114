"""Running the NumPy engine on a state."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from small_islands_env import engine
from small_islands_env.engine import sampling
from small_islands_env.engine.indexing import where_rare
from small_islands_env.engine.state import State
from small_islands_env.typing import Array, Bools, Bytes, Index

GAMES_PER_RUN = 8_192
_ALL = (slice(None),)


class Backend:
    """The NumPy engine. The compiled back end overrides each operation, to the same effect."""

    name = "numpy"

    def __init__(self, threads: int) -> None:
        self.threads = threads

    def start(self, state: State, games: Index, seed: int, index: Array, resets: Array) -> None:
        for run in runs(len(games)):
            engine.start(state, games[run], seed, index[run], resets[run])

    def first_illegal(self, state: State, actions: Index) -> int:
        """The first game whose action is masked or out of range, or -1."""
        in_range = actions.view(np.uintp) < state.legal.shape[1]
        allowed = state.legal[state.games, actions * in_range] & in_range
        first = int(allowed.argmin())
        return -1 if allowed[first] else first

    def step(self, state: State, actions: Index) -> None:
        for run in runs(len(actions)):
            engine.step(state.part(run), actions[run])

    def observe(
        self, state: State, observers: Index | None, seen: Bytes, stamps: Array | None = None
    ) -> None:
        """Fill `seen` [B, O] for these seats, or for those to move.

        A back end may note in `stamps` [B] what it wrote, to write less when they come back.
        """
        observers = state.seat if observers is None else observers
        for run in runs(len(seen)):
            engine.observe(state.part(run), observers[run], seen[run])

    def write_masks(self, state: State, masks: Bytes, stamps: Array) -> None:
        masks[:] = state.legal.view(np.uint8)

    def legal_actions(self, state: State) -> tuple[Index, Index]:
        rows, actions = np.divmod(where_rare(state.legal), state.legal.shape[1])
        return rows, actions

    def pick(self, masks: Bools, shares: Array) -> Index:
        if len(masks) <= GAMES_PER_RUN:
            return sampling.pick(masks, shares)
        return np.concatenate([sampling.pick(masks[run], shares[run]) for run in runs(len(masks))])


def runs(size: int) -> Sequence[slice]:
    """A large batch in even parts, so that NumPy's temporary arrays stay small."""
    if size <= GAMES_PER_RUN:
        return _ALL
    length = ceil(size / ceil(size / GAMES_PER_RUN))
    return [slice(start, start + length) for start in range(0, size, length)]
