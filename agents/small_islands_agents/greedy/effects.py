"""What tiles and tokens would add to greedy's prospects. Every argument is [N], one per move."""

import numpy as np

from small_islands_agents.greedy.worth import IslandValues
from small_islands_env import Observation
from small_islands_env.engine.actions import PAIRS
from small_islands_env.engine.constants import PORT, coordinates
from small_islands_env.engine.indexing import gather
from small_islands_env.typing import Array, Index

_EARLIER_EDGE = np.tri(4, k=-1, dtype=np.bool_)[..., None]


def placing(
    prospects: IslandValues, rows: Index, tile: Array, rotation: Array, cell: Array
) -> Array:
    seen = prospects.seen
    tiles = seen.lookup.tiles
    across = gather(seen.cell_edges, rows, cell).T.copy()  # [edges, N]
    letters = gather(tiles.shores, tile, rotation).T.copy()
    touched = seen.island_of[rows, across * (letters > 0)]
    # Most placings touch no island or the same ones, so each case is worked out once.
    case = rows * 128 + tile
    for island, letter in zip(touched, letters, strict=True):
        case = case * 512 + island + 256 * ((letter > 1) & (island > 0))
    _, first, alike = np.unique(case, return_index=True, return_inverse=True)
    gain = _joining(prospects, rows[first], tile[first], touched[:, first], letters[:, first])
    ports = tiles.ports[tile] * beside_ship(seen, rows, seen.cell_position[rows, cell])
    total: Array = gain[alike] + ports
    return total


def _joining(
    prospects: IslandValues, rows: Index, tile: Array, touched: Array, letters: Array
) -> Array:
    """`touched` and `letters` are [edges, N]: the island across, and the tile's region there."""
    tiles = prospects.seen.lookup.tiles
    same = (touched[:, None] == touched) & (touched > 0)
    bridged = (same & (letters[:, None] != letters)).any(axis=(0, 1))  # a and b join one island
    touched = touched * ~(same & _EARLIER_EDGE).any(axis=1)

    gain: Array = -prospects.now[rows, touched].sum(axis=0)
    for letter in (0, 1):
        at = (tiles.has_region[tile, letter] & ~(bridged & (letter == 1))).nonzero()[0]
        joined = touched[:, at] * ((letters[:, at] == letter + 1) | bridged[at])
        counts = tiles.counts[tile[at], letter] + tiles.counts[tile[at], 1] * bridged[at, None]
        counts = counts.T.astype(np.int32, order="C")
        for island in joined:
            some = island.nonzero()[0]
            counts[:, some] += prospects.counts(rows[at[some]], island[some])
        free = ~prospects.settled[rows[at], joined].any(axis=0)
        gain[at] += prospects.worth(rows[at], counts) * free
    return gain


def best_placing(prospects: IslandValues, rows: Index, tile: Array) -> Array:
    """The most that each tile would add anywhere, and no less than 0."""
    seen = prospects.seen
    fits = (seen.lookup.tiles.clash[tile][..., None] & seen.cells[rows, None]) == 0
    at, rotation, cell = np.unravel_index(np.flatnonzero(fits), fits.shape)
    best = np.zeros(len(rows))
    np.maximum.at(best, at, placing(prospects, rows[at], tile[at], rotation, cell))
    return best


def covering(prospects: IslandValues, rows: Index, pair: Array, island: Array) -> Array:
    counts, moves = prospects.counts(rows, island), np.arange(len(rows))
    counts[PAIRS[pair, 0], moves] -= 1
    counts[PAIRS[pair, 1], moves] += 1
    return _change(prospects, rows, island, counts)


def adding_port(prospects: IslandValues, rows: Index, region: Array) -> Array:
    seen = prospects.seen
    island = seen.island_of[rows, region]
    counts = prospects.counts(rows, island)
    counts[PORT] += 1
    position = seen.tile_position[rows, seen.region_tile[rows, region]]
    gain: Array = _change(prospects, rows, island, counts) + beside_ship(seen, rows, position)
    return gain


def ports_around(seen: Observation, rows: Index, cell: Array) -> Array:
    near = _adjacent(seen.cell_position[rows, cell, None], seen.tile_position[rows])
    ports: Array = (near * seen.tile_ports[rows]).sum(axis=1, dtype=np.intp)
    return ports


def beside_ship(seen: Observation, rows: Index, position: Array) -> Array:
    return _adjacent(seen.own_ship[rows, 0], position)


def _adjacent(position: Array, other: Array) -> Array:
    (x, y), (other_x, other_y) = coordinates(position), coordinates(other)
    near: Array = (abs(x - other_x) <= 1) & (abs(y - other_y) <= 1)
    return near


def _change(prospects: IslandValues, rows: Index, island: Array, counts: Array) -> Array:
    after = prospects.worth(rows, counts) * ~prospects.settled[rows, island]
    change: Array = after - prospects.now[rows, island]
    return change
