"""What all environments take as options, and the checks on them."""

import operator
import warnings
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from small_islands_env import checks
from small_islands_env.batch import check_seed
from small_islands_env.engine.constants import Array, Bools
from small_islands_env.errors import InvalidInput
from small_islands_env.game import Game
from small_islands_env.rules import KEYS, Rules, check_rules
from small_islands_env.sampling import random_actions

ON_ILLEGAL = ("raise", "random")
_OPTIONS = ("reward", "backend", "on_illegal", "render_mode", "render_view")


class ResetNeeded(InvalidInput, gymnasium.error.ResetNeeded):
    """An environment was used while it has no game under way."""

    def __init__(self, message: str = "no game is under way: call reset() first") -> None:
        super().__init__(message)


class _NotYetSet(ResetNeeded, AttributeError):
    """Also an AttributeError, as libraries probe an environment with `hasattr`."""


class _SetByReset:
    """Stands in for an attribute until `reset` sets it, so that no step pays for an order check."""

    def __get__(self, env: object, kind: object = None) -> object:
        if env is None:
            return self
        raise _NotYetSet


SET_BY_RESET: Any = _SetByReset()


def rules_from(rules: Rules | None, keys: Mapping[str, Any], *also: str) -> Rules:
    """The rules, given whole or by their keys. `also` names the caller's further options."""
    for key in keys:
        if key not in KEYS:
            hint = checks.suggest(key, (*KEYS, *_OPTIONS, *also))
            raise InvalidInput(f"unknown option {checks.show(key)}; {hint}")
    if rules is None:
        return Rules(**keys)
    if keys:
        raise InvalidInput(f"{next(iter(keys))}: give either `rules` or its keys, not both")
    return check_rules(rules)


class Dealer:
    """The games of one environment: after a seed, those of a `Batch` with that seed, in order."""

    def __init__(self, rules: Rules, **game_options: Any) -> None:
        Game(rules, **game_options)  # refuses a wrong option now, and not at the first reset
        self._rules, self._game_options = rules, game_options
        self._seed, self._dealt = check_seed(None), 0

    def deal(self, seed: int | None, options: Mapping[str, Any] | None) -> Game:
        seed, index = (self._seed, self._dealt) if seed is None else (check_seed(seed), 0)
        deal = None if options is None else checks.table(options, "options").get("deal")
        game = Game(self._rules, seed, index=index, deal=deal, **self._game_options)
        self._seed, self._dealt = seed, index + 1
        return game


class Referee:
    """Applies `on_illegal`: with "random", a legal action stands in for each masked one."""

    def __init__(self, on_illegal: str) -> None:
        self.lenient = checks.one_of(on_illegal, "on_illegal", ON_ILLEGAL) == "random"
        self.replaced = 0

    def excuses(self, action: Any, mask: Bools) -> bool:
        """Only a masked action can be excused; one outside the action space is always refused."""
        try:
            number = operator.index(action)
        except TypeError:
            return False
        return self.lenient and not isinstance(action, bool) and 0 <= number < len(mask)

    def replace(self, masks: Bools, rng: np.random.Generator) -> Array:
        """[B] A legal action for each mask [B, A]."""
        if not self.replaced:
            warnings.warn(
                "a masked action was replaced by a random legal one. Give the action mask to your "
                "policy, or pass on_illegal='raise'. `illegal_actions` counts them from here on.",
                stacklevel=3,
            )
        self.replaced += len(masks)
        return random_actions(masks, rng)
