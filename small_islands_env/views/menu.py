"""The view "menu": a few promising moves in slots of fixed meaning, as one flat row of floats."""

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from small_islands_env.features import CONTEXT, extract
from small_islands_env.model import Kind, action_kinds
from small_islands_env.rules import Rules
from small_islands_env.typing import Array
from small_islands_env.views import slots
from small_islands_env.views.view import Encoded, View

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


_SECTION_OF = [name for name, section in slots.SECTIONS.items() for _ in range(section.slots)]
_FEATURES = ("offered", "promise", *slots.FEATURES)
_CELLS = [  # slot and feature, for each column after the context
    (slot, name)
    for slot, section in enumerate(_SECTION_OF)
    for name in ("offered", *_SHOWN[section])
]
_PICKED = [slot * len(_FEATURES) + _FEATURES.index(name) for slot, name in _CELLS]
_RUNNERS_UP = slice(1, slots.SECTIONS["move"].slots)


class Menu(View):
    """docs/views.md describes every slot and column."""

    name = "menu"
    version = 1

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        self.columns = (
            *_context(np.zeros(0, CONTEXT)),
            *(f"{slots.SLOTS[slot]}.{name}" for slot, name in _CELLS),
        )
        self.observation_space = spaces.Box(-BOUND, BOUND, (len(self.columns),), np.float32)
        self.action_space = spaces.Discrete(len(slots.SLOTS))
        self._kinds = action_kinds(rules)
        self._pass = np.flatnonzero(self._kinds == Kind.PASS)

    def encode(self, observations: ArrayLike, masks: ArrayLike) -> Encoded:
        seen, allowed = self.read(observations, masks)
        features, size = extract(self.rules, seen.rows, allowed, version=1), len(seen)
        kind = self._kinds[features.action]
        promises = slots.promise(features, kind)
        menu = slots.fill(size, features.position, kind, promises)
        offered = menu >= 0

        moves = menu[offered]
        table = np.zeros((*menu.shape, len(_FEATURES)), np.float32)
        table[offered, 1] = _PROMISE_SCALE * promises[moves]
        table[offered, 2:] = features.moves[moves, : len(slots.FEATURES)]
        # What matters of a runner-up is how it differs from the favourite.
        table[:, _RUNNERS_UP] -= table[:, :1] * offered[:, _RUNNERS_UP, None]
        table[:, :, 0] = offered
        context = _context(features.context.view(CONTEXT)[:, 0])
        shown = table.reshape(size, len(slots.SLOTS) * len(_FEATURES))[:, _PICKED]
        rows = np.column_stack([*context.values(), shown]).clip(-BOUND, BOUND)
        actions = np.append(features.action, self._pass)  # the last is for a seat with no move
        return Encoded(rows, offered, actions[slots.repeat(menu, offered)])
