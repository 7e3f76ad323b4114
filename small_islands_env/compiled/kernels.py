"""The loops over games, which are all that Python calls."""

import numpy as np

from small_islands_env.compiled import legal, moves, observing, opening, sampling
from small_islands_env.compiled.jit import kernel, wide
from small_islands_env.compiled.machine import CACHE_LINE, copy, prefetch
from small_islands_env.typing import Array, Bools, Bytes, Index

AHEAD = 2  # games whose memory is asked for early


@kernel
def first_illegal(masks: Array, actions: Index) -> int:
    for game in range(len(masks)):
        mask = masks[game].all
        if not (0 <= actions[game] < len(mask) and mask[actions[game]]):
            return game
    return -1


@kernel
def step(games: Array, masks: Array, actions: Index, lookup: Array) -> None:
    hot = lookup[0].hot_bytes
    for game in range(len(games)):
        for line in range(len(hot)):
            prefetch(games, (game + AHEAD) * games.itemsize + hot[line])
        moves.step(games[game], masks[game], lookup[0], actions[game])


@kernel
def observe(games: Array, seen: Array, observers: Index, stamps: Array, lookup: Array) -> None:
    """Without `observers`, the seats to move observe. Without `stamps`, all is written."""
    board_end = lookup[0].board_end
    for game in range(len(games)):
        prefetch(games, (game + AHEAD) * games.itemsize)
        prefetch(seen, (game + AHEAD) * seen.itemsize)
        for byte in range(board_end * (len(stamps) > 0), seen.itemsize, CACHE_LINE):
            prefetch(seen, (game + AHEAD) * seen.itemsize + byte)
        observer = observers[game] if len(observers) else games[game].seat
        stamp = stamps[game] if len(stamps) else np.uint64(0)
        stamp = observing.observe(games[game], lookup[0], observer, seen[game], stamp)
        if len(stamps):
            stamps[game] = stamp


@kernel
def write_masks(games: Array, masks: Array, out: Bytes, stamps: Array, lookup: Array) -> None:
    """A stamp is 1 more than the phase of the mask that a row holds, or 0."""
    for game in range(len(games)):
        phase, row = wide(games[game].phase), out[game]
        if stamps[game] == 0:
            copy(row, masks[game].all)
        else:
            legal.forbid_all(row, lookup[0], wide(stamps[game]) - 1)
            for start, stop in legal.spans(lookup[0], phase):
                copy(row[start:stop], masks[game].all[start:stop])
        stamps[game] = phase + 1


@kernel
def list_legal(games: Array, masks: Array, lookup: Array, rows: Index, actions: Index) -> int:
    """Returns the number of legal actions. They are all written only if there is room."""
    count = 0
    for game in range(len(games)):
        before = count
        for start, stop in legal.spans(lookup[0], wide(games[game].phase)):
            count = sampling.list_allowed(masks[game].all, start, stop, actions, count)
        for move in range(before, min(count, len(rows))):
            rows[move] = game
    return count


@kernel
def start(
    games: Array,
    masks: Array,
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
        copy(masks[game].all, first_mask[0].all)
        opening.start(
            games[game], masks[game], lookup[0], first[0], seed, index[row], resets[row], scratch
        )


@kernel
def pick(masks: Bools, shares: Array, actions: Index) -> None:
    for row in range(len(masks)):
        actions[row] = sampling.pick(masks[row], shares[row])
