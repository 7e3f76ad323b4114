"""Histories that a seat cannot tell from the true one, drawn from its knowledge alone."""

from dataclasses import dataclass
from random import Random
from typing import Self

import numpy as np

from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.engine.actions import PAIRS, PLACE_TILE
from small_islands_env.model import Kind
from small_islands_env.model.layouts import layout
from small_islands_env.observation import Observation
from small_islands_env.openspiel.observer import moves_to
from small_islands_env.openspiel.secrets import RuledOut, Secrets
from small_islands_env.openspiel.tree import CHANCE, Node
from small_islands_env.typing import Bytes

_MOST_TRIES = 1_000
_SECRET, _UNKNOWN = -1, -2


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
        self._layout = layout(self._rules)
        self._slots = root.position.load()._state.lookup.actions.shapes[PLACE_TILE][0]
        self.moves: list[_Move] = []
        self.observations: dict[int, Bytes] = {}  # by moves made; one before each of the seat's
        self._ruled_out = RuledOut()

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
        if not self.observations:  # a fixed board is still being dealt
            return self._root
        seen = Observation(self._rules, [row for _, row in sorted(self.observations.items())])
        played = [(move.seat, move.tile) for move in self.moves]
        for _ in range(_MOST_TRIES):
            if node := self._replay(Secrets(seen, played, self._ruled_out, rng)):
                return node
        raise InvalidInput("the observations and the history do not come from one game")

    def _replay(self, secrets: Secrets) -> Node | None:
        node = _past_chance(self._root, secrets)
        if 0 in self.observations and not _shows(node, secrets.seat, self.observations[0]):
            return None
        for made, move in enumerate(self.moves, 1):
            round_, action = node.position.counters.rounds - 1, self._action(node, move, secrets)
            if action not in node.actions:
                self._rule_out_fitting_tiles(node, move)
                return None
            node, observation = node.child(action), self.observations.get(made)
            if made < len(self.moves) or observation is not None:
                node = _past_chance(node, secrets)
            if observation is not None and not _shows(node, secrets.seat, observation):
                if round_ in secrets.expeditions:
                    self._ruled_out.expeditions[round_].add(secrets.expeditions[round_])
                return None
        return node

    def _action(self, node: Node, move: _Move, secrets: Secrets) -> int:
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
            if move.tile not in hand:
                return _UNKNOWN
            return self._in_slot(move.action, hand.index(move.tile))
        deck = state.deck.item()
        pairs: list[list[int]] = state.cards[0, move.seat, deck][PAIRS].tolist()
        choice = secrets.choice(move.seat, state.round.item(), deck)
        return int(self._layout.actions["choose"].start + pairs.index(choice))

    def _in_slot(self, action: int, slot: int) -> int:
        """The action that does the same with the tile in another slot of the hand."""
        place, discard = self._layout.actions["place"], self._layout.actions["discard"]
        span = place if action < place.stop else discard
        stride = (span.stop - span.start) // self._slots
        return int(span.start + slot * stride + (action - span.start) % stride)

    def _rule_out_fitting_tiles(self, node: Node, move: _Move) -> None:
        if move.tile and move.seat == node.player:
            fitting = {text.split()[1] for text in node.notation.values() if text[:5] == "place"}
            self._ruled_out.tiles[move.seat].update(map(self._layout.tiles.index, fitting))


def _past_chance(node: Node, secrets: Secrets) -> Node:
    """It stops at a chance node if the guess has nothing that could be drawn there."""
    outcomes: dict[tuple[str, tuple[int, ...]], list[int]] = {}
    while under_way := node.waiting and node.waiting.under_way():
        draw, drawn = under_way
        if (key := (draw.source, draw.place)) not in outcomes:
            guess = secrets.outcomes(draw)
            if len({*guess}.intersection(draw.pool)) != draw.size:
                break
            outcomes[key] = [outcome for group in draw.grouped(guess) for outcome in sorted(group)]
        node = node.child(outcomes[key][len(drawn)])
    return node


def _shows(node: Node, seat: int, observation: Bytes) -> bool:
    """A variant that is played elsewhere may hold its tiles and cards in another order."""
    if node.player == CHANCE:
        return False
    both, rules = np.stack([node.position.observe(seat), observation]), node.position.engine.rules
    if rules.component_set.is_variant:
        seen = Observation(rules, both)
        for field in (seen.market, seen.hand, seen.cards, seen.last_cards):
            field.sort(axis=-1)
    return np.array_equal(*both)
