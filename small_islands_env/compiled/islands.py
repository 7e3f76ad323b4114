"""Islands: a column of counts, kept under the number of the oldest region."""

from small_islands_env.compiled.jit import rule, wide
from small_islands_env.compiled.records import Record
from small_islands_env.engine.constants import SIZE
from small_islands_env.typing import Array


@rule
def add_tile(game: Record, lookup: Record, tile: int, letters: Array, across: Array) -> int:
    """Returns the number before the tile's first region."""
    extended = 0
    for edge in range(4):
        extended = max(extended, wide(across[edge]) * (letters[edge] == 1))
    before = add_regions(game, lookup, tile, wide(game.island_of[extended]))
    for edge in range(4):  # the empty region 0 stands in where no land meets, which spares a branch
        meets = (letters[edge] > 0) & (across[edge] > 0)
        join(game, (before + letters[edge]) * meets, wide(across[edge]) * meets)
    return before


@rule
def add_regions(game: Record, lookup: Record, tile: int, extended: int) -> int:
    tiles, before = lookup.tiles, wide(game.regions_laid)
    game.regions_laid = before + tiles.regions[tile]
    for letter in range(tiles.regions[tile]):
        region = before + letter + 1
        island = extended if extended * (letter == 0) else region
        for count in range(8):
            game.islands[count, island] += tiles.counts[tile, letter, count]
        game.island_of[region] = island
        game.region_tile[region] = tile
        game.port_room[region] = tiles.port_room[tile]
    return before


@rule
def join(game: Record, region: int, other_region: int) -> None:
    one, other = wide(game.island_of[region]), wide(game.island_of[other_region])
    if one == other:
        return
    older, younger = min(one, other), max(one, other)
    for count in range(8):
        game.islands[count, older] += game.islands[count, younger]
        game.islands[count, younger] = 0
    for second in range(younger, game.regions_laid + 1):
        if game.region_tile[second] == game.region_tile[second - 1]:
            one, other = wide(game.island_of[second - 1]), wide(game.island_of[second])
            game.islands[SIZE, older] -= (min(one, other) == older) & (max(one, other) == younger)
    for member in range(younger, game.regions_laid + 1):
        island = game.island_of[member]
        game.island_of[member] = older if island == younger else island
