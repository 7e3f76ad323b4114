"""Histories that a seat cannot tell from the true one, drawn from its knowledge alone."""

from collections import defaultdict
from dataclasses import dataclass
from random import Random
from typing import Self

import numpy as np

from small_islands_env.engine.actions import PAIRS
from small_islands_env.engine.constants import STARTING_TILES
from small_islands_env.games.batch import Batch
from small_islands_env.imagine import past
from small_islands_env.model import HAND, Kind, Phase, layouts
from small_islands_env.observation import Observation
from small_islands_env.openspiel.recall import moves_to
from small_islands_env.openspiel.tree import CHANCE, Draw, Node
from small_islands_env.toolkit.errors import InvalidInput
from small_islands_env.typing import Bytes

_MOST_TRIES = 1_000
_SECRET, _UNKNOWN = -1, -2

Hands = dict[int, list[past.Hand]]  # of one deck, by seat and round


@dataclass
class _Move:
    """A move without its secrets: the action is that for its tile in the hand's first slot."""

    seat: int
    action: int  # _SECRET for a rival's choice of cards; _UNKNOWN until `text` was looked up
    tile: int = 0
    text: str = ""


class Resampler:
    """Draws the secrets, and replays the moves on them.

    Two things show only in a replay: that a rival discarded although a drawn tile would have
    fitted, and that the automaton would have landed at another time. Each rules a value out.
    """

    def __init__(self, root: Node) -> None:
        self._root, self._rules = root, root.position.engine.rules
        self._layout = layouts.layout(self._rules)
        self.moves: list[_Move] = []
        self.observations: dict[int, Bytes] = {}  # by moves made; one before each of the seat's
        self._tiles_ruled_out: dict[int, set[int]] = defaultdict(set)  # by seat
        self._expeditions_ruled_out: dict[int, set[int]] = defaultdict(set)  # by round

    @classmethod
    def at(cls, node: Node, seat: int) -> Self:
        """With what the seat has seen on the way to a node."""
        path = node.path()
        resampler, deciders = cls(path[0]), [step for step in path[:-1] if step.player >= 0]
        for made, step in enumerate([*deciders, *([node] if node.player != CHANCE else [])]):
            if step.player == seat or step.position is node.position:
                resampler.observations[made] = step.position.observe(seat)
        if moves := moves_to(path):
            tiles = moves.tile * (moves.kind != Kind.TAKE)
            columns = (column.tolist() for column in (moves.kind, moves.action, tiles))
            for step, kind, action, tile in zip(deciders, *columns, strict=True):
                is_secret = kind == Kind.CHOOSE and step.player != seat
                public = resampler._in_slot(action, 0) if tile else _SECRET if is_secret else action
                resampler.moves.append(_Move(step.player, public, tile))
        return resampler

    def add(self, seat: int, text: str) -> None:
        """One more move, in notation. A rival's choice of cards is the bare word."""
        kind, name, *_ = *text.split(), "", ""
        plays_tile = kind in ("place", "discard") and name in self._layout.tiles
        tile = self._layout.tiles.index(name) if plays_tile else 0
        self.moves.append(_Move(seat, _SECRET if text == "choose" else _UNKNOWN, tile, text))

    def sample(self, rng: Random) -> Node:
        """The node after the last move, and after its draws if an observation follows it."""
        seen = Observation(self._rules, [row for _, row in sorted(self.observations.items())])
        for _ in range(_MOST_TRIES):
            if node := self._replay(_Secrets(seen, self.moves, self._tiles_ruled_out, rng), rng):
                return node
        raise InvalidInput("the observations and the history do not come from one game")

    def _replay(self, secrets: "_Secrets", rng: Random) -> Node | None:
        node, expeditions = self._root, dict[int, int]()
        for made, move in enumerate(self.moves, 1):
            round_, action = node.position.counters[2] - 1, self._action(node, move, secrets)
            if move.seat != node.player or action not in node.actions:
                self._rule_out_fitting_tiles(node, move)
                return None
            node, observation = node.child(action), self.observations.get(made)
            while node.player == CHANCE and (made < len(self.moves) or observation is not None):
                draw = node.draw[0]
                if draw.source == "expedition":
                    left = {*draw.pool} - self._expeditions_ruled_out[draw.place[0]]
                    outcomes = [rng.choice(sorted(left) or [0])]
                    expeditions[draw.place[0]] = outcomes[0]
                else:
                    outcomes = secrets.outcomes(draw)
                if len({*outcomes}.intersection(draw.pool)) != draw.size:
                    break
                for outcome in outcomes:
                    node = node.child(outcome)
            if observation is not None and (
                node.player == CHANCE or (node.position.observe(secrets.seat) != observation).any()
            ):
                if round_ in expeditions:
                    self._expeditions_ruled_out[round_].add(expeditions[round_])
                return None
        return node

    def _action(self, node: Node, move: _Move, secrets: "_Secrets") -> int:
        if move.seat != node.player:
            return _UNKNOWN
        if move.action == _UNKNOWN:
            action = {text: n for n, text in node.notation.items()}.get(move.text, _UNKNOWN)
            move.action = self._in_slot(action, 0) if move.tile and action >= 0 else action
            return action
        if move.action != _SECRET and not move.tile:
            return move.action
        state = node.position.load()._state
        if move.tile:
            hand = state.hand[0, move.seat].tolist()
            return (
                self._in_slot(move.action, hand.index(move.tile)) if move.tile in hand else _UNKNOWN
            )
        deck = state.deck.item()
        pairs: list[list[int]] = state.cards[0, move.seat, deck][PAIRS].tolist()
        choice = secrets.choice(move.seat, state.round.item(), deck)
        return int(self._layout.actions["choose"].start + pairs.index(choice))

    def _in_slot(self, action: int, slot: int) -> int:
        """The action that does the same with the tile in another slot of the hand."""
        place, discard = self._layout.actions["place"], self._layout.actions["discard"]
        span = place if action < place.stop else discard
        stride = (span.stop - span.start) // HAND
        return int(span.start + slot * stride + (action - span.start) % stride)

    def _rule_out_fitting_tiles(self, node: Node, move: _Move) -> None:
        if move.tile and move.seat == node.player:
            fitting = {text.split()[1] for text in node.notation.values() if text[:5] == "place"}
            self._tiles_ruled_out[move.seat].update(map(self._layout.tiles.index, fitting))


