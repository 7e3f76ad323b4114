"""How much room the arrays have."""

from dataclasses import dataclass

from small_islands_env.components import Components
from small_islands_env.components.model import TOKENS
from small_islands_env.engine.constants import MAX_SEATS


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
