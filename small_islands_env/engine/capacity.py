"""How much room the arrays have."""

from dataclasses import dataclass

from small_islands_env.components import Components
from small_islands_env.components.model import TOKENS
from small_islands_env.engine.constants import MAX_SEATS


@dataclass(frozen=True, eq=False)
class Capacity:
    """There are only two, so that most component sets share one layout and one compilation."""

    tiles: int  # tiles and regions count their unused row 0
    regions: int
    cells: int  # 2 * pieces + 2, where two tiles stay in a hand and four ships land
    discoveries: int
    count: int  # the most of one thing that an island can hold


COMPACT = Capacity(tiles=61, regions=72, cells=126, discoveries=12, count=255)
LARGEST = Capacity(tiles=65, regions=129, cells=134, discoveries=24, count=528)


def capacity_for(components: Components) -> Capacity:
    tiles = components.starting_tiles + components.tiles
    regions = [region for tile in tiles for region in tile.regions]
    totals = map(sum, zip(*((*region.symbols, region.spots) for region in regions), strict=True))
    compact = (
        len(tiles) < COMPACT.tiles
        and len(regions) < COMPACT.regions
        and len(components.discovery_tokens) <= COMPACT.discoveries
        and max(totals, default=0) + MAX_SEATS * len(TOKENS) <= COMPACT.count
    )
    return COMPACT if compact else LARGEST
