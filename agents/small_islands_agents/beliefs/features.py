"""What a belief model reads: a seat's moves, and what each did for every card that it might hold.

A change to these numbers or their meaning needs a new `BELIEF_FEATURES_VERSION`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from small_islands_agents.baselines.greedy import pay_once_met, typical_points
from small_islands_env import Observation, Rules, model
from small_islands_env.model import Count, Kind, Phase
from small_islands_env.typing import Array, Bools, Index

BELIEF_FEATURES_VERSION = 1
MOVE_FEATURES, CARD_FEATURES = 69, 26
_TURNS_TOLD_APART = 7
_FAR, _MOST_PAY = 99, 5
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


@dataclass(frozen=True)
class BeliefFeatures:
    """E moves of N subjects, subject by subject, under the C cards in play."""

    lengths: Index  # [N] each subject's moves, its start included
    possible: Bools  # [N, C] the cards that the observer does not hold
    kind: Index  # [E]
    turn: Index  # [E]
    moment: Index  # [E]
    of_moves: Array  # [E, MOVE_FEATURES]
    of_cards: Array  # [E, C, CARD_FEATURES]

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def subject(self) -> Index:
        """[E]"""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def first(self) -> Index:
        """[N] Each subject's start."""
        return np.cumsum(self.lengths) - self.lengths

    @property
    def last(self) -> Index:
        """[N] Each subject's latest move."""
        return self.first + self.lengths - 1

    def select(self, subjects: Index) -> "BeliefFeatures":
        lengths = self.lengths[subjects]
        shifts = self.first[subjects] - (lengths.cumsum() - lengths)
        moves = np.arange(lengths.sum()) + shifts.repeat(lengths)
        by_move = (getattr(self, field.name)[moves] for field in fields(self)[2:])
        return BeliefFeatures(lengths, self.possible[subjects], *by_move)

    @classmethod
    def joined(cls, parts: Sequence["BeliefFeatures"]) -> "BeliefFeatures":
        return cls(*(np.concatenate([getattr(p, key.name) for p in parts]) for key in fields(cls)))


def belief_features(seen: Observation, games: Index, seats: Index) -> BeliefFeatures:
    """About the subjects [N] in these seats of these observations. It reads no revealed card."""
    history, cards = model.History(seen), model.cards(seen.rules).in_play
    moves = moves_of(seen, history.moves, games, seats)
    rows = np.arange(len(moves.kind))
    (before, was_settled), (after, settled) = (
        history.islands(moves.game, moves.moment + step) for step in (0, 1)
    )
    changed = (before != after).any(axis=0)  # [E, islands]
    old = CardValues(seen.rules, before, changed & ~was_settled[rows, moves.seat])
    new = CardValues(seen.rules, after, changed & ~settled[rows, moves.seat])
    board = CardValues(seen.rules, after, ~settled[rows, moves.seat])
    target = (after[Count.SIZE] * changed).argmax(axis=1)  # the largest island that the move made
    of_cards = [
        *board.best(board.ready, 3),
        *board.best(board.worth, 3),
        *board.best(board.one_short, 1),
        *new.best(new.worth, 1),
        new.ready.sum(axis=1) - old.ready.sum(axis=1),
        new.worth.sum(axis=1) - old.worth.sum(axis=1),
        *old.of_largest(),
        *new.of_largest(),
        *_tastes(seen, moves),
        *_memories(seen, moves, cards),
    ]
    of_moves = [
        *_plain_facts(seen, moves),
        np.minimum(after[:, rows, target].T / 4, 4),
        settled[rows, moves.seat, target],
    ]
    return BeliefFeatures(
        lengths=np.bincount(moves.subject, minlength=len(games)),
        possible=(seen.cards[games].reshape(len(games), -1, 1) != cards).all(axis=1),
        kind=moves.kind,
        turn=moves.turn,
        moment=moves.moment,
        of_moves=np.column_stack(of_moves).astype(np.float16),
        of_cards=np.stack(of_cards, axis=2, dtype=np.float32).astype(np.float16),
    )


def _tastes(seen: Observation, moves: SeatMoves) -> list[Array]:
    """[E, C] How each card likes the tile that was moved, those left, and a token's symbols."""
    liking = likings(seen.rules)  # [symbols, C]
    of_tiles = model.tiles(seen.rules).counts[:5].sum(axis=2).T @ liking / 2
    left = of_tiles[moves.spurned]
    old, new = _symbols(seen, moves)
    return [of_tiles[moves.tile], left.max(axis=1), left.min(axis=1), new @ liking, old @ liking]


def _symbols(seen: Observation, moves: SeatMoves) -> tuple[Array, Array]:
    """[E, symbols] The one that a token covered, and the one that it shows."""
    old, new = seen.token_symbols[moves.game, moves.seat, moves.token.argmax(axis=1)].T
    covered = _one_hot(old, 5) & moves.are("cover")[:, None]
    return covered, _one_hot(new, 5) & moves.token.any(axis=1, keepdims=True)


