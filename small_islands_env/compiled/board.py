"""The board and its islands."""

from small_islands_env._plumbing.jit import rule, wide
from small_islands_env.compiled.machine import RUN, find
from small_islands_env.compiled.records import Record
from small_islands_env.engine.constants import FITS_NOTHING, SEA, SHIP_CLASH, SIZE, STEPS
from small_islands_env.typing import Array


@rule
def apart(position: int, other: int) -> tuple[int, int]:
    """The distances in x and in y."""
    one, two = wide(position), wide(other)
    return abs((one >> 8) - (two >> 8)), abs((one & 0xFF) - (two & 0xFF))


@rule
def tile_fits(game: Record, lookup: Record, tile: int, rotation: int, cell: int) -> bool:
    return bool(lookup.tiles.clash[tile, rotation] & game.cells[cell] == 0)


@rule
def ship_fits(game: Record, cell: int) -> bool:
    return bool(game.cells[cell] & SHIP_CLASH == 0)


@rule
def lay_tile(game: Record, lookup: Record, tile: int, rotation: int, cell: int) -> None:
    letters, across = lookup.tiles.shores[tile, rotation], game.cell_edges[cell]
    before = add_tile(game, lookup, tile, letters, across)
    game.tile_position[tile] = fill_cell(game, lookup, cell, tile, rotation, before)
    game.tile_rotation[tile] = rotation


@rule
def lay_ship(game: Record, lookup: Record, cell: int) -> int:
    none = 0
    return fill_cell(game, lookup, cell, none, none, none)


@rule
def fill_cell(
    game: Record, lookup: Record, cell: int, tile: int, rotation: int, before: int
) -> int:
    position = wide(game.cell_position[cell])
    edges = game.cell_edges[cell]
    across = edges[0], edges[1], edges[2], edges[3]
    game.last_laid = position
    game.cells[cell] = FITS_NOTHING
    game.cell_position[cell] = 0
    for edge in range(4):
        edges[edge] = 0
    for edge in range(4):
        if across[edge] == 0 and lookup.usable[position + STEPS[edge]]:
            slot = open_cells(game, position + STEPS[edge], cell)
            letter = lookup.tiles.shores[tile, rotation, edge]
            game.cells[slot] |= lookup.tiles.demands[tile, rotation, edge]
            game.cell_edges[slot, edge ^ 2] = before + letter if letter else SEA
    return position


@rule
def open_cells(game: Record, position: int, freed: int) -> int:
    """The slot of a cell, which gets one if it is new."""
    for start in range(0, game.cells_used, RUN):
        at = min(start, len(game.cells) - RUN)
        offset = find(game.cell_position, at, position)
        if offset < RUN:
            return at + offset
    slot = freed
    if game.cell_position[freed]:
        slot = game.cells_used
        game.cells_used += 1
    game.cells[slot] = 0
    game.cell_position[slot] = position
    return slot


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
