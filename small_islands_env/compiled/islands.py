"""Islands: a column of counts, kept under the number of the oldest region."""

import numpy as np

from small_islands_env.compiled.jit import rule, wide
from small_islands_env.compiled.records import Record
from small_islands_env.engine.constants import SIZE


@rule
def add_regions(game: Record, tables: Record, tile: int) -> int:
    tiles = tables.tiles
    before = wide(game.regions_laid)
    game.regions_laid = before + tiles.regions[tile]
    for letter in range(tiles.regions[tile]):
        region = before + letter + 1
        for count in range(8):
            game.islands[count, region] = tiles.counts[tile, letter, count]
        game.island_tiles[region] = tiles.bit[tile]
        game.island_of[region] = region
        game.region_tile[region] = tile
        game.port_room[region] = tiles.port_room[tile]
    return before


@rule
def join(game: Record, region: int, other_region: int) -> None:
    one, other = game.island_of[region], game.island_of[other_region]
    if one == other:
        return
    older, younger = min(one, other), max(one, other)
    tiles = game.island_tiles[older] | game.island_tiles[younger]
    for count in range(8):
        game.islands[count, older] += game.islands[count, younger]
        game.islands[count, younger] = 0
    game.islands[SIZE, older] = _bit_count(tiles)
    game.island_tiles[older], game.island_tiles[younger] = tiles, 0
    for member in range(younger, game.regions_laid + 1):
        island = game.island_of[member]
        game.island_of[member] = older if island == younger else island


@rule
def _bit_count(bits: np.uint64) -> int:
    count = 0
    while bits:  # LLVM makes this one instruction
        bits &= bits - np.uint64(1)
        count += 1
    return count
