"""Drawing the secrets of a whole game so far, where `imagine` draws only those of the present."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from random import Random

from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.engine.constants import HAND

FIRST_TILES = 2  # each seat draws these in secret
_CANDIDATES = 32
_ENOUGH_TRIES, _MOST_TRIES = 1_000, 200_000


def draw_first_tiles(
    shown: Sequence[Sequence[int]],
    unseen: Collection[int],
    ruled_out: Sequence[Collection[int]],
    rng: Random,
) -> list[list[int]]:
    """Each rival's tiles from the setup, in the order drawn. It has played those in `shown`."""
    hands, left = [list(tiles) for tiles in shown], set(unseen)
    for rival in sorted(range(len(hands)), key=lambda rival: -len(ruled_out[rival])):
        possible, missing = sorted(left - {*ruled_out[rival]}), FIRST_TILES - len(hands[rival])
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
    kept: int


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
    past, cards, weight = [], [], 1
    for shown in played:
        rounds: list[tuple[list[_Held], _Held, _Held]] = []
        for round_, card in enumerate(shown):
            carried = [rounds[-1][2]] if rounds else []
            drawn = [_Held(round_, round_) for _ in range(HAND - len(carried))]
            play, keep = rng.sample(carried + drawn, 2)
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
