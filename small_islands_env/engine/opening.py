"""The position that every game begins in."""

from functools import lru_cache

import numpy as np

from small_islands_env.components.model import DIFFICULTIES, TOKENS
from small_islands_env.engine import board, chance, legal
from small_islands_env.engine.constants import (
    AUTOMATON,
    FITS_NOTHING,
    ORIGIN,
    SHIPS,
    STARTING_TILES,
)
from small_islands_env.engine.state import State
from small_islands_env.rules import Rules
from small_islands_env.typing import Array, Index


def start(state: State, games: Index, seed: int, index: Array, resets: Array) -> None:
    """Put these games at their first move, with the deals of that seed, index and count."""
    first = opening(state.rules)
    state.rows[games], state.legal[games] = first.rows, first.legal
    state.index[games], state.resets[games] = index, resets
    chance.deal(state, games, seed)


@lru_cache(maxsize=64)
def opening(rules: Rules) -> State:
    """One game without a deal: the first starting tile lies, and seat 0 holds the others."""
    state, components = State.blank(rules, 1), rules.component_set
    state.players[:], state.house_spots[:] = rules.players, rules.house_spots
    state.advanced[:] = rules.mode == "advanced"
    state.clock[:] = 1
    state.pile_size[:] = len(components.tiles)
    state.grey_ships[:] = SHIPS - rules.players
    state.tokens[:, : rules.players] = [token in components.bonus_tokens for token in TOKENS]
    state.tile_ports[:, : len(state.lookup.tiles.ports)] = state.lookup.tiles.ports
    if rules.solo:
        state.score[:, AUTOMATON] = components.solo[DIFFICULTIES.index(rules.difficulty)]

    state.cells[:] = FITS_NOTHING
    state.cell_position[:, 0], state.cells_used[:] = ORIGIN, 1
    zero = np.zeros(1, np.intp)
    board.lay_tile(state, state.games, tile=zero + 1, rotation=zero, cell=zero)
    state.hand[:, 0] = state.open_hand[:, 0] = range(2, STARTING_TILES + 1)
    legal.allow_placing(state, state.games)
    return state
