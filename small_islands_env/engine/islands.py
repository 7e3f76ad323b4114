"""Islands: a column of counts, kept under the number of the oldest region."""

import numpy as np

from small_islands_env.engine.constants import SIZE, some
from small_islands_env.engine.indexing import where_true
from small_islands_env.engine.state import State
from small_islands_env.typing import Array, Index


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
