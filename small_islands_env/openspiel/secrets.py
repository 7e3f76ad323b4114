"""One guess at everything that chance drew and rivals chose, from a seat's observations."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from random import Random

import numpy as np

from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.game.batch import Batch
from small_islands_env.model import Phase
from small_islands_env.observation import Observation
from small_islands_env.openspiel.tree import Draw

_CANDIDATES = 32
_ENOUGH_TRIES, _MOST_TRIES = 1_000, 200_000

Hands = dict[int, list["Hand"]]  # of one deck, by seat and round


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
        self._dealt = np.flatnonzero(seen.phase != Phase.SETUP)
        self._rounds = int(seen.round[-1]) + 1 if self._dealt.size else 0
        self._pile: list[int] = []
        self._hands: list[Hands] = []
        if self._rounds:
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
        if draw.source == "card" and first < self._rounds:
            hands = sorted(self._hands[draw.place[1]].items())
            return [card for _, rounds in hands for card in rounds[first].drawn]
        if draw.source == "discovery" and first < seen.discoveries_won[-1]:
            values = {token: int(seen.lookup.discovery_values[token]) for token in draw.pool}
            return draw_looks(values, draw.size, self._discoveries[first], self._rng)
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
        seen, first, size = self._seen, self._dealt[0], self._seen.rules.numbers.hand
        offered, own = seen.offered_at[-1], seen.hand[first, :size].tolist()
        order = {tile: slot for slot, tile in enumerate(seen.market[first].tolist())}
        market = sorted(offered.nonzero()[0].tolist(), key=lambda t: (offered[t], order.get(t, 0)))
        hidden = {*seen.lookup.pile_tiles} - {*market, *own}
        shown = [[t for seat, t in played if seat == r and t in hidden] for r in self._rivals]
        ruled_out = [self._ruled_out.tiles[rival] for rival in self._rivals]
        hands = draw_first_tiles(shown, hidden.difference(*shown), ruled_out, size, self._rng)
        by_seat = sorted(zip([self.seat, *self._rivals], [own, *hands], strict=True))
        return [*(tile for _, hand in by_seat for tile in hand), *market]

    def _draw_hands(self, deck: int) -> Hands:
        seen, rounds, keeps = self._seen, self._rounds, self._seen.rules.numbers.cards > 1
        # A round in which the seat had no move had one card for it, which it has revealed since.
        held = seen.revealed[-1, 0, :rounds, deck, None].tolist()
        for row in self._dealt:
            held[seen.round[row]] = seen.cards[row, deck].tolist()
        own = [[card for card in cards if card] for cards in held]
        played = seen.revealed[-1, 1 : seen.rules.players, :rounds, deck].tolist()
        cards = seen.lookup.cards.decks[seen.rules.decks[deck]].tolist()
        hands = dict(zip(self._rivals, draw_hands(cards, own, played, self._rng), strict=True))
        return hands | {self.seat: [Hand(h[n > 0 and keeps :], 0, 0) for n, h in enumerate(own)]}


def draw_first_tiles(
    shown: Sequence[Sequence[int]],
    unseen: Collection[int],
    ruled_out: Sequence[Collection[int]],
    size: int,
    rng: Random,
) -> list[list[int]]:
    """Each rival's tiles from the setup, in the order drawn. It has played those in `shown`."""
    hands, left = [list(tiles) for tiles in shown], set(unseen)
    for rival in sorted(range(len(hands)), key=lambda rival: -len(ruled_out[rival])):
        possible, missing = sorted(left - {*ruled_out[rival]}), size - len(hands[rival])
        hands[rival] += rng.sample(possible, missing) if 0 <= missing <= len(possible) else ()
        left -= {*hands[rival]}
        rng.shuffle(hands[rival])
    return hands


def draw_looks(values: dict[int, int], looks: int, highest: int, rng: Random) -> list[int]:
    """The discovery tokens that were turned up, given the highest value among them."""
    possible = [token for token, value in values.items() if value <= highest]
    while True:
        tokens = rng.sample(possible, looks)
        if any(values[token] == highest for token in tokens):
            return tokens


@dataclass
class _Held:
    """A card that a rival held from one round to another. Its number is 0 until it is known."""

    first: int
    last: int
    card: int = 0


@dataclass(frozen=True)
class Hand:
    """A rival's cards of one deck in one round."""

    drawn: list[int]  # in order; without the card that it had kept
    played: int
    kept: int  # 0 if seats get only one card


def draw_hands(
    deck: Collection[int],
    own: Sequence[Collection[int]],
    played: Sequence[Sequence[int]],
    rng: Random,
) -> list[list[Hand]]:
    """[rival, round] From the observer's cards `own` [round] and `played` [rival, round], or 0.

    If rivals choose at random, all pasts that the observer cannot rule out are equally likely. One
    is picked by importance resampling; the weights differ little, so this is close to exact.
    """
    pasts, weights = [], []
    for tries in range(_MOST_TRIES):
        past, weight = _propose(set(deck), own, played, rng)
        if weight:
            pasts.append(past)
            weights.append(weight)
        if len(pasts) == _CANDIDATES or (pasts and (len(own) == 1 or tries > _ENOUGH_TRIES)):
            return [
                [
                    Hand([held.card for held in drawn], play.card, keep.card)
                    for drawn, play, keep in rival
                ]
                for rival in rng.choices(pasts, weights)[0]
            ]
    raise InvalidInput("observations: their cards do not come from one game")


def _propose(
    deck: set[int], own: Sequence[Collection[int]], played: Sequence[Sequence[int]], rng: Random
) -> tuple[list[list[tuple[list[_Held], _Held, _Held]]], int]:
    """Draw which slots were played and kept, then the cards. The weight counts the choices."""
    past, cards, weight, size = [], [], 1, len(own[0])
    for shown in played:
        rounds: list[tuple[list[_Held], _Held, _Held]] = []
        for round_, card in enumerate(shown):
            carried = [rounds[-1][2]] if rounds and size > 1 else []
            drawn = [_Held(round_, round_) for _ in range(size - len(carried))]
            play, keep = rng.sample(carried + drawn, 2) if size > 1 else (drawn[0], _Held(0, 0))
            play.card = card
            keep.last = min(round_ + 1, len(shown) - 1)
            rounds.append((drawn, play, keep))
            cards += drawn
        past.append(rounds)
    taken = [set(hand) for hand in own]
    for held in sorted(cards, key=lambda held: (not held.card, held.first - held.last)):
        rounds_held = taken[held.first : held.last + 1]
        possible = (deck & {held.card} if held.card else deck).difference(*rounds_held)
        weight *= len(possible)
        if not weight:
            break
        held.card = rng.choice(sorted(possible))
        for hands in rounds_held:
            hands.add(held.card)
    return past, weight
