"""Islands: a column of counts, kept under the number of the oldest region."""

import numpy as np

from small_islands_env.engine.constants import SIZE, Array, Index, some
from small_islands_env.engine.indexing import where_true
from small_islands_env.engine.state import State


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
    tiles = state.tables.tiles
    before = state.regions_laid[games]
    state.regions_laid[games] = before + tiles.regions[tile]
    rows, letter = where_true(tiles.has_region.take(tile, axis=0))
    games, tile, region = games[rows], tile[rows], before[rows] + letter + 1
    extended = extended[rows] * (letter == 0)
    island = np.where(extended, extended, region)
    counts = tiles.counts.reshape(-1, 8).T.take(2 * tile + letter, axis=1)
    grow(state, games, island, counts, tiles.bit[tile])
    state.island_of[games, region] = island
    state.region_tile[games, region] = tile
    state.port_room[games, region] = tiles.port_room[tile]
    return before


def join(state: State, games: Index, region: Array, other_region: Array) -> None:
    """Two regions meet along an edge: the older island takes in the younger."""
    one, other = state.island_of[games, region], state.island_of[games, other_region]
    older, younger = np.minimum(one, other), np.maximum(one, other)
    younger *= one != other  # if they are one island already, it takes in the empty column
    counts, tiles = state.island_counts[games, younger], state.island_tiles[games, younger]
    grow(state, games, older, counts, tiles)
    state.island_counts[games, younger] = state.island_tiles[games, younger] = 0
    island_of = state.island_of[games]
    moved = (island_of == younger[:, None]) & (island_of > 0)
    state.island_of[games] = np.where(moved, older[:, None], island_of)


def grow(state: State, games: Index, island: Array, counts: Array, tiles: Array) -> None:
    """Add counts [8, G] and a set of tiles to an island."""
    tiles = state.island_tiles[games, island] | tiles
    counts = state.island_counts[games, island] + counts
    counts[SIZE] = np.bitwise_count(tiles)
    state.island_counts[games, island], state.island_tiles[games, island] = counts, tiles