class _Secrets:
    """One guess at all that was drawn. `seen` has the seat's observations, the newest last."""

    def __init__(
        self, seen: Observation, moves: list[_Move], ruled_out: dict[int, set[int]], rng: Random
    ) -> None:
        self._seen, self._rng, self.seat = seen, rng, int(seen.observer[0])
        self._rivals = [(self.seat + n) % seen.rules.players for n in range(1, seen.rules.players)]
        dealt = np.flatnonzero(seen.phase != Phase.SETUP)
        self._rows = dealt[np.unique(seen.round[dealt], return_index=True)[1]]  # each round's first
        self._pile: list[int] = []
        self._hands: list[Hands] = []
        if dealt.size:
            self._pile = self._draw_pile(moves, ruled_out)
            self._hands = [self._draw_hands(deck) for deck in range(len(seen.rules.decks))]
        if seen.discoveries_won[-1]:
            world = Batch.imagine(seen.rules, seen.rows[-1], rng.getrandbits(64))
            self._discoveries: list[int] = world._state.discovery_values[0].sum(axis=0).tolist()

    def outcomes(self, draw: Draw) -> list[int]:
        """Too few, if the seat has seen no such draw."""
        seen, first = self._seen, draw.place[0]
        if draw.source == "tile":
            return self._pile[first : first + draw.size]
        if draw.source == "card" and first < len(self._rows):
            hands = sorted(self._hands[draw.place[1]].items())
            return [card for _, rounds in hands for card in rounds[first].drawn]
        if draw.source == "discovery" and first < seen.discoveries_won[-1]:
            values = {token: int(seen.lookup.discovery_values[token]) for token in draw.pool}
            return past.draw_looks(values, draw.size, self._discoveries[first], self._rng)
        return []

    def choice(self, seat: int, round_: int, deck: int) -> list[int]:
        hand = self._hands[deck][seat][round_]
        return [hand.played, hand.kept]

    def _draw_pile(self, moves: list[_Move], ruled_out: dict[int, set[int]]) -> list[int]:
        """The tiles drawn so far, in order: into the hands, then into the market."""
        seen, first = self._seen, self._rows[0]
        offered, own = seen.offered_at[-1], seen.hand[first, : past.FIRST_TILES].tolist()
        later = offered.argsort(kind="stable")[np.count_nonzero(offered <= 1) :]
        market = [*seen.market[first].tolist(), *later.tolist()]
        hidden = {*range(STARTING_TILES + 1, len(seen.lookup.tiles.names))} - {*market, *own}
        shown = [[m.tile for m in moves if m.seat == r and m.tile in hidden] for r in self._rivals]
        hands = past.draw_first_tiles(
            shown, hidden.difference(*shown), [ruled_out[r] for r in self._rivals], self._rng
        )
        by_seat = sorted(zip([self.seat, *self._rivals], [own, *hands], strict=True))
        return [*(tile for _, hand in by_seat for tile in hand), *market]

    def _draw_hands(self, deck: int) -> Hands:
        seen, rounds = self._seen, len(self._rows)
        own = seen.cards[self._rows, deck].tolist()
        played = seen.revealed[-1, 1 : seen.rules.players, :rounds, deck].tolist()
        cards = seen.lookup.cards.decks[seen.rules.decks[deck]].tolist()
        hands = dict(zip(self._rivals, past.draw_hands(cards, own, played, self._rng), strict=True))
        return hands | {self.seat: [past.Hand(h[bool(n) :], 0, 0) for n, h in enumerate(own)]}
