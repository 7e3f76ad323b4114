"""The view "menu": a few promising moves in slots of fixed meaning, as one flat row of floats."""

from typing import NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from small_islands_env.features import CONTEXT, MOVE, Features, extract
from small_islands_env.model import Kind, action_kinds
from small_islands_env.rules import Rules
from small_islands_env.typing import Array, Bools, Index
from small_islands_env.views.view import Encoded, View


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
_SECTION_OF = [name for name, section in SECTIONS.items() for _ in range(section.slots)]
_FIRST_SLOT, _LAST_SLOT = np.zeros((2, len(Kind)), np.intp)  # by kind
for _name, (_kinds, _slots) in SECTIONS.items():
    _FIRST_SLOT[list(_kinds)] = _SECTION_OF.index(_name)
    _LAST_SLOT[list(_kinds)] = _SECTION_OF.index(_name) + _slots - 1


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


BOUND = 5.0  # every column is clipped to this, either way
_PROMISE_SCALE = 3.0  # so that a difference which matters is about 1

_OWN = (
    *("advanced", "choosing_reward", "house_spots"),
    *("navigation", "may_land", "lands_first", "next_may_land", "ends_now", "ends_soon"),
    *("grey_ships", "has_ship", "ports", "harbour", "houses_left", "houses_allowed", "tokens"),
    *("lead", "best_in_hand"),
)
_RIVALS = ("houses_left", "houses_allowed", "tokens", "has_ship", "ports", "ready")
_GAINS = ("played_gain", "ready_gain", "kept_gain", "rival_gain")
_SHOWN = {  # by section: the features that each of its slots shows, after `offered`
    "move": ("promise", *_GAINS),
    "pass": (),
    "ship": ("my_ports",),
    "grey": ("harbour",),
    "cover": ("promise", *_GAINS, "rival_ready_gain"),
    "port": ("promise", *_GAINS, "my_ports"),
    "house": ("promise", "ready_gain", "kept_gain", "rival_ready_gain"),
}


def _context(context: Array) -> dict[str, Array]:
    """The columns [B] that describe the position, from records of `CONTEXT`."""
    played, kept, rivals = context["outlooks"][:, 0], context["outlooks"][:, 1], context["rivals"]
    count = rivals["present"].sum(axis=1).clip(min=1)
    phases = ("setup", "choose", "turn", "place", "bonus", "house")
    return {
        **{f"phase.{name}": context["phase"][:, at] for at, name in enumerate(phases)},
        **{f"round{at + 1}": context["round"][:, at] for at in range(4)},
        **{name: context[name] for name in _OWN},
        **{f"played.ready{at + 1}": played["ready"][:, at] for at in range(3)},
        **{f"played.worth{at + 1}": played["worth"][:, at] for at in range(3)},
        **{f"kept.worth{at + 1}": kept["worth"][:, at] for at in range(2)},
        "solo": context["players"][:, 0],
        "rivals.count": (count - 1) / 2,
        **{f"rivals.{name}": rivals[name].sum(axis=1) / count for name in _RIVALS},
    }


_SLOT_FEATURES = ("offered", "promise", *FEATURES)
_CELLS = [  # slot and feature, for each column after the context
    (slot, name)
    for slot, section in enumerate(_SECTION_OF)
    for name in ("offered", *_SHOWN[section])
]
_PICKED = [slot * len(_SLOT_FEATURES) + _SLOT_FEATURES.index(name) for slot, name in _CELLS]
_RUNNERS_UP = slice(1, SECTIONS["move"].slots)


class Menu(View):
    """docs/views.md describes every slot and column."""

    name = "menu"
    version = 1

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        self.columns = (
            *_context(np.zeros(0, CONTEXT)),
            *(f"{SLOTS[slot]}.{name}" for slot, name in _CELLS),
        )
        self.observation_space = spaces.Box(-BOUND, BOUND, (len(self.columns),), np.float32)
        self.action_space = spaces.Discrete(len(SLOTS))
        self._kinds = action_kinds(rules)
        self._pass = np.flatnonzero(self._kinds == Kind.PASS)

    def encode(self, observations: ArrayLike, masks: ArrayLike) -> Encoded:
        seen, allowed = self.read(observations, masks)
        features, size = extract(self.rules, seen.rows, allowed, version=1), len(seen)
        kind = self._kinds[features.action]
        promises = promise(features, kind)
        menu = fill(size, features.position, kind, promises)
        offered = menu >= 0

        moves = menu[offered]
        table = np.zeros((*menu.shape, len(_SLOT_FEATURES)), np.float32)
        table[offered, 1] = _PROMISE_SCALE * promises[moves]
        table[offered, 2:] = features.moves[moves, : len(FEATURES)]
        # What matters of a runner-up is how it differs from the favourite.
        table[:, _RUNNERS_UP] -= table[:, :1] * offered[:, _RUNNERS_UP, None]
        table[:, :, 0] = offered
        context = _context(features.context.view(CONTEXT)[:, 0])
        shown = table.reshape(size, len(SLOTS) * len(_SLOT_FEATURES))[:, _PICKED]
        rows = np.column_stack([*context.values(), shown]).clip(-BOUND, BOUND)
        actions = np.append(features.action, self._pass)  # the last is for a seat with no move
        return Encoded(rows, offered, actions[repeat(menu, offered)])
