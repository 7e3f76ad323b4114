"""Islands: a column of counts, kept under the number of the oldest region."""

import numpy as np

from small_islands_env.engine.constants import SIZE, Array, Index
from small_islands_env.engine.state import State


def add_regions(state: State, games: Index, tile: Array) -> Array:
    """Make each region of a new tile an island. Returns the number before the first of them."""
    tiles = state.tables.tiles
    before = state.regions_laid[games]
    state.regions_laid[games] = before + tiles.regions[tile]
    rows, letter = tiles.has_region[tile].nonzero()
    games, tile, region = games[rows], tile[rows], before[rows] + letter + 1
    state.islands[games, :, region] = tiles.counts[tile, letter]
    state.island_tiles[games, region] = tiles.bit[tile]
    state.island_of[games, region] = region
    state.region_tile[games, region] = tile
    state.port_room[games, region] = tiles.port_room[tile]
    return before


def join(state: State, games: Index, region: Array, other_region: Array) -> None:
    """Two regions meet along an edge: the older island takes in the younger."""
    island_of = state.island_of[games]
    rows = np.arange(len(games))
    one, other = island_of[rows, region], island_of[rows, other_region]
    older, younger = np.minimum(one, other), np.maximum(one, other)
    younger[one == other] = 0  # one island already, so it takes in the empty column
    tiles = state.island_tiles[games, older] | state.island_tiles[games, younger]
    counts = state.islands[games, :, older] + state.islands[games, :, younger]
    counts[:, SIZE] = np.bitwise_count(tiles)
    state.islands[games, :, older], state.islands[games, :, younger] = counts, 0
    state.island_tiles[games, older], state.island_tiles[games, younger] = tiles, 0
    moved = (island_of == younger[:, None]) & (island_of > 0)
    state.island_of[games] = np.where(moved, older[:, None], island_of)
