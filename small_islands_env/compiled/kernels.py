"""The loops over games, which are all that Python calls."""

import numpy as np

from small_islands_env._plumbing.jit import kernel, rule, wide
from small_islands_env.compiled import legal, moves, observing, opening
from small_islands_env.compiled.machine import CACHE_LINE, prefetch
from small_islands_env.compiled.records import Record
from small_islands_env.engine.actions import DEAL
from small_islands_env.engine.constants import OVER
from small_islands_env.typing import Array, Bools, Index

AHEAD = 2  # games whose memory is asked for early


@kernel
def first_illegal(masks: Array, actions: Index, moving: Bools) -> int:
    for game in range(len(masks)):
        mask = masks[game].all
        if moving[game] and not (0 <= actions[game] < len(mask) and mask[actions[game]]):
            return game
    return -1


@kernel
def play(
    games: Array,
    masks: Array,
    actions: Index,
    outcomes: Array,
    seen: Array,
    lookups: Array,
    seed: np.uint64,
    resets: bool,
) -> None:
    """Play an action in each game, or `WAIT`, or `DEAL`.

    With `outcomes`, also note what came of it, deal anew if it ended and `resets`, and observe.
    """
    lookup = lookups[0]
    for at in range(len(games)):
        game, mask, action = games[at], masks[at], actions[at]
        if action >= 0:
            for line in range(len(lookup.hot_bytes)):
                prefetch(games, (at + AHEAD) * games.itemsize + lookup.hot_bytes[line])
            moves.step(game, mask, lookup, action)
        if len(outcomes):
            for byte in range(lookup.board_end, seen.itemsize, CACHE_LINE):
                prefetch(seen, (at + AHEAD) * seen.itemsize + byte)
            prefetch(seen, (at + AHEAD) * seen.itemsize)
            if _note(game, lookup, action >= 0, outcomes[at]) and resets:
                game.resets += np.uint64(1)
                action = DEAL
        if action == DEAL:
            opening.start(game, mask, lookup, seed)
        if len(outcomes):
            outcome = outcomes[at]
            outcome.seat = game.seat
            outcome.stamp = observing.observe(game, lookup, game.seat, seen[at], outcome.stamp)


@rule
def _note(game: Record, lookup: Record, moved: bool, outcome: Record) -> bool:
    for seat in range(lookup.seats):
        outcome.rewards[seat] = game.rewards[seat] if moved else 0
        outcome.scores[seat] = game.seats[seat].score
    outcome.done = done = moved and game.phase == OVER
    return bool(done)


@kernel
def observe(games: Array, seen: Array, observers: Index, lookup: Array) -> None:
    """Without `observers`, the seats to move observe."""
    for game in range(len(games)):
        prefetch(games, (game + AHEAD) * games.itemsize)
        for byte in range(0, seen.itemsize, CACHE_LINE):
            prefetch(seen, (game + AHEAD) * seen.itemsize + byte)
        observer = observers[game] if len(observers) else games[game].seat
        observing.observe(games[game], lookup[0], observer, seen[game], np.uint64(0))


@kernel
def list_legal(games: Array, masks: Array, lookup: Array, rows: Index, actions: Index) -> int:
    """Returns the number of legal actions. They are all written only if there is room."""
    count = 0
    for game in range(len(games)):
        before = count
        for start, stop in legal.spans(lookup[0], wide(games[game].phase)):
            count = legal.list_allowed(masks[game].all, start, stop, actions, count)
        for move in range(before, min(count, len(rows))):
            rows[move] = game
    return count


@kernel
def pick(masks: Bools, shares: Array, actions: Index) -> None:
    for row in range(len(masks)):
        actions[row] = legal.pick(masks[row], shares[row])
