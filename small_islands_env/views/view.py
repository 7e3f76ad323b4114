"""What every view is and gives, and the plainest one."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import IllegalMove, InvalidInput
from small_islands_env.engine.blocks import Capacity, fields
from small_islands_env.engine.fields import LAYOUT_VERSION
from small_islands_env.engine.lookup import lookup_for
from small_islands_env.engine.observing import BLOCKS, observation_dtype
from small_islands_env.observation import Observation, layout
from small_islands_env.rules import Rules
from small_islands_env.typing import Array, Bools, Index


@dataclass(frozen=True, eq=False)
class Encoded:
    """B positions as a learner sees them, with K choices in each."""

    observations: Any  # [B, …], or a dict of such arrays if the view's space is a `Dict`
    masks: Bools  # [B, K] all false for a seat that has no move
    actions: Index | None = None  # [B, K] what each choice plays; None: its own number

    def decode(self, choices: ArrayLike) -> Index:
        """[B] The game's actions for the learner's choices [B]."""
        size, count = self.masks.shape
        chosen = whole_numbers(choices, size)
        outside = (chosen < 0) | (chosen >= count)
        if outside.any():
            at = outside.argmax()
            fault = f"action {chosen[at]} is out of range; actions are 0 to {count - 1}"
            raise IllegalMove(f"game {at}: {fault}" if size > 1 else fault)
        return chosen if self.actions is None else self.actions[np.arange(size), chosen]

    def row(self, at: int) -> Any:
        """A copy of one position's observation, as the view's `observation_space` holds it."""
        if isinstance(self.observations, Mapping):
            return {key: array[at].copy() for key, array in self.observations.items()}
        return self.observations[at].copy()


class View(ABC):
    """A function of an observation and its mask alone, so it can leak no secret.

    A subclass sets the attributes below and writes `encode`. A change to what it gives needs a new
    `version`, since a policy trained on the old one would misread it.
    """

    name: str
    version: int
    observation_space: spaces.Space[Any]  # of one position: a `Box`, or a `Dict` of them
    action_space: spaces.Discrete[Any]  # by default, the game's own action numbers
    columns: tuple[str, ...] | Mapping[str, tuple[str, ...]]  # of the last axis; by key in a `Dict`

    def __init__(self, rules: Rules) -> None:
        self.rules = checks.instance(rules, "rules", Rules)
        self._game_actions = layout(rules).action_size
        self.action_space = spaces.Discrete(self._game_actions)

    @abstractmethod
    def encode(self, observations: ArrayLike, masks: ArrayLike) -> Encoded:
        """Of observations [B, O] and masks [B, A].

        A mask may allow fewer moves than the rules do, or none, as for a seat that is not to move.
        """

    def read(self, observations: ArrayLike, masks: ArrayLike) -> tuple[Observation, Bools]:
        """For `encode`: its arguments, checked. One position [O], [A] is a batch of one."""
        seen, allowed = Observation(self.rules, observations), np.atleast_2d(np.asarray(masks))
        if allowed.shape != (len(seen), self._game_actions) or allowed.dtype.kind not in "buif":
            raise InvalidInput(
                f"masks: must be booleans of shape [{len(seen)}, {self._game_actions}], "
                f"not {allowed.dtype} of shape {list(np.shape(masks))}"
            )
        return seen, allowed.astype(np.bool_, copy=False)

    def __repr__(self) -> str:
        return f"<view {self.name!r}, version {self.version}>"


def whole_numbers(actions: ArrayLike, size: int) -> Index:
    """[size] A copy of the actions."""
    try:
        given: Array = np.asarray(actions)
    except ValueError:  # ragged lists
        given = np.asarray(actions, object)
    if given.shape != (size,) or given.dtype.kind not in "iu":
        raise IllegalMove(
            f"actions: must be whole numbers of shape [{size}], "
            f"not {given.dtype} of shape {list(given.shape)}"
        )
    return given.astype(np.intp)


class Raw(View):
    """The view "bytes". A column is named as `Observation` would index it, such as "hand[2]"."""

    name = "bytes"
    version = LAYOUT_VERSION

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        self.observation_space = spaces.Box(0, layout(rules).observation_high, dtype=np.uint8)
        self.columns = _columns(lookup_for(rules.component_set).capacity)

    def encode(self, observations: ArrayLike, masks: ArrayLike) -> Encoded:
        seen, allowed = self.read(observations, masks)
        return Encoded(seen.rows, allowed)


@cache
def _columns(capacity: Capacity) -> tuple[str, ...]:
    dtype = observation_dtype(capacity)
    names, record = [f"padding[{at}]" for at in range(dtype.itemsize)], np.zeros(1, dtype)
    for block_name, block in BLOCKS.items():
        for name, _ in fields(block):
            array = record[block_name][name]
            start = array.ctypes.data - record.ctypes.data
            for index in np.ndindex(array.shape[1:]):
                at = start + sum(n * step for n, step in zip(index, array.strides[1:], strict=True))
                label = f"{name}{list(index)}" if index else name
                for byte in range(array.itemsize):
                    names[at + byte] = label if array.itemsize == 1 else f"{label}.byte{byte}"
    return tuple(names)
