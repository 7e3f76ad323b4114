"""Named arrays packed into one row of bytes per game, and how much room they have."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from small_islands_env.components import Components
from small_islands_env.components.model import TOKENS
from small_islands_env.engine.constants import MAX_SEATS
from small_islands_env.typing import Array


@dataclass(frozen=True, eq=False)
class Capacity:
    """There are only three, so that most component sets share one layout and one compilation."""

    tiles: int  # tiles and regions count their unused row 0
    regions: int
    cells: int
    discoveries: int
    count: int  # the most of one thing that an island can hold


COMPACT = Capacity(tiles=61, regions=72, cells=126, discoveries=12, count=255)
LARGE = Capacity(tiles=65, regions=129, cells=134, discoveries=24, count=528)
LARGEST = Capacity(tiles=73, regions=145, cells=176, discoveries=24, count=592)


def capacity_for(components: Components) -> Capacity:
    """The smallest that no game with these components can outgrow."""
    tiles = components.starting_tiles + components.tiles
    regions = [region for tile in tiles for region in tile.regions]
    totals = map(sum, zip(*((*region.symbols, region.spots) for region in regions), strict=True))
    count = max(totals, default=0) + MAX_SEATS * len(TOKENS)
    return next(
        capacity
        for capacity in (COMPACT, LARGE, LARGEST)
        if len(tiles) < capacity.tiles
        and len(regions) < capacity.regions
        and _most_cells(components) <= capacity.cells
        and len(components.discovery_tokens) <= capacity.discoveries
        and count <= capacity.count
    )


def _most_cells(components: Components) -> int:
    """A piece adds at most two slots to the list of cells, or four if it touches no other."""
    numbers, board, starting = components.numbers, components.board, len(components.starting_tiles)
    held = 2 if numbers.hand else 0  # at least: one each of two players, or two in a solo game
    pieces = starting + len(components.tiles) - held + numbers.rounds
    laid = [(x, y) for x, y, _ in board.tiles]
    apart = sum(
        all(abs(x - a) + abs(y - b) > 1 for a, b in laid[:n]) for n, (x, y) in enumerate(laid)
    )
    most = 2 * pieces + 2 * max(apart, 1)
    return most if board.cells is None else min(most, starting + len(board.cells))


@dataclass
class Field:
    """One array of a block. A word in `shape` or `high` names a number of the `Capacity`."""

    shape: tuple[int | str, ...]
    high: int | str
    meaning: str
    dtype: type[np.generic] | None = None  # by default, the smallest that holds `high`

    def __set_name__(self, block: Any, name: str) -> None:
        self._block, self._name = block.BLOCK, name

    def __get__(self, owner: Any, kind: object = None) -> Array:
        """A view of the owner's `records`, which is made when it is first needed."""
        if owner is None:
            return cast(Array, self)
        array: Array = owner.records[self._block][self._name]
        setattr(owner, self._name, array)
        return array

    def bound(self, capacity: Capacity) -> int:
        return _number(self.high, capacity)

    def format(self, capacity: Capacity) -> tuple[np.dtype[Any], tuple[int, ...]]:
        dtype = np.dtype(self.dtype or np.min_scalar_type(self.bound(capacity)))
        return dtype, tuple(_number(length, capacity) for length in self.shape)


def fields(block: type) -> Iterator[tuple[str, Field]]:
    return ((name, field) for name, field in vars(block).items() if isinstance(field, Field))


def block_dtype(block: type, capacity: Capacity) -> np.dtype[np.void]:
    return np.dtype([(name, *field.format(capacity)) for name, field in fields(block)], align=True)


def span(dtype: np.dtype[np.void], block: str) -> slice:
    """Where a block lies in a row of bytes."""
    assert dtype.fields is not None
    kind, offset = dtype.fields[block][:2]
    return slice(offset, offset + kind.itemsize)


def _number(value: int | str, capacity: Capacity) -> int:
    return value if isinstance(value, int) else int(getattr(capacity, value))
