"""Checks on observations that are to be turned back into games."""

import numpy as np

from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.engine.constants import HIDDEN_TILE
from small_islands_env.engine.reveal import in_turns, sees_cards
from small_islands_env.observation import Observation, check_bounds


def check(seen: Observation) -> None:
    """Refuse what is plainly no observation under these rules. It cannot catch every forgery."""
    rules = seen.rules
    shown = (seen.revealed[:, 1, :, 0] > 0).sum(axis=1) > seen.round
    options = {
        "players": seen.players == rules.players,
        "mode": seen.advanced == (rules.mode == "advanced"),
        "house_spots": seen.house_spots == rules.house_spots,
        "reveal": (shown & in_turns(seen.phase)) == sees_cards(seen),
    }
    for option, agrees in options.items():
        if not agrees.all():
            raise InvalidInput(
                f"observations: row {agrees.argmin()} is not from a game "
                f"with {option} = {getattr(rules, option)!r}"
            )
    check_bounds(seen.lookup.capacity, seen.records)
    _check_numbers(seen)


def _check_numbers(seen: Observation) -> None:
    """The layout has room for more seats, tiles, cards and tokens than these rules may have."""
    rules, lookup = seen.rules, seen.lookup
    counts = {
        ("observer",): rules.players,
        ("seat", "starter", "lander"): rules.seats,
        ("market", "hand", "region_tile"): len(lookup.tiles.names),
        ("cards", "played", "kept", "last_cards", "revealed"): len(lookup.cards.names),
        ("discoveries_won", "discovery_looks"): len(lookup.discovery_values) + 1,
    }
    for names, count in counts.items():
        for name in names:
            if getattr(seen, name).max() >= count:
                raise InvalidInput(f"observations: their `{name}` does not match these rules")
    if np.any((seen.open_hand >= len(lookup.tiles.names)) & (seen.open_hand != HIDDEN_TILE)):
        raise InvalidInput("observations: their `open_hand` does not match these rules")
