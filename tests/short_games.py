"""Variants that keep the tests of environments, views and pictures quick."""

from functools import cache

import small_islands_env as si
from support import DATA, standard_content, variant_rules

TWO_ISLANDS = si.Rules(components=DATA / "cases" / "two-islands.toml")


@cache
def short(players=2, mode="normal", **numbers):
    """The standard tiles and cards, in two quick rounds."""
    numbers = {"rounds": 2, "navigation": 2} | numbers
    return si.Rules(players, mode, standard_content() | {"format": 2, "rules": numbers})


@cache
def variants():
    """A few of the reference variants, which among them have every value of every table."""
    chosen, met = [], set()
    for rules in variant_rules():
        numbers, board = rules.numbers, rules.board
        traits = {(key, getattr(numbers, key)) for key in ("rounds", "hand", "market", "cards")}
        traits |= {(bool(board.tiles), board.cells is None), (rules.mode, numbers.cards)}
        traits |= {("navigation", numbers.navigation > 6, numbers.navigation == 0), rules.players}
        compiled = si.layout(rules).action_size == si.layout(TWO_ISLANDS).action_size  # already
        if compiled and not traits <= met:
            chosen.append(rules)
            met |= traits
    return chosen
