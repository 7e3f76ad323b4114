"""The loops over games, which are all that Python calls."""

import numpy as np

from small_islands_env.compiled import moves, observing, opening, sampling
from small_islands_env.compiled.jit import kernel
from small_islands_env.compiled.machine import CACHE_LINE, copy, prefetch
from small_islands_env.typing import Array, Bools, Index

AHEAD = 2  # games whose memory is asked for early


@kernel
def first_illegal(mask: Array, actions: Index) -> int:
    for game in range(len(mask)):
        legal = mask[game].all
        if not (0 <= actions[game] < len(legal) and legal[actions[game]]):
            return game
    return -1


@kernel
def step(games: Array, mask: Array, actions: Index, lookup: Array) -> None:
    hot = lookup[0].hot_bytes
    for game in range(len(games)):
        for line in range(len(hot)):
            prefetch(games, (game + AHEAD) * games.itemsize + hot[line])
        moves.step(games[game], mask[game], lookup[0], actions[game])


@kernel
def observe(games: Array, seen: Array, observers: Index, lookup: Array) -> None:
    """`observers` has a seat for each game; -1 is the seat to move."""
    for game in range(len(games)):
        prefetch(games, (game + AHEAD) * games.itemsize)
        for byte in range(0, len(seen[game].bytes), CACHE_LINE):
            prefetch(seen, (game + AHEAD) * seen.itemsize + byte)
        observer = games[game].seat if observers[game] < 0 else observers[game]
        observing.observe(games[game], lookup[0], observer, seen[game])


@kernel
def start(
    games: Array,
    mask: Array,
    lookup: Array,
    first: Array,
    first_mask: Array,
    chosen: Index,
    seed: np.uint64,
    index: Array,
    resets: Array,
    scratch: Array,
) -> None:
    for row, game in enumerate(chosen):
        copy(mask[game].all, first_mask[0].all)
        opening.start(games[game], lookup[0], first[0], seed, index[row], resets[row], scratch)


@kernel
def pick(masks: Bools, shares: Array, actions: Index) -> None:
    for row in range(len(masks)):
        actions[row] = sampling.pick(masks[row], shares[row])
