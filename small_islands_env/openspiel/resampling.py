"""Histories that a seat cannot tell from the true one, drawn from its knowledge alone."""

from random import Random
from typing import Self

import numpy as np

from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.observation import Observation, layout
from small_islands_env.openspiel.observer import moves_to
from small_islands_env.openspiel.secrets import RuledOut, Secrets
from small_islands_env.openspiel.tree import CHANCE, Node
from small_islands_env.typing import Bytes

_MOST_TRIES = 1_000


class Resampler:
    """Draws the secrets, and replays the moves on them.

    Two things show only in a replay: that a rival discarded although a drawn tile would have
    fitted, and that the automaton would have landed at another time. Each rules a value out.
    """

    def __init__(self, root: Node) -> None:
        self._root, self._rules = root, root.position.engine.rules
        self._layout, self._ruled_out = layout(self._rules), RuledOut()
        self.moves: list[tuple[int, str]] = []  # a rival's choice of cards is the bare word
        self.observations: dict[int, Bytes] = {}  # by moves made; one before each of the seat's
        self._actions: dict[tuple[int, ...], int] = {}  # see `_action`

    @classmethod
    def at(cls, node: Node, seat: int) -> Self:
        """With what the seat has seen on the way to a node."""
        path = node.path()
        resampler, deciders = cls(path[0]), [step for step in path[:-1] if step.player >= 0]
        for made, step in enumerate([*deciders, *([node] if node.player != CHANCE else [])]):
            if step.player == seat or step.position is node.position:
                resampler.observations[made] = step.position.observe(seat)
        resampler.moves = moves_to(path, seat)
        return resampler

    def sample(self, rng: Random) -> Node:
        """The node after the last move, and after its draws if an observation follows it."""
        if not self.observations:  # a fixed board is still being dealt
            return self._root
        seen = Observation(self._rules, [row for _, row in sorted(self.observations.items())])
        numbers = {name: number for number, name in enumerate(self._layout.tiles)}
        played = [
            (seat, numbers.get(move.split()[1], 0))
            for seat, move in self.moves
            if move.startswith(("place ", "discard "))
        ]
        for _ in range(_MOST_TRIES):
            if node := self._replay(Secrets(seen, played, self._ruled_out, rng)):
                return node
        raise InvalidInput("the observations and the history do not come from one game")

    def _replay(self, secrets: Secrets) -> Node | None:
        node = _past_chance(self._root, secrets)
        if 0 in self.observations and not _shows(node, secrets.seat, self.observations[0]):
            return None
        for made, (seat, move) in enumerate(self.moves, 1):
            if seat != node.player:
                return None
            round_, action = node.position.counters.rounds - 1, self._action(node, made, secrets)
            if action not in node.actions:
                if move.startswith("discard"):
                    placings = (text for text in node.notation.values() if text.startswith("place"))
                    fitting = {self._layout.tiles.index(text.split()[1]) for text in placings}
                    self._ruled_out.tiles[seat] |= fitting
                return None
            node, observation = node.child(action), self.observations.get(made)
            if made < len(self.moves) or observation is not None:
                node = _past_chance(node, secrets)
            if observation is not None and not _shows(node, secrets.seat, observation):
                if round_ in secrets.expeditions:
                    self._ruled_out.expeditions[round_].add(secrets.expeditions[round_])
                return None
        return node

    def _action(self, node: Node, made: int, secrets: Secrets) -> int:
        """A move's number is the same in every replay that has its tile or cards in those slots."""
        (seat, move), state = self.moves[made - 1], node.position.load()._state
        deck, names = state.deck.item(), self._layout
        if move == "choose":
            chosen = secrets.choice(seat, state.round.item(), deck)
            move = " ".join([move, *(names.cards[card] for card in chosen)])
        held = [names.tiles[tile] for tile in state.hand[0, seat]]
        held += [names.cards[card] for card in state.cards[0, seat, deck]]
        key = made, *(held.index(word) for word in move.split()[1:] if word in held)
        if self._actions.get(key, -1) < 0:
            self._actions[key] = next((n for n, text in node.notation.items() if text == move), -1)
        return self._actions[key]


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
