"""The islands as they were earlier in a round, rebuilt from an observation.

Time is counted in moments: three to a turn, for taking, placing and the bonus step.
"""

import numpy as np

from small_islands_env import Observation
from small_islands_env.engine.constants import HOUSES, PORT, SIZE, STEPS, TURN
from small_islands_env.typing import Array, Bools, Index

TAKING, PLACING, SPENDING = range(3)
PER_TURN = 3
_NEVER = 2**15


def moment(clock: Array, part: Array | int) -> Index:
    return PER_TURN * clock.astype(np.intp) + part


def now(seen: Observation) -> Index:
    """[B] The moment of the move to come, during a round's turns."""
    return moment(seen.clock, (seen.phase.astype(np.intp) - TURN).clip(TAKING, SPENDING))


class History:
    def __init__(self, seen: Observation) -> None:
        games = np.arange(len(seen))[:, None]
        self._seen = seen
        self._tile = tile = seen.region_tile[:, : seen.regions_laid.max(initial=0) + 1]
        self._letter = (tile == np.roll(tile, 1, axis=1)) & (tile > 0)  # [B, regions] True for b
        laid = moment(seen.played_at.max(axis=1)[games, tile], PLACING)
        self._laid = np.where(tile > 0, laid, _NEVER)
        self._island_of = _joinings(self._neighbours())

    def board(self, games: Index, moments: Index) -> tuple[Array, Bools]:
        """Just before these moments [N]: counts [8, N, islands], and houses [N, 4, islands]."""
        seen = self._seen
        island_of = self._island_of[games, (self._laid[games] < moments[:, None]).sum(axis=1)]
        row, region = island_of.nonzero()
        island, game = island_of[row, region], games[row]
        letter = self._letter[game, region]
        parts = seen.lookup.tiles.counts[self._tile[game, region], letter.astype(np.intp)]
        parts[:, SIZE] -= letter & (island_of[row, region - 1] == island)  # a tile counts once
        places = row * island_of.shape[1] + island
        sums = [np.bincount(places, part, island_of.size) for part in parts.T]
        counts = np.array(sums, np.int32).reshape(8, *island_of.shape)

        used = seen.token_used_at[games]
        row, *token = ((used > 0) & (moment(used, SPENDING) < moments[:, None, None])).nonzero()
        island = island_of[row, seen.token_region[games[row], *token]]
        old, new = seen.token_symbols[games[row], *token].T
        np.add.at(counts, (new, row, island), 1)
        np.add.at(counts, (old, row, island), -1 * (old != PORT))

        region = seen.house_region[games] * (seen.house_round < seen.round[:, None, None])[games]
        settled = np.zeros((*region.shape[:2], island_of.shape[1]), np.bool_)
        row, seat, house = region.nonzero()
        island = island_of[row, region[row, seat, house]]
        np.add.at(counts[HOUSES], (row, island), 1)
        settled[row, seat, island] = True
        return counts, settled

    def _neighbours(self) -> Index:
        """[B, regions, edges] The older region across each edge; else the region itself."""
        seen, tile = self._seen, self._tile
        games = np.arange(len(seen))[:, None]
        shores = seen.lookup.tiles.shores[tile, seen.tile_rotation[games, tile]]
        game, region, edge = (shores == self._letter[..., None] + 1).nonzero()
        cell = game * 2**16 + seen.tile_position[game, tile[game, region]]
        own, facing = 4 * cell + edge, 4 * (cell + STEPS[edge]) + (edge ^ 2)
        _, found, wanted = np.intersect1d(own, facing, assume_unique=True, return_indices=True)
        across = np.tile(np.arange(tile.shape[1])[:, None], (len(tile), 1, 4))
        across[game[wanted], region[wanted], edge[wanted]] = np.minimum(
            region[found], region[wanted]
        )
        return across


def _joinings(neighbours: Index) -> Array:
    """[B, regions laid, regions] Each region's island, after each region in turn was laid."""
    size, regions, _ = neighbours.shape
    games, after = np.arange(size)[:, None], np.zeros((size, regions, regions), np.uint8)
    for region in range(1, regions):
        island_of = after[:, region]
        island_of[:], island_of[:, region] = after[:, region - 1], region
        met = island_of[games, neighbours[:, region]]
        joined = (island_of[:, None] == met[..., None]).any(axis=1)
        joined[:, region] = True
        np.copyto(island_of, met.min(axis=1, keepdims=True), where=joined)
    return after
