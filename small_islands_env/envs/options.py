"""From an environment's options to its rules and its games."""

from collections.abc import Mapping
from typing import Any

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.game.deals import Deal
from small_islands_env.game.game import Game
from small_islands_env.rules import KEYS, Rules

_OPTIONS = ("view", "reward", "backend", "on_illegal", "render_mode", "render_view")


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
    return checks.instance(rules, "rules", Rules)


class Dealer:
    """The games of one environment: after a seed, those of a `Batch` with that seed, in order."""

    def __init__(self, rules: Rules, **game_options: Any) -> None:
        Game(rules, **game_options)  # refuses a wrong option now, and not at the first reset
        self._rules, self._game_options = rules, game_options
        self._seed, self._dealt = checks.seed(None), 0

    def asked_deal(self, options: Mapping[str, Any] | None) -> Deal | None:
        """The deal in a reset's options, checked before the reset changes anything."""
        deal = None if options is None else checks.mapping(options, "options").get("deal")
        if deal is not None:
            Game(self._rules, deal=deal)
        return deal

    def deal(self, seed: int | None, deal: Deal | None) -> Game:
        if seed is not None:
            self._seed, self._dealt = seed, 0
        game = Game(self._rules, self._seed, index=self._dealt, deal=deal, **self._game_options)
        self._dealt += 1
        return game
