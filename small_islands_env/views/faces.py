"""What is printed on tiles and cards, as rows of numbers."""

from functools import lru_cache

import numpy as np

from small_islands_env import model
from small_islands_env.components.model import RESOURCES, SYMBOLS
from small_islands_env.engine.lookup import EQUAL_PAIRS, lookup_for
from small_islands_env.rules import Rules
from small_islands_env.typing import Array

CORNERS, EDGES = ("ne", "se", "sw", "nw"), ("north", "east", "south", "west")
_SIZES = range(model.MIN_ISLAND_SIZE, 21)  # no band of a reward begins higher

TILE = " ".join([*CORNERS, *EDGES, *(f"{ab}_{n}" for ab in "ab" for n in (*SYMBOLS, "spots"))])
MISSION = " ".join(
    [
        *(f"at_least_{symbol}" for symbol in SYMBOLS),
        *(f"more_{resource}" for resource in RESOURCES),
        *(f"equal_{RESOURCES[one]}_{RESOURCES[other]}" for one, other in EQUAL_PAIRS),
    ]
)
REWARD = " ".join(
    [
        *(f"per_{symbol}" for symbol in SYMBOLS),
        "per_spot plus scarcest commonest discovery",
        *(f"size_{size}" for size in _SIZES),
    ]
)


@lru_cache(maxsize=64)
def of_tiles(rules: Rules) -> Array:
    """[tiles, rotations, TILE] A corner or an edge has 0 for sea, 1 for region a, 2 for b."""
    lookup = lookup_for(rules.component_set).tiles
    corners = np.zeros_like(lookup.shores)
    for number in range(len(corners)):
        for letter, region in enumerate(model.tiles(rules)[number].regions, 1):
            for rotation in range(4):
                corners[number, rotation, (np.array(region.corners) + rotation) % 4] = letter
    counts = lookup.counts[..., :6].reshape(-1, 1, 12).repeat(4, axis=1)
    return np.concatenate([corners, lookup.shores, counts], axis=2, dtype=np.float32)


@lru_cache(maxsize=64)
def of_cards(rules: Rules) -> tuple[Array, Array]:
    """[cards, MISSION] and [cards, REWARD]"""
    cards = lookup_for(rules.component_set).cards
    asks = cards.at_least, cards.more, cards.equal
    pays = cards.per, cards.per_spot, cards.plus, cards.scarcest, cards.commonest, cards.discovery
    mission, reward = np.vstack(asks), np.vstack([*pays, cards.by_size[_SIZES]])
    return mission.T.astype(np.float32, order="C"), reward.T.astype(np.float32, order="C")
