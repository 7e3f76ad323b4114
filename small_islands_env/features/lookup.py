"""The components as one record for compiled code, with a few numbers worked out in advance."""

from dataclasses import astuple, fields
from functools import lru_cache

import numpy as np

from small_islands_env.components import Components
from small_islands_env.components.model import DECKS, MAX_DECK, Numbers
from small_islands_env.engine import scoring
from small_islands_env.engine.blocks import LARGEST
from small_islands_env.engine.constants import MAX_ISLAND_SIZE
from small_islands_env.engine.fields import MAX_CARDS
from small_islands_env.engine.lookup import Lookup, lookup_for
from small_islands_env.rules import Rules
from small_islands_env.typing import Array

TYPICAL_ISLAND = np.array([2, 2, 1, 1, 2, 2, 0, 4])[:, None]
STANDARD_HOUSE = 4  # the points of a typical house in the built-in set
MOST_LOOKS = 4  # more temples hardly raise the best of the discovery tokens

_ROWS = {"at_least": 5, "more": 3, "equal": 3, "per": 5, "by_size": MAX_ISLAND_SIZE + 1}
_NUMBERS = ("surplus", "wants_equal", "plus", "per_spot", "scarcest", "commonest", "discovery")

# Cards lie along the last axis, so that an island meets a whole deck in a few vector instructions.
DECK = np.dtype(
    [(name, np.float32, (rows, MAX_DECK)) for name, rows in _ROWS.items()]
    + [(name, np.float32, MAX_DECK) for name in (*_NUMBERS, "share", "difficulty", "scale")]
    + [("wants", np.float32, (5, MAX_DECK)), ("size", np.intp), ("first", np.intp)]
)
LOOKUP = np.dtype(
    [
        ("decks", DECK, len(DECKS)),
        ("slot", np.intp, MAX_CARDS + 1),  # a card's place in its deck; -1 for none
        ("unit", np.float32),  # a typical house's points
        ("discovery", np.float32, MOST_LOOKS + 1),  # the expected token, by temples
        ("fill", np.float32, 256),  # by a cell's byte: the share of all tiles that fit it
        ("counts", np.float32, (LARGEST.tiles, 2, 8)),
        ("symbols", np.float32, (LARGEST.tiles, 8)),  # of the whole tile
        ("mean_symbols", np.float32, 8),
        ("land", np.float32, LARGEST.tiles),
        ("regions", np.uint8, LARGEST.tiles),
        ("clash", np.uint8, (LARGEST.tiles, 4)),
        ("shores", np.uint8, (LARGEST.tiles, 4, 4)),
        ("demands", np.uint8, (LARGEST.tiles, 4, 4)),
        ("numbers", [(number.name, np.intp) for number in fields(Numbers)]),
        ("usable", np.uint8, 2**16),
    ],
    align=True,
)


@lru_cache(maxsize=64)
def feature_lookup(components: Components) -> Array:
    """[1]"""
    arrays, lookups = lookup_for(components), np.zeros(1, LOOKUP)
    lookup, tiles = lookups[0], arrays.tiles
    for name in ("counts", "regions", "clash", "shores", "demands"):
        lookup[name][: len(tiles.names)] = getattr(tiles, name)
    lookup["numbers"], lookup["usable"] = astuple(components.numbers), arrays.usable
    lookup["symbols"] = lookup["counts"].sum(axis=1)
    lookup["mean_symbols"] = lookup["symbols"][1 : len(tiles.names)].mean(axis=0)
    lookup["land"] = np.bitwise_count(lookup["clash"][:, 0] >> 4) / 4
    fits = (np.arange(256)[:, None, None] & tiles.clash[arrays.pile_tiles]) == 0
    lookup["fill"] = fits.any(axis=2).mean(axis=1)

    paying = [n for n, card in enumerate(components.cards, 1) if card.reward]
    lookup["unit"] = max(scoring.points(arrays.cards, np.array(paying), TYPICAL_ISLAND).mean(), 1)
    values = np.sort(arrays.discovery_values)
    for looks in range(1, MOST_LOOKS + 1):
        lookup["discovery"][looks] = np.diff(np.linspace(0, 1, len(values) + 1) ** looks) @ values
    lookup["slot"][0] = -1
    for deck, name in zip(lookup["decks"], DECKS, strict=True):
        if (numbers := arrays.cards.decks[name]).size:
            lookup["slot"][numbers] = np.arange(len(numbers))
            _fill_deck(deck, arrays, numbers, lookup["unit"])
    return lookups


def point_scale(rules: Rules) -> float:
    """What a typical house pays with these components, as a multiple of the built-in set's."""
    return float(feature_lookup(rules.component_set)["unit"][0]) / STANDARD_HOUSE


def _fill_deck(deck: np.void, arrays: Lookup, numbers: Array, unit: float) -> None:
    size = len(numbers)
    for name in (*_ROWS, *_NUMBERS):
        deck[name][..., :size] = getattr(arrays.cards, name)[..., numbers]
    deck["size"], deck["first"], deck["share"][:size] = size, numbers[0], 1 / size
    deck["difficulty"] = (
        deck["at_least"].sum(axis=0) + deck["surplus"] + 2 * deck["wants_equal"]
    ) / 4
    growth = scoring.points(arrays.cards, numbers, 3 * TYPICAL_ISLAND) - scoring.points(
        arrays.cards, numbers, TYPICAL_ISLAND
    )
    deck["scale"][:size] = np.minimum(growth / unit, 4)
    # How much the card likes one more of each symbol.
    deck["wants"] = np.minimum(deck["at_least"], 1) + np.minimum(deck["per"] * 5 / unit, 2)
    deck["wants"][:3] += deck["more"] / 2
