"""The position that observations show: its islands, and where the observer may build."""

from dataclasses import dataclass
from enum import IntEnum
from typing import cast

import numpy as np

from small_islands_env.engine.board import add_tile
from small_islands_env.engine.constants import MAX_SEATS, SIZE
from small_islands_env.engine.indexing import Columns
from small_islands_env.engine.state import State
from small_islands_env.model.pieces import cards
from small_islands_env.observation import Observation
from small_islands_env.typing import Array, Bools, Index


class Count(IntEnum):
    """The first axis of an island's counts [8, …]. `SIZE` is the number of its tiles."""

    FLOWER, FRUIT, LEAF, TEMPLE, PORT, SPOTS, HOUSES, SIZE = range(8)


@dataclass(frozen=True, eq=False)
class Islands:
    """N islands. `islands[mask]` or `islands[indices]` gives some of them."""

    row: Index  # [N] its observation
    number: Index  # [N] its oldest region
    counts: Array  # [8, N] by `Count`
    has_house: Bools  # [4, N] by seat, the observer first

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, which: Array) -> "Islands":
        return Islands(*(column[..., which] for column in vars(self).values()))


def islands(seen: Observation, rows: Index | None = None, regions: Array | None = None) -> Islands:
    """Every island, row by row; or those that hold these regions [N] in these rows [N]."""
    if rows is None or regions is None:
        rows, regions = seen.islands[:, SIZE].nonzero()
    number = seen.island_of[rows, regions].astype(np.intp)
    games, has_house = np.arange(len(seen))[:, None], np.zeros((MAX_SEATS, len(rows)), np.bool_)
    for seat in range(seen.rules.seats):
        housed = np.zeros(seen.island_of.shape, np.bool_)
        housed[games, seen.island_of[games, seen.house_region[:, seat]]] = True
        has_house[seat] = housed.take(rows * seen.island_of.shape[1] + number)
    return Islands(rows, number, Columns(seen.islands)[rows, number].astype(np.int32), has_house)


def played_cards(seen: Observation) -> tuple[Index, Index]:
    """[B] The observer's mission and its reward, which in normal mode are one card."""
    played = seen.played.astype(np.intp)
    return played[:, 0], played[:, len(seen.rules.decks) - 1]


def house_sites(seen: Observation) -> Islands:
    """Where the observer could build if the round were scored now."""
    every, (mission, reward) = islands(seen), played_cards(seen)
    ready = ~cards(seen.rules).lacks(mission[every.row], every.counts).any(axis=0)
    may_build = (reward > 0) & (seen.houses_allowed[:, 0] > 0)
    return every[ready & ~every.has_house[0] & may_build[every.row]]


def is_last_round(seen: Observation) -> Bools:
    """[B] Whether the game is sure to end with this round's scoring."""
    numbers = seen.rules.numbers
    last: Bools = (seen.round == numbers.rounds - 1) | (seen.pile_size < numbers.navigation)
    last |= seen.ending > 0
    return last


class IslandState:
    """Copies of those arrays of some rows on which the engine joins islands."""

    def __init__(self, seen: Observation, rows: Index) -> None:
        used = slice(int(seen.regions_laid.max(initial=0)) + 3)  # with room for one more tile
        self.lookup, self.regions_laid = seen.lookup, seen.regions_laid[rows]
        self.island_of, self.region_tile = seen.island_of[rows, used], seen.region_tile[rows, used]
        self.islands = seen.islands[rows, :, used]
        self.port_room, self.island_counts = np.zeros_like(self.island_of), Columns(self.islands)

    def add_tile(self, rows: Index, tile: Array, letters: Array, across: Array) -> None:
        add_tile(cast(State, self), rows, tile, letters, across)
