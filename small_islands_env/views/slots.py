"""Which legal moves get onto the menu, and into which slots."""

from typing import NamedTuple

import numpy as np

from small_islands_env.features import MOVE, Features
from small_islands_env.model import Kind
from small_islands_env.typing import Array, Bools, Index


class Section(NamedTuple):
    """Slots for some kinds of move, the most promising first. No position allows two of them."""

    kinds: tuple[Kind, ...]
    slots: int


SECTIONS = {
    "move": Section((Kind.CHOOSE, Kind.TAKE, Kind.PLACE, Kind.DISCARD), 8),
    "pass": Section((Kind.PASS,), 1),
    "ship": Section((Kind.SHIP,), 1),
    "grey": Section((Kind.GREY,), 1),
    "cover": Section((Kind.COVER,), 2),
    "port": Section((Kind.PORT,), 1),
    "house": Section((Kind.HOUSE,), 2),
}
SLOTS = tuple(
    name if section.slots == 1 else f"{name}{rank + 1}"
    for name, section in SECTIONS.items()
    for rank in range(section.slots)
)

_TOKEN = {
    "played_gain": 1.0,
    "ready_gain": 0.3,
    "kept_gain": 0.5,
    "rival_gain": -0.6,
    "rival_ready_gain": -0.4,
    "my_ports": 0.7,
    "rival_ports": -0.5,
    "any_token": -0.3,
}
# A move's promise is this sum of its features. It only ranks moves of one kind: whether to land,
# spend a token or build is left to the learner.
PROMISE = {
    Kind.CHOOSE: {
        "played_gain": 1.0,
        "ready_gain": -0.25,
        "kept_gain": 0.5,
        "kept_difficulty": 0.7,
    },
    Kind.TAKE: {
        "played_gain": 1.0,
        "kept_gain": 0.6,
        "rival_gain": -0.6,
        "my_ports": 0.6,
        "tile_ports": 0.4,
        "for_played": 0.2,
    },
    Kind.PLACE: {
        "played_gain": 1.0,
        "kept_gain": 0.8,
        "rival_gain": -0.9,
        "my_ports": 0.8,
        "rival_ports": -0.4,
        "harbour": 1.0,
        "openness": -0.15,
    },
    Kind.DISCARD: {"for_played": -1.0, "for_kept": -0.5, "tile_ports": -0.4, "tile_spots": -0.2},
    Kind.SHIP: {"my_ports": 1.0, "harbour_room": 0.2},
    Kind.GREY: {"harbour": 1.0, "harbour_room": 0.2, "blocks_rival": 0.2},
    Kind.COVER: _TOKEN,
    Kind.PORT: _TOKEN,
    Kind.HOUSE: {
        "ready_gain": -1.0,  # a house takes its island's points off the board
        "kept_gain": 0.9,
        "rival_gain": -0.3,
        "rival_ready_gain": -0.6,
    },
}
_STEPS = 1_000  # promises that agree to a thousandth count as one move
_RANGE = 2**24  # of a promise, in those steps

FEATURES = MOVE.names[:-1] if MOVE.names else ()  # all but the one-hot `kind`
_WEIGHTS = np.array(
    [[PROMISE.get(kind, {}).get(name, 0) for name in FEATURES] for kind in Kind], np.float32
)
_FIRST_SLOT, _LAST_SLOT = np.zeros((2, len(Kind)), np.intp)  # by kind
for _end, _section in zip(
    np.cumsum([section.slots for section in SECTIONS.values()]), SECTIONS.values(), strict=True
):
    _FIRST_SLOT[list(_section.kinds)] = _end - _section.slots
    _LAST_SLOT[list(_section.kinds)] = _end - 1


def promise(features: Features, kind: Index) -> Array:
    """[M] Not a matrix product, whose rounding would depend on the rest of the batch."""
    total: Array = np.einsum("mf,mf->m", features.moves[:, : len(FEATURES)], _WEIGHTS[kind])
    return total


def fill(size: int, position: Index, kind: Index, promises: Array) -> Index:
    """[size, slots] The move (of M) in each slot, or -1. Of equal moves, the first is kept."""
    section = position * len(SLOTS) + _FIRST_SLOT[kind]
    order = section * _RANGE - np.rint(promises * _STEPS).astype(np.int64)
    moves = np.unique(order, return_index=True)[1]
    section, kind = section[moves], kind[moves]
    slot = _FIRST_SLOT[kind] + np.arange(len(moves)) - section.searchsorted(section)
    fits = slot <= _LAST_SLOT[kind]
    menu = np.full((size, len(SLOTS)), -1, np.intp)
    menu[position[moves[fits]], slot[fits]] = moves[fits]
    return menu


def repeat(menu: Index, offered: Bools) -> Index:
    """[size, slots] With n moves on offer, an empty slot k repeats the (k mod n)-th of them."""
    packed = np.take_along_axis(menu, np.argsort(~offered, axis=1, kind="stable"), axis=1)
    turn = np.arange(len(SLOTS)) % offered.sum(axis=1, keepdims=True).clip(min=1)
    return np.where(offered, menu, np.take_along_axis(packed, turn, axis=1))
