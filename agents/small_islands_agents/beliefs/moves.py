"""One seat's moves of this round, each with what the seat could have done instead."""

from dataclasses import dataclass

import numpy as np

from small_islands_env import Observation, model
from small_islands_env.model import Kind, Phase
from small_islands_env.typing import Bools, Index

# "start" is no move: it opens each list, and stands for what is known at the round's first turn.
MOVE_KINDS = ("start", "take", "place", "discard", "cover", "port", "pass")
START, TAKE, PLACE, DISCARD, COVER, ADD_PORT, PASS = range(len(MOVE_KINDS))
_KINDS = [kind.name.lower() for kind in Kind]
_BY_KIND = np.array([MOVE_KINDS.index(k) if k in MOVE_KINDS else START for k in _KINDS])


@dataclass(frozen=True)
class SeatMoves:
    """E moves of N subjects, subject by subject. A subject is one seat in one observation."""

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

    def are(self, kind: str) -> Bools:
        return np.asarray(self.kind == MOVE_KINDS.index(kind))


def moves_of(seen: Observation, past: model.PastMoves, games: Index, seats: Index) -> SeatMoves:
    """Of the subjects [N] in these seats of these observations."""
    began, kinds = seen.round_began[games, seen.round[games]], _BY_KIND[past.kind]
    counted = (kinds != START) & (seen.phase[past.row] != Phase.SETUP)
    keys = np.where(counted, past.row * model.MAX_SEATS + past.seat, -1)
    order = keys.argsort(kind="stable")
    first, stop = keys[order].searchsorted(games * model.MAX_SEATS + seats + [[0], [1]])
    subject = np.arange(len(games)).repeat(stop - first + 1)
    place = np.arange(len(subject)) - subject.searchsorted(subject)  # 0 for the start
    move = np.append(order, -1)[np.where(place, first[subject] + place - 1, -1)]
    kind, tile = np.append(kinds, START)[move], np.append(past.tile, 0)[move]
    moment = np.where(place, np.append(past.moment, 0)[move], model.moment(began + 1, 0)[subject])
    takes = np.cumsum(kind == TAKE)

    game, seat, at = games[subject], seats[subject], moment[:, None] // 3
    taken, played = seen.taken_at[game, seat], seen.played_at[game, seat]
    used, offered = seen.token_used_at[game, seat], seen.offered_at[game]
    gone = seen.taken_at.max(axis=1)[game]
    in_market = (offered > 0) & (offered < at) & ((gone == 0) | (gone > at))
    in_hand = (taken > 0) & (taken <= at) & ((played == 0) | (played > at))
    left = np.where((kind == TAKE)[:, None], in_market, in_hand & (tile > 0)[:, None])
    spurned = np.sort(left * np.arange(left.shape[1], dtype=np.uint8), axis=1)[:, -2:].astype(int)
    arrival = offered.astype(np.intp) * 256 + np.arange(offered.shape[1])
    older = np.take_along_axis(arrival, spurned, 1) < np.take_along_axis(arrival, tile[:, None], 1)
    return SeatMoves(
        *(subject, game, seat, moment, takes - takes[place == 0][subject], kind, tile, spurned),
        age=(older & (spurned > 0)).sum(axis=1),
        token=(used == at) & (kind >= COVER)[:, None],
        tokens=seen.tokens[game, seat] | (used >= at),
        may_land=at[:, 0] - began[subject] > seen.rules.numbers.navigation,
    )
