"""What everyone saw happen, rebuilt from an observation.

Time is counted in moments: three to a turn, for taking or landing, placing, and the token.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from small_islands_env.engine.constants import GREY_SHIP, HOUSES, PORT, STEPS, TURN
from small_islands_env.model.board import IslandState
from small_islands_env.model.moves import Kind
from small_islands_env.observation import Observation
from small_islands_env.typing import Array, Bools, Index

TAKING, PLACING, SPENDING = range(3)


def moment(clock: Array, part: Array | int) -> Index:
    """The moment of a part (0 to 2) of the turn with that `clock`."""
    return 3 * clock.astype(np.intp) + part


def now(seen: Observation) -> Index:
    """[B] The moment of the move to come, during a round's turns."""
    return moment(seen.clock, (seen.phase.astype(np.intp) - TURN).clip(TAKING, SPENDING))


@dataclass(frozen=True, eq=False)
class PastMoves:
    """E moves, row by row and in the order of play. A column is 0 for kinds without it."""

    row: Index
    seat: Index  # clockwise from the observer
    moment: Index
    kind: Index
    tile: Index  # take, place, discard
    token: Index  # cover, port; the observation's `token_symbols` has what it covered and shows
    region: Index  # cover, port, house


class History:
    """The moves of each observation's round, and its islands at any moment of the game."""

    def __init__(self, seen: Observation) -> None:
        self._seen = seen

    @cached_property
    def moves(self) -> PastMoves:
        """All but the secret choices of cards. A turn that left a token unspent ends in a pass."""
        seen, rows = self._seen, np.arange(len(self._seen))
        began, clock = seen.round_began[rows, seen.round, None, None], seen.clock[:, None, None]
        taken, used = seen.taken_at, seen.token_used_at
        ship = seen.landed[rows, :, seen.round, None]
        landed = np.where(ship == GREY_SHIP, Kind.GREY, Kind.SHIP)
        passes = seen.tokens.any(axis=2, keepdims=True) | (taken < used.max(axis=2, keepdims=True))
        passes = passes & (taken[:, :, None] != used[..., None]).all(axis=2)
        passes &= moment(taken, SPENDING) < now(seen)[:, None, None]
        built = (seen.house_region > 0) & (seen.house_round == seen.round[:, None, None])
        placed = np.where(seen.tile_position[:, None], Kind.PLACE, Kind.DISCARD)
        spent = np.where(seen.token_symbols[..., 0] == PORT, Kind.PORT, Kind.COVER)
        tiles, found = np.arange(taken.shape[2]), []
        steps: list[tuple[Any, ...]] = [  # clocks [B, 4, n], part, kind, tile, token, region
            (taken, TAKING, Kind.TAKE, tiles, 0, 0),
            (seen.played_at, PLACING, placed, tiles, 0, 0),
            (used, SPENDING, spent, 0, np.arange(4), seen.token_region),
            (taken * passes, SPENDING, Kind.PASS, 0, 0, 0),
            (clock * (ship > 0), TAKING, landed, 0, 0, 0),
            (clock * built, PLACING, Kind.HOUSE, 0, 0, seen.house_region),
        ]
        for clocks, part, *columns in steps:
            at = (clocks > began).nonzero()
            values = [np.broadcast_to(column, clocks.shape)[at] for column in columns]
            found.append(np.array([*at[:2], moment(clocks[at], part), *values], np.intp))
        row, seat, when, *_ = table = np.concatenate(found, axis=1)
        return PastMoves(*table[:, np.lexsort(((seat - seen.lander[row]) % 4, when, row))])

    def island_of(self, rows: Index, moments: Index) -> Array:
        """[N, regions] Each region's island just before these moments [N]; 0 if not yet laid."""
        island_of: Array = self._replay[0][rows, self._regions_laid(rows, moments)]
        return island_of

    def islands(self, rows: Index, moments: Index) -> tuple[Array, Bools]:
        """Just before these moments [N]: counts [8, N, islands], and houses [N, 4, islands]."""
        seen, island_of = self._seen, self.island_of(rows, moments)
        printed = self._replay[1][rows, self._regions_laid(rows, moments)]
        counts = printed.transpose(1, 0, 2).astype(np.int32, order="C")

        used = seen.token_used_at[rows]
        at, *token = ((used > 0) & (moment(used, SPENDING) < moments[:, None, None])).nonzero()
        island = island_of[at, seen.token_region[rows[at], *token]]
        old, new = seen.token_symbols[rows[at], *token].T
        np.add.at(counts, (new, at, island), 1)
        np.add.at(counts, (old, at, island), -1 * (old != PORT))

        ended = np.roll(seen.round_began, -1, axis=1)  # [B, rounds]
        ended[np.arange(len(seen)), seen.round] = seen.clock
        built = moment(ended[rows[:, None, None], seen.house_round[rows]], PLACING)
        standing = (seen.house_region[rows] > 0) & (built < moments[:, None, None])
        at, seat, house = standing.nonzero()
        island = island_of[at, seen.house_region[rows[at], seat, house]]
        np.add.at(counts[HOUSES], (at, island), 1)
        has_house = np.zeros((len(rows), 4, island_of.shape[1]), np.bool_)
        has_house[at, seat, island] = True
        return counts, has_house

    def _regions_laid(self, rows: Index, moments: Index) -> Array:
        tile = self._seen.region_tile[rows]
        laid = moment(self._seen.played_at.max(axis=1)[rows[:, None], tile], PLACING)
        count: Array = ((tile > 0) & (laid < moments[:, None])).sum(axis=1)
        return count

    @cached_property
    def _replay(self) -> tuple[Array, Array]:
        """The engine lays all tiles again: its `island_of` and `islands` after each region."""
        seen, state = self._seen, IslandState(self._seen, np.arange(len(self._seen)))
        tile = state.region_tile.astype(np.intp)
        begins = (tile != np.roll(tile, 1, axis=1)) & (tile > 0)  # [B, regions] a tile's first
        rotation = np.take_along_axis(seen.tile_rotation, tile, axis=1)
        letters = seen.lookup.tiles.shores[tile, rotation] * begins[..., None]  # [B, regions, 4]
        row, first, edge = shores = letters.nonzero()
        cell = row * 2**16 + seen.tile_position[row, tile[row, first]]
        own, facing = 4 * cell + edge, 4 * (cell + STEPS[edge]) + (edge ^ 2)
        _, there, here = np.intersect1d(own, facing, assume_unique=True, return_indices=True)
        across, region = np.zeros_like(letters), first + letters[shores] - 1
        across[row[here], first[here], edge[here]] = region[there] * (first[there] < first[here])

        state.regions_laid[:] = state.island_of[:] = state.islands[:] = 0
        island_of, counts = [], []
        for number in range(tile.shape[1]):
            if (rows := np.flatnonzero(begins[:, number])).size:
                at = rows, number
                state.add_tile(rows, tile[at], letters[at].T, across[at].T)
            island_of.append(state.island_of.copy())
            counts.append(state.islands.copy())
        return np.stack(island_of, axis=1), np.stack(counts, axis=1)
