"""What an environment does with a masked action."""

import operator
import warnings
from contextlib import suppress
from typing import Any

import numpy as np

from small_islands_env._plumbing import checks
from small_islands_env.game.game import Game
from small_islands_env.game.sampling import random_actions
from small_islands_env.typing import Array, Bools

ON_ILLEGAL = ("raise", "random")


class Referee:
    """Applies `on_illegal`: with "random", a legal action stands in for each masked one."""

    def __init__(self, on_illegal: str) -> None:
        self.lenient = checks.one_of(on_illegal, "on_illegal", ON_ILLEGAL) == "random"
        self.replaced = 0

    def step(self, game: Game, action: Any, rng: np.random.Generator) -> bool:
        """Returns whether the action was replaced. One outside the action space never is."""
        excused = False
        if self.lenient and not isinstance(action, bool):
            with suppress(TypeError):  # the game says what is wrong with anything but a number
                mask = game.mask()
                excused = 0 <= operator.index(action) < len(mask) and not mask[int(action)]
        game.step(self.replace(game.mask()[None], rng)[0] if excused else action)
        return excused

    def replace(self, masks: Bools, rng: np.random.Generator) -> Array:
        """[B] A legal action for each mask [B, A]."""
        if not self.replaced:
            warnings.warn(
                "a masked action was replaced by a random legal one. Give the action mask to your "
                "policy, or pass on_illegal='raise'. `illegal_actions` counts them from here on.",
                stacklevel=4,
            )
        self.replaced += len(masks)
        return random_actions(masks, rng)
