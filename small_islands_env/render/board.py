"""What lies on the board, read from an observation.

The rules count symbols and houses by island. A picture must put each one somewhere, so this module
settles which resource a token covers and which spot a house stands on, the same way at every move.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from small_islands_env import model
from small_islands_env.components import Tile
from small_islands_env.components.model import SYMBOLS
from small_islands_env.engine.constants import GREY_SHIP, PORT, coordinates
from small_islands_env.observation import Observation
from small_islands_env.typing import Array

Cell = tuple[int, int]
COUNTED = (*SYMBOLS, "spot", "house", "size")  # the rows of an observation's `islands`


@dataclass(frozen=True)
class Mark:
    """One thing on a region: a symbol, a "spot" or a "house"."""

    kind: str
    seat: int | None = None  # whose house or token it is; None if it is printed
    covers: str | None = None  # the printed resource under a token


@dataclass(frozen=True)
class Face:
    """A tile as it looks now."""

    tile: Tile
    rotation: int
    marks: tuple[tuple[Mark, ...], ...]  # by region

    @classmethod
    def printed(cls, tile: Tile, rotation: int = 0) -> "Face":
        marks = []
        for region in tile.regions:
            counts = zip((*SYMBOLS, "spot"), (*region.symbols, region.spots), strict=True)
            marks.append(tuple(Mark(kind) for kind, count in counts for _ in range(count)))
        return cls(tile, rotation, tuple(marks))


@dataclass(frozen=True)
class Island:
    name: str
    counts: dict[str, int]  # by COUNTED
    regions: tuple[tuple[Cell, int], ...]  # each one's cell, and its place in the tile's list
    builders: tuple[int, ...]  # the seat of each house


class Board:
    """The tiles, ships and islands of one observation."""

    def __init__(self, seen: Observation) -> None:
        self._seen, self._tiles = seen, model.tiles(seen.rules)
        self._laid = range(1, int(seen.regions_laid[0]) + 1)
        self.seats = [
            (int(seen.observer[0]) + n) % seen.rules.seats for n in range(seen.rules.seats)
        ]
        moved = seen.played_at.any() or seen.ships.any() or not seen.rules.board.tiles
        self.newest = cell_at(seen.last_laid[0]) if moved else None
        self.ships = dict(self._ships())  # the owner's seat by cell; None for a grey ship
        self._marks = {
            region: list(Face.printed(self._tiles[seen.region_tile[0, region]]).marks[letter])
            for region in self._laid
            for _, letter in [self._place(region)]
        }
        self._regions = {self._place(region): region for region in self._laid}
        history, clocks = model.History(seen), np.arange(seen.clock[0] + 1)
        self._island_of = history.island_of(0 * clocks, model.moment(clocks, 2))  # by clock
        self.sites: dict[tuple[int, int], Array] = {}  # the counts that a seat's n-th house met
        self._lay_tokens()
        self._build_houses(history)
        self.faces = dict(self._faces())
        self.islands = [self._island(r) for r in self._laid if seen.island_of[0, r] == r]
        taken = {*self.faces, *self.ships}
        self.open_cells = [cell for cell in seen.rules.board.cells or () if cell not in taken]

    def region_name(self, region: int) -> str:
        return name_of_region(*self._place(region))

    def _place(self, region: int) -> tuple[Cell, int]:
        before, tile = self._seen.region_tile[0, region - 1 : region + 1]
        return cell_at(self._seen.tile_position[0, tile]), int(before == tile)

    def _ships(self) -> Iterator[tuple[Cell, int | None]]:
        for n, round_ in zip(*self._seen.landed[0].nonzero(), strict=True):
            grey = self._seen.landed[0, n, round_] == GREY_SHIP
            yield cell_at(self._seen.ships[0, round_]), None if grey else self.seats[n]

    def _faces(self) -> Iterator[tuple[Cell, Face]]:
        seen = self._seen
        for number in seen.tile_position[0].nonzero()[0]:
            tile, cell = self._tiles[number], cell_at(seen.tile_position[0, number])
            marks = (self._marks[self._regions[cell, n]] for n in range(len(tile.regions)))
            yield cell, Face(tile, int(seen.tile_rotation[0, number]), tuple(map(tuple, marks)))

    def _island(self, oldest: int) -> Island:
        regions = [r for r in self._laid if self._seen.island_of[0, r] == oldest]
        houses = [mark for r in regions for mark in self._marks[r] if mark.kind == "house"]
        return Island(
            self.region_name(oldest),
            named(self._seen.islands[0, :, oldest]),
            tuple(map(self._place, regions)),
            tuple(sorted(house.seat for house in houses if house.seat is not None)),
        )

    def _lay_tokens(self) -> None:
        seen = self._seen
        clocks = seen.token_used_at[0]
        for n, token in sorted(zip(*clocks.nonzero(), strict=True), key=lambda use: clocks[use]):
            region, (old, new) = seen.token_region[0, n, token], seen.token_symbols[0, n, token]
            if new == PORT:
                self._marks[region].append(Mark("port", self.seats[n]))
            elif found := self._find(SYMBOLS[old], region, clocks[n, token]):
                marks, at = found
                marks[at] = Mark(SYMBOLS[new], self.seats[n], marks[at].covers or SYMBOLS[old])

    def _build_houses(self, history: model.History) -> None:
        seen = self._seen
        ends = np.append(seen.round_began[0, 1 : seen.round[0] + 1], seen.clock)  # by round
        counts, _ = history.islands(0 * ends, model.moment(ends, 0))
        landers = [*seen.landed[0, :, : seen.round[0]].argmax(axis=0), int(seen.lander[0])]
        for (round_, lander), turn in product(enumerate(landers), range(len(self.seats))):
            n = (lander + turn) % len(self.seats)
            rounds = seen.house_round[0, n, : seen.houses_built[0, n]]
            for house in np.flatnonzero(rounds == round_).tolist():
                region, mark = int(seen.house_region[0, n, house]), Mark("house", self.seats[n])
                site = counts[:, round_, region]
                self.sites[self.seats[n], house] = site.copy()
                site[model.Count.HOUSES] += 1
                if found := self._find("spot", region, ends[round_]):
                    marks, at = found
                    marks[at] = mark
                else:  # with `house_spots` off
                    self._marks[region].append(mark)

    def _find(self, kind: str, oldest: int, clock: int) -> tuple[list[Mark], int] | None:
        """The first such mark on the island as it was at that clock, a printed one if possible."""
        found = [
            (mark.seat is not None, region, at)
            for region in np.flatnonzero(self._island_of[clock] == oldest).tolist()
            for at, mark in enumerate(self._marks[region])
            if mark.kind == kind
        ]
        if not found:
            return None
        _, region, at = min(found)
        return self._marks[region], at


def span(cells: Iterable[Cell]) -> list[range]:
    """The columns and the rows that hold these cells."""
    return [range(min(axis), max(axis) + 1) for axis in zip(*cells, strict=True)]


def named(counts: Array) -> dict[str, int]:
    return dict(zip(COUNTED, counts.tolist(), strict=True))


def name_of_region(cell: Cell, letter: int) -> str:
    return f"{cell[0]},{cell[1]}{'ab'[letter]}"


def cell_at(position: Array) -> Cell:
    x, y = coordinates(position)
    return int(x), int(y)
