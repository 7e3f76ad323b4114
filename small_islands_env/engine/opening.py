"""The position that every game begins in."""

from functools import lru_cache

import numpy as np

from small_islands_env.components.model import DIFFICULTIES, TOKENS
from small_islands_env.engine import board, chance, flow, legal
from small_islands_env.engine.constants import AUTOMATON, FITS_NOTHING, position_of
from small_islands_env.engine.state import State
from small_islands_env.rules import Rules
from small_islands_env.typing import Array, Index


def start(state: State, games: Index, seed: int, index: Array, resets: Array) -> None:
    """Put these games at their first move, with the deals of that seed, index and count."""
    first = opening(state.rules)
    state.rows[games], state.legal[games] = first.rows, first.legal
    state.index[games], state.resets[games] = index, resets
    chance.deal(state, games, seed)
    begin(state, games)


def restart(state: State) -> None:
    """Start games that have had no move once more, after other deals were written into them."""
    first, hidden = opening(state.rules), state.records["hidden"].copy()
    state.rows[:], state.legal[:] = first.rows, first.legal
    state.records["hidden"] = hidden
    begin(state, state.games)


def begin(state: State, games: Index) -> None:
    """A fixed board has no setup moves, so tiles and cards are drawn as soon as there is a deal."""
    if state.rules.board.tiles:
        flow.begin_first_round(state, games)
        flow.carry_on(state)


@lru_cache(maxsize=64)
def opening(rules: Rules) -> State:
    """One game without a deal: fixed tiles lie, or the first does and seat 0 holds the rest."""
    state, components = State.blank(rules, 1), rules.component_set
    state.players[:], state.house_spots[:] = rules.players, rules.house_spots
    state.advanced[:] = rules.mode == "advanced"
    state.clock[:] = 1
    state.pile_size[:] = len(components.tiles)
    state.grey_ships[:] = rules.grey_ships
    state.tokens[:, : rules.players] = [token in components.bonus_tokens for token in TOKENS]
    state.tile_ports[:, : len(state.lookup.tiles.ports)] = state.lookup.tiles.ports
    if rules.solo:
        state.score[:, AUTOMATON] = components.solo[DIFFICULTIES.index(rules.difficulty)]

    state.cells[:] = FITS_NOTHING
    starting = [state.lookup.tiles.names.index(tile.name) for tile in components.starting_tiles]
    for tile, (x, y, rotation) in zip(starting, rules.board.tiles or [(0, 0, 0)], strict=False):
        cell = _slot_of(state, position_of(x, y))
        board.lay_tile(state, state.games, *np.array([[tile], [rotation], [cell]]))
    if not rules.board.tiles:
        state.hand[:, 0] = state.open_hand[:, 0] = starting[1:]
        legal.allow_placing(state, state.games)
    return state


def _slot_of(state: State, position: int) -> int:
    """A cell that touches no tile is not in the list, and gets a slot now."""
    positions = state.cell_position[0]
    if position not in positions:
        positions[state.cells_used[0]] = position
        state.cells_used[0] += 1
    return int((positions == position).argmax())
