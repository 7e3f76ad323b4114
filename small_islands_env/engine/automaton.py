"""The solo automaton's choices."""

import numpy as np

from small_islands_env.engine import board, legal, scoring, supply
from small_islands_env.engine.constants import SIZE, coordinates, some
from small_islands_env.engine.state import State
from small_islands_env.typing import Array, Bools, Index


def decides_to_land(state: State, games: Index) -> Bools:
    """It lands if it can, once the market is empty or its expedition has lasted long enough."""
    at_sea, waited = state.navigation[games] == 0, state.automaton_waited[games]
    can_land = at_sea & (state.grey_ships[games] > 0) & board.ship_fits(state, games).any(axis=1)
    due = (waited >= state.expeditions[games, state.round[games]]) | (state.market[games, 0] == 0)
    state.automaton_waited[games] = waited + at_sea
    sails_on = can_land & ~due  # which tells the player something about the expedition
    state.least_expedition[games[sails_on]] = waited[sails_on] + 1
    lands: Bools = can_land & due
    return lands


def explore(state: State, games: Index) -> None:
    """It takes the market's oldest tile and places it, or discards it if it fits nowhere."""
    seat = state.seat[games]
    tile = supply.take_from_market(state, games, seat, np.zeros(len(games), np.intp))
    state.played_at[games, seat, tile] = state.clock[games]
    fits = board.tile_fits(state, games, tile[:, None])[:, 0]  # [G, rotations, cells]
    cell = nearest(state, games, some(fits))
    rotations = fits[np.arange(len(games)), :, cell]
    rows = some(rotations).nonzero()[0]
    board.lay_tile(state, games[rows], tile[rows], rotations[rows].argmax(axis=1), cell[rows])


def nearest(state: State, games: Index, fits: Bools) -> Array:
    """The fitting cell nearest to the piece laid last; ties go to the lowest x, then y."""
    position = state.cell_position[games]
    x, y = coordinates(position)
    last_x, last_y = coordinates(state.last_laid[games, None])
    distance = (abs(x - last_x) + abs(y - last_y)).astype(np.int32)
    cell: Array = np.where(fits, distance << 16 | position, np.iinfo(np.int32).max).argmin(axis=1)
    return cell


def build_houses(state: State, games: Index) -> None:
    """It builds while it can, on the largest island; ties go to the oldest."""
    while games.size:
        sizes = legal.may_build(state, games) * state.islands[games, SIZE]
        rows = sizes.any(axis=1).nonzero()[0]
        games = games[rows]
        scoring.build(state, games, sizes[rows].argmax(axis=1), 1)
