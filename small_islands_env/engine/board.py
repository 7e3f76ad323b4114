"""The board and its islands.

The board has no grid, only a list of the empty cells next to its pieces. An island is a column of
counts, kept under the number of its oldest region.
"""

import numpy as np

from small_islands_env.engine.constants import FITS_NOTHING, SEA, SHIP_CLASH, SIZE, STEPS, some
from small_islands_env.engine.indexing import gather, where_true
from small_islands_env.engine.state import State
from small_islands_env.typing import Array, Bools, Index


def tile_fits(state: State, games: Index, tiles: Array) -> Bools:
    """[G, tiles, rotations, cells] Where each of the tiles [G, tiles] fits."""
    clashes = state.lookup.clash_by_cell.take(tiles, axis=0)
    clashes &= gather(state.cells, games)[:, None, None].repeat(4, axis=2)  # for long inner loops
    fits: Bools = np.equal(clashes, 0, out=clashes.view(np.bool_))
    return fits


def ship_fits(state: State, games: Index) -> Bools:
    """[G, cells]"""
    fits: Bools = (gather(state.cells, games) & SHIP_CLASH) == 0
    return fits


def lay_tile(state: State, games: Index, tile: Array, rotation: Array, cell: Array) -> None:
    tiles, face = state.lookup.tiles, 4 * tile.astype(np.intp) + rotation
    letters = tiles.shores.reshape(-1, 4).take(face, axis=0)  # [G, edges]
    across = gather(state.cell_edges, games, cell)
    regions = add_tile(state, games, tile, letters.T.copy(), across.T.copy())
    shores = np.where(letters, regions.T, SEA)
    demands = tiles.demands.reshape(-1, 4).take(face, axis=0)
    state.tile_position[games, tile] = fill_cell(state, games, cell, shores, demands)
    state.tile_rotation[games, tile] = rotation


def lay_ship(state: State, games: Index, cell: Array) -> Array:
    """Returns the ships' positions."""
    shores = np.full((len(games), 4), SEA, np.uint8)
    demands = state.lookup.tiles.demands[0, :1].repeat(len(games), axis=0)
    return fill_cell(state, games, cell, shores, demands)


def fill_cell(state: State, games: Index, cell: Array, shores: Array, demands: Array) -> Array:
    """Take a cell out of the list, and tell its empty neighbours what now lies beside them."""
    position = state.cell_position[games, cell]
    empty = gather(state.cell_edges, games, cell) == 0
    if state.rules.board.cells is not None:
        empty &= state.lookup.usable[position[:, None] + STEPS]
    rows, edge = where_true(empty)
    state.last_laid[games] = position
    state.cells[games, cell] = FITS_NOTHING
    state.cell_position[games, cell] = 0
    state.cell_edges.view(np.uint32)[games, cell, 0] = 0  # all four edges

    known = state.cell_position[games, : state.cells_used[games].max(initial=1)].take(rows, axis=0)
    games, beside = games[rows], (position[rows] + STEPS[edge]).astype(np.uint16)
    slot = (known == beside[:, None]).argmax(axis=1)
    new = (state.cell_position[games, slot] != beside).nonzero()[0]
    slot[new] = open_cells(state, games[new], beside[new], cell[rows[new]])
    sides = 4 * rows + edge
    state.cells[games, slot] |= demands.take(sides)
    state.cell_edges[games, slot, edge ^ 2] = shores.take(sides)
    return position


def open_cells(state: State, games: Index, position: Array, freed: Array) -> Array:
    """Give slots to new cells, a game's first the freed one. `games` rises and may repeat."""
    rank = np.arange(len(games)) - games.searchsorted(games)
    used = state.cells_used[games] + rank
    slot = np.where(rank, used - 1, freed)
    state.cells_used[games] = used  # of a game's several, the last stays
    state.cells[games, slot] = 0
    state.cell_position[games, slot] = position
    return slot


def add_tile(state: State, games: Index, tile: Array, letters: Array, across: Array) -> Array:
    """Number a new tile's regions, and join them to the land across their edges.

    `letters` and `across` are [edges, G], and so is the result: the region on each edge with land.
    """
    met = across * (letters > 0)
    extended = state.island_of[games, (met * (letters == 1)).max(axis=0)]
    regions: Array = letters + add_regions(state, games, tile, extended)
    waiting = (met > 0) & ((letters > 1) | (state.island_of[games, met] != extended))
    while (rows := some(waiting, 0).nonzero()[0]).size:  # the rarer joins, a game's one by one
        edge = waiting[:, rows].argmax(axis=0)
        waiting[edge, rows] = False
        join(state, games[rows], regions[edge, rows], met[edge, rows])
    return regions


def add_regions(state: State, games: Index, tile: Array, extended: Array) -> Array:
    """The first region extends that island, if it is not 0; any other becomes an island.

    Returns the number before the first of them.
    """
    tiles = state.lookup.tiles
    before = state.regions_laid[games]
    state.regions_laid[games] = before + tiles.regions[tile]
    rows, letter = where_true(tiles.has_region.take(tile, axis=0))
    games, tile, region = games[rows], tile[rows], before[rows] + letter + 1
    extended = extended[rows] * (letter == 0)
    island = np.where(extended, extended, region)
    counts = tiles.counts.reshape(-1, 8).T.take(2 * tile + letter, axis=1)
    state.island_counts.add(games, island, counts)
    state.island_of[games, region] = island
    state.region_tile[games, region] = tile
    state.port_room[games, region] = tiles.port_room[tile]
    return before


def join(state: State, games: Index, region: Array, other_region: Array) -> None:
    """Two regions meet along an edge: the older island takes in the younger."""
    one, other = state.island_of[games, region], state.island_of[games, other_region]
    older, younger = np.minimum(one, other), np.maximum(one, other)
    younger *= one != other  # if they are one island already, it takes in the empty column
    before, tiles = state.island_of[games], state.region_tile[games]
    after = np.where((before == younger[:, None]) & (before > 0), older[:, None], before)
    # A tile with a region on each of the two counts once.
    united = (before[:, 1:] != before[:, :-1]) & (after[:, 1:] == after[:, :-1])
    counts = state.island_counts[games, younger]
    counts[SIZE] -= (united & (tiles[:, 1:] == tiles[:, :-1])).sum(axis=1, dtype=counts.dtype)
    state.island_counts.add(games, older, counts)
    state.island_counts[games, younger] = 0
    state.island_of[games] = after
