"""The board, which has no grid: only a table of the empty cells next to its pieces."""

import numpy as np

from small_islands_env.engine import islands
from small_islands_env.engine.constants import (
    FITS_NOTHING,
    SEA,
    SHIP_CLASH,
    STEPS,
    Array,
    Bools,
    Index,
    some,
)
from small_islands_env.engine.state import State


def tile_fits(state: State, games: Index, tiles: Array) -> Bools:
    """[G, tiles, rotations, cells] Where each of the tiles [G, tiles] fits."""
    clash = state.tables.tiles.clash[tiles]
    fits: Bools = (clash[..., None] & state.cells[games][:, None, None]) == 0
    return fits


def ship_fits(state: State, games: Index) -> Bools:
    """[G, cells]"""
    fits: Bools = (state.cells[games] & SHIP_CLASH) == 0
    return fits


def lay_tile(state: State, games: Index, tile: Array, rotation: Array, cell: Array) -> None:
    tiles = state.tables.tiles
    letters = tiles.shores[tile, rotation]  # [G, edges]
    regions = letters + islands.add_regions(state, games, tile)[:, None]
    across = state.cell_edges[games, cell]
    meets_land = (letters > 0) & (across > 0)
    for edge in some(meets_land, 0).nonzero()[0]:
        rows = meets_land[:, edge].nonzero()[0]
        islands.join(state, games[rows], regions[rows, edge], across[rows, edge])
    shores = np.where(letters, regions, SEA)
    position = fill_cell(state, games, cell, shores, tiles.demands[tile, rotation])
    state.tile_position[games, tile] = position
    state.tile_rotation[games, tile] = rotation


def lay_ship(state: State, games: Index, cell: Array) -> Array:
    """Returns the ships' positions."""
    shores = np.full((len(games), 4), SEA, np.uint8)
    demands = state.tables.tiles.demands[0, :1].repeat(len(games), axis=0)
    return fill_cell(state, games, cell, shores, demands)


def fill_cell(state: State, games: Index, cell: Array, shores: Array, demands: Array) -> Array:
    """Take a cell out of the table, and tell its empty neighbours what now lies beside them."""
    position = state.cell_position[games, cell]
    rows, edge = (state.cell_edges[games, cell] == 0).nonzero()
    state.last_laid[games] = position
    state.cells[games, cell] = FITS_NOTHING
    state.cell_position[games, cell] = 0
    state.cell_edges[games, cell] = 0

    games, beside = games[rows], (position[rows] + STEPS[edge]).astype(np.uint16)
    slot = (state.cell_position[games] == beside[:, None]).argmax(axis=1)
    new = (state.cell_position[games, slot] != beside).nonzero()[0]
    slot[new] = open_cells(state, games[new], beside[new], cell[rows[new]])
    state.cells[games, slot] |= demands[rows, edge]
    state.cell_edges[games, slot, edge ^ 2] = shores[rows, edge]
    return position


def open_cells(state: State, games: Index, position: Array, freed: Array) -> Array:
    """Give slots to new cells, a game's first the freed one. `games` rises and may repeat."""
    rank = np.arange(len(games)) - games.searchsorted(games)
    used = state.cells_used[games] + rank
    slot = np.where(rank, used - 1, freed)
    np.maximum.at(state.cells_used, games, used.astype(np.uint8))
    state.cells[games, slot] = 0
    state.cell_position[games, slot] = position
    return slot
