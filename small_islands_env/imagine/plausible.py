"""Checks on observations that are to be turned back into games."""

import numpy as np

from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.engine.constants import HIDDEN_TILE
from small_islands_env.engine.reveal import in_turns, shown_early
from small_islands_env.observation import Observation, check_bounds
from small_islands_env.typing import Bools


def check(seen: Observation) -> None:
    """Refuse what is plainly no observation under these rules. It cannot catch every forgery."""
    rules = seen.rules
    _check_option(seen, "players", seen.players == rules.players)
    _check_option(seen, "mode", seen.advanced == (rules.mode == "advanced"))
    _check_option(seen, "house_spots", seen.house_spots == rules.house_spots)
    check_bounds(seen.lookup, seen.records)
    _check_numbers(seen)
    shown = seen.revealed[np.arange(len(seen)), :, seen.round, 0] > 0
    shown &= in_turns(seen.phase)[:, None]
    plain, privileged = ((shown == shown_early(seen, p)).all(axis=1) for p in (False, True))
    _check_option(
        seen, "reveal" if rules.reveal and not rules.face_up else "face_up", plain | privileged
    )


def _check_option(seen: Observation, option: str, agrees: Bools) -> None:
    if not agrees.all():
        raise InvalidInput(
            f"observations: row {agrees.argmin()} is not from a game "
            f"with {option} = {getattr(seen.rules, option)!r}"
        )


def _check_numbers(seen: Observation) -> None:
    """The layout has room for more seats, tiles, cards and tokens than these rules may have."""
    rules, lookup = seen.rules, seen.lookup
    counts = {
        ("observer",): rules.players,
        ("seat", "starter", "lander"): rules.seats,
        ("round",): rules.numbers.rounds,
        ("navigation",): rules.numbers.navigation + 1,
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
