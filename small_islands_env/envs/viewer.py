"""A view at work in an environment of one game."""

import copy
from typing import Any

import numpy as np
from gymnasium import spaces

from small_islands_env import views
from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import IllegalMove
from small_islands_env.game.game import Game
from small_islands_env.rules import Rules
from small_islands_env.typing import Bools, Bytes
from small_islands_env.views.raw import Raw

ViewOption = str | views.View | type[views.View]


class Viewer:
    def __init__(self, view: ViewOption, rules: Rules) -> None:
        self.view = views.make(view, rules)
        self._raw = type(self.view) is Raw  # the default pays for no detour
        self._last: tuple[bytes, views.Encoded] | None = None  # so that a step need not encode

    def show(self, observation: Bytes, mask: Bools) -> tuple[Any, Bools]:
        """One position's observation and mask, in the view's terms."""
        if self._raw:
            return observation, mask
        encoded = self._encode(observation, mask)
        return encoded.row(0), encoded.masks[0].copy()

    def mask(self, game: Game, seat: int) -> Bools:
        return game.mask(seat) if self._raw else self.show(game.observe(seat), game.mask(seat))[1]

    def action(self, game: Game, choice: Any) -> Any:
        """What the choice of the seat to move plays."""
        if self._raw:
            return choice
        number = np.asarray([choice if hasattr(choice, "__index__") else None])
        if number.shape != (1,) or number.dtype.kind not in "iu":
            raise IllegalMove(f"an action is a whole number, not {checks.show(choice)}")
        return self._encode(game.observe(), game.mask()).decode(number)[0]

    def _encode(self, observation: Bytes, mask: Bools) -> views.Encoded:
        position = observation.tobytes() + mask.tobytes()
        if self._last is not None and self._last[0] == position:
            return self._last[1]
        encoded = self.view.encode(observation[None], mask[None])
        if mask.any():
            self._last = position, encoded
        return encoded


def own_spaces(view: views.View) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    """Copies of the spaces of observations and actions, as each space has a generator."""
    return copy.deepcopy(view.observation_space), copy.deepcopy(view.action_space)


def with_mask(view: views.View) -> spaces.Space[Any]:
    """The space of PettingZoo's observations."""
    mask = spaces.Box(0, 1, (int(view.action_space.n),), np.int8)
    return spaces.Dict({"observation": own_spaces(view)[0], "action_mask": mask})