def _memories(seen: Observation, moves: SeatMoves, cards: Array) -> list[Bools]:
    """[E, C] At the start: last round's cards, which the subject cannot have carried over."""
    games, last_round = np.arange(len(seen)), seen.round.astype(np.intp) - 1
    played = (seen.revealed[games, :, last_round, :, None] == cards).any(axis=2)  # [B, 4, C]
    held = (seen.last_cards[..., None] == cards).any(axis=(1, 2))
    counts = (moves.are("start") & (last_round[moves.game] >= 0))[:, None]
    known = held[moves.game], played.any(axis=1)[moves.game], played[moves.game, moves.seat]
    return [fact & counts for fact in known]


def _plain_facts(seen: Observation, moves: SeatMoves) -> list[Array]:
    """[E] or [E, n] each."""
    game, counts = moves.game, model.tiles(seen.rules).counts[:6].sum(axis=2).T / 2
    taken_now = seen.taken_at[game, moves.seat, moves.tile] == moves.moment // 3
    placed = moves.are("place")[:, None]
    return [
        _one_hot(moves.kind, len(MOVE_KINDS)),
        _one_hot(np.minimum(moves.turn, _TURNS_TOLD_APART - 1), _TURNS_TOLD_APART),
        _one_hot(moves.age, 3) & moves.are("take")[:, None],
        _one_hot(seen.tile_rotation[game, moves.tile], 4) & placed,
        _one_hot(seen.round[game], 4),
        (seen.players[game] - 2.0) / 2,
        seen.advanced[game],
        seen.houses_allowed[game, moves.seat] / 4,
        moves.may_land,
        taken_now & placed[:, 0],
        counts[moves.tile],
        counts[moves.spurned].mean(axis=1),
        moves.token,
        moves.tokens,
        *_symbols(seen, moves),
    ]


def _one_hot(values: Array, size: int) -> Bools:
    marked: Bools = values[:, None] == np.arange(size)
    return marked


def likings(rules: Rules) -> Array:
    """[symbols, C] How much each card likes one more of each symbol."""
    cards = model.cards(rules)
    liking = np.minimum(cards.at_least, 1) + np.minimum(5 * cards.per / typical_points(rules), 2)
    liking[:3] += cards.more / 2
    in_play: Array = liking[:, cards.in_play] / 2
    return in_play


class CardValues:
    """The `chosen` [E, islands] of the islands [8, E, islands], as arrays [E, I, C].

    Each row's islands come largest first, and it is filled up with ones that are worth nothing.
    Points are in units of a typical house.
    """

    def __init__(self, rules: Rules, counts: Array, chosen: Bools) -> None:
        sizes = counts[Count.SIZE] * chosen
        most = max((sizes > 0).sum(axis=1).max(initial=0), 3)
        sizes = np.pad(sizes, ((0, 0), (0, most)))
        order = np.argsort(-sizes, axis=1, kind="stable")[:, :most]
        row, place = np.take_along_axis(sizes, order, 1).nonzero()
        # The same few islands come up in move after move, so each is appraised once.
        packed = np.ascontiguousarray(counts[:, row, order[row, place]].T.clip(0, 255), np.uint8)
        distinct, which = np.unique(packed.view(np.uint64)[:, 0], return_inverse=True)
        lack, pay = _appraise(rules, distinct[:, None].view(np.uint8).T.astype(np.int32))
        self._lack = lack = np.vstack([lack, np.full(lack.shape[1], _FAR)]).astype(np.float32)
        self._pay = pay = np.vstack([pay, np.zeros(pay.shape[1])]).astype(np.float32)
        self._which = np.full(order.shape, len(distinct))
        self._which[row, place] = which
        self.ready = (pay * (lack == 0))[self._which]  # what a house would score now
        self.one_short = (pay * (lack == 1))[self._which]  # or where one thing is missing
        self.worth = (pay * np.float32(0.4) ** np.minimum(lack, 20))[self._which]

    def of_largest(self) -> list[Array]:
        """[E, C] Whether the largest island lacks nothing, one thing or two; and its pay."""
        lack, pay = self._lack[self._which[:, 0]], self._pay[self._which[:, 0]]
        return [lack == 0, lack == 1, lack == 2, pay]

    @staticmethod
    def best(values: Array, count: int) -> list[Array]:
        """[E, C] The highest values over the islands, falling."""
        tops = [np.zeros_like(values[:, 0]) for _ in range(count)]
        for island in values.transpose(1, 0, 2):
            for at, top in enumerate(tops):
                tops[at], island = np.maximum(top, island), np.minimum(top, island)
        return tops


def _appraise(rules: Rules, counts: Array) -> tuple[Array, Array]:
    """[N, C] What the islands [8, N] lack for a house, and what it would then pay."""
    cards, counts = model.cards(rules), counts[..., None]
    decks, each = cards.decks, cards.in_play[None]
    pay = np.minimum(pay_once_met(rules, each, each, counts) / typical_points(rules), _MOST_PAY)
    if len(decks) > 1:  # a mission is paid by an unknown reward
        pay[:, : len(decks[0])] = pay[:, len(decks[0]) :].mean(axis=1, keepdims=True)
    return cards.lacks(each, counts).sum(axis=0), pay
