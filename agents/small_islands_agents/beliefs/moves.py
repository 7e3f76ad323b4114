"""One seat's moves of this round, in order, as anyone at the table saw them."""

from dataclasses import dataclass

import numpy as np

from small_islands_agents.beliefs.history import PER_TURN, PLACING, SPENDING, TAKING, moment, now
from small_islands_env import Observation
from small_islands_env.engine.constants import NAVIGATION, PORT
from small_islands_env.typing import Array, Bools, Index

# "start" is no move: it opens each list, and stands for what is known at the round's first turn.
KINDS = ("start", "take", "place", "discard", "cover", "port", "pass")
START, TAKE, PLACE, DISCARD, COVER, ADD_PORT, PASS = range(len(KINDS))


@dataclass(frozen=True)
class Moves:
    """E moves of N subjects, subject by subject."""

    subject: Index  # [E] below N
    game: Index  # [E] the row of the observation
    seat: Index  # [E] clockwise from the observer
    moment: Index  # [E]
    turn: Index  # [E] the subject's own turns this round, from 1; 0 for the start
    kind: Index  # [E]
    tile: Index  # [E] taken, placed or discarded
    spurned: Index  # [E, 2] the tiles that it openly left in the market, or in its hand
    age: Index  # [E] how many of those were offered earlier, or as early with a lower number
    token: Bools  # [E, 4] the token spent
    tokens: Bools  # [E, 4] those held before
    may_land: Bools  # [E] navigation was 0 when the turn began


def moves_of(seen: Observation, games: Index, seats: Index) -> Moves:
    """Of the subjects [N] in these seats of these observations."""
    began = seen.round_began[games, seen.round[games]]
    subject, turn, clock, part = _timetable(seen, games, seats, began)
    game, seat, at = games[subject], seats[subject], clock[:, None]
    taken, played = seen.taken_at[game, seat], seen.played_at[game, seat]
    used, offered = seen.token_used_at[game, seat], seen.offered_at[game]
    taking, placing, spending = ((part == p) & (turn > 0) for p in (TAKING, PLACING, SPENDING))

    tile = (taken == at).argmax(axis=1) * taking + (played == at).argmax(axis=1) * placing
    gone = seen.taken_at.max(axis=1)[game]
    in_market = (offered > 0) & (offered < at) & ((gone == 0) | (gone > at))
    in_hand = (taken > 0) & (taken <= at) & ((played == 0) | (played > at))
    left = in_market & taking[:, None] | in_hand & placing[:, None]
    spurned = np.sort(left * np.arange(left.shape[1], dtype=np.uint8), axis=1)[:, -2:].astype(int)
    arrival = offered.astype(np.intp) * 256 + np.arange(offered.shape[1])
    older = np.take_along_axis(arrival, spurned, 1) < np.take_along_axis(arrival, tile[:, None], 1)

    token = (used == at) & spending[:, None]
    is_port = (token & (seen.token_symbols[game, seat, :, 0] == PORT)).any(axis=1)
    on_board = seen.tile_position[game, tile] > 0
    kind = np.select(
        [taking, placing & on_board, placing, is_port, token.any(axis=1), spending],
        [TAKE, PLACE, DISCARD, ADD_PORT, COVER, PASS],
        START,
    )
    refills = ((offered > began[subject, None]) & (offered < at)).sum(axis=1)
    return Moves(
        *(subject, game, seat, moment(clock, part), turn, kind, tile, spurned),
        age=(older & (spurned > 0)).sum(axis=1),
        token=token,
        tokens=seen.tokens[game, seat] | (used >= np.maximum(at, 1)),
        may_land=refills >= NAVIGATION,
    )


def _timetable(
    seen: Observation, games: Index, seats: Index, began: Array
) -> tuple[Index, Index, Index, Index]:
    """[E] The subject, its turn, the clock and the part of the turn, for all that has happened."""
    taken = seen.taken_at[games, seats]
    clocks = np.sort(np.where(taken > began[:, None], taken, 255), axis=1)
    clocks = np.column_stack([began + 1, clocks[:, : (clocks < 255).sum(axis=1).max(initial=0)]])
    happened = moment(clocks[..., None], np.arange(PER_TURN)) < now(seen)[games, None, None]
    last_token = seen.token_used_at[games, seats].max(axis=1, keepdims=True)
    has_token = seen.tokens[games, seats].any(axis=1, keepdims=True) | (clocks <= last_token)
    happened[..., SPENDING] &= has_token
    happened[:, 0] = np.arange(PER_TURN) == TAKING
    subject, turn, part = happened.nonzero()
    return subject, turn, clocks[subject, turn].astype(np.intp), part
