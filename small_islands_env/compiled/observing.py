"""From a game to what one seat knows of it."""

import numpy as np

from small_islands_env._plumbing.jit import rule, wide
from small_islands_env.compiled.machine import copy
from small_islands_env.compiled.records import Record


@rule
def observe(
    game: Record, lookup: Record, observer: int, seen: Record, stamp: np.uint64
) -> np.uint64:
    """`stamp` says which board `seen` holds already, or is 0. Returns the new one."""
    seats, new_stamp = lookup.seats, _board_stamp(game, lookup)
    if stamp == 0:
        copy(seen.front, game.front)
        for at in range(len(lookup.padding)):
            seen.bytes[lookup.padding[at]] = 0
    else:
        copy(seen.before_board, game.before_board)
        copy(seen.after_board, game.after_board)
        if stamp != new_stamp:
            copy(seen.board, game.board)
    seen.viewpoint_bytes[0] = observer
    for at, seat in enumerate((game.seat, game.starter, game.lander), 1):
        seen.viewpoint_bytes[at] = seat - observer + (seats if seat < observer else 0)
    seat = observer
    for place in range(seats):
        copy(seen.seats_bytes[place], game.seats_bytes[seat])
        seat = lookup.next_seat[seat]
    copy(seen.secrets_bytes, game.secrets_bytes[observer])
    return new_stamp


@rule
def _board_stamp(game: Record, lookup: Record) -> np.uint64:
    """It changes with every deal, piece, house and token, which is all that changes the board."""
    houses = tokens = 0
    for number in range(lookup.seats):
        seat = game.seats[number]
        houses += seat.houses_built
        for token in range(len(seat.tokens)):
            tokens += seat.tokens[token]
    return np.uint64(wide(game.resets) << 32 | wide(game.last_laid) << 16 | houses << 8 | tokens)
