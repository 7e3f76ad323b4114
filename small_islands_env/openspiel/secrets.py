"""One guess at everything that chance drew and rivals chose, from a seat's observations."""

from collections import defaultdict
from dataclasses import dataclass, field
from random import Random

import numpy as np

from small_islands_env.engine.constants import STARTING_TILES
from small_islands_env.game.batch import Batch
from small_islands_env.imagine import past
from small_islands_env.model import Phase
from small_islands_env.observation import Observation
from small_islands_env.openspiel.tree import Draw

Hands = dict[int, list[past.Hand]]  # of one deck, by seat and round


@dataclass
class RuledOut:
    """What earlier guesses have shown to be impossible."""

    tiles: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))  # by seat
    expeditions: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))  # by round


class Secrets:
    """`seen` has the seat's observations, the newest last. `played` has (seat, tile) pairs."""

    def __init__(
        self, seen: Observation, played: list[tuple[int, int]], ruled_out: RuledOut, rng: Random
    ) -> None:
        self._ruled_out, self.expeditions = ruled_out, dict[int, int]()
        self._seen, self._rng, self.seat = seen, rng, int(seen.observer[0])
        self._rivals = [(self.seat + n) % seen.rules.players for n in range(1, seen.rules.players)]
        dealt = np.flatnonzero(seen.phase != Phase.SETUP)
        self._rows = dealt[np.unique(seen.round[dealt], return_index=True)[1]]  # each round's first
        self._pile: list[int] = []
        self._hands: list[Hands] = []
        if dealt.size:
            self._pile = self._draw_pile(played)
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
        if draw.source == "expedition" and (
            left := {*draw.pool} - self._ruled_out.expeditions[first]
        ):
            self.expeditions[first] = self._rng.choice(sorted(left))
            return [self.expeditions[first]]
        return []

    def choice(self, seat: int, round_: int, deck: int) -> list[int]:
        hand = self._hands[deck][seat][round_]
        return [hand.played, hand.kept]

    def _draw_pile(self, played: list[tuple[int, int]]) -> list[int]:
        """The tiles drawn so far, in order: into the hands, then into the market."""
        seen, first = self._seen, self._rows[0]
        offered, own = seen.offered_at[-1], seen.hand[first, : past.FIRST_TILES].tolist()
        later = offered.argsort(kind="stable")[np.count_nonzero(offered <= 1) :]
        market = [*seen.market[first].tolist(), *later.tolist()]
        hidden = {*range(STARTING_TILES + 1, len(seen.lookup.tiles.names))} - {*market, *own}
        shown = [[t for seat, t in played if seat == r and t in hidden] for r in self._rivals]
        ruled_out = [self._ruled_out.tiles[rival] for rival in self._rivals]
        hands = past.draw_first_tiles(shown, hidden.difference(*shown), ruled_out, self._rng)
        by_seat = sorted(zip([self.seat, *self._rivals], [own, *hands], strict=True))
        return [*(tile for _, hand in by_seat for tile in hand), *market]

    def _draw_hands(self, deck: int) -> Hands:
        seen, rounds = self._seen, len(self._rows)
        own = seen.cards[self._rows, deck].tolist()
        played = seen.revealed[-1, 1 : seen.rules.players, :rounds, deck].tolist()
        cards = seen.lookup.cards.decks[seen.rules.decks[deck]].tolist()
        hands = dict(zip(self._rivals, past.draw_hands(cards, own, played, self._rng), strict=True))
        return hands | {self.seat: [past.Hand(h[bool(n) :], 0, 0) for n, h in enumerate(own)]}
