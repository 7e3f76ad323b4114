"""The board, which has no grid: only a list of the empty cells next to its pieces."""

from small_islands_env.compiled import islands
from small_islands_env.compiled.jit import rule, wide
from small_islands_env.compiled.machine import RUN, find
from small_islands_env.compiled.records import Record
from small_islands_env.engine.constants import FITS_NOTHING, SEA, SHIP_CLASH, STEPS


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
    before = islands.add_tile(game, lookup, tile, letters, across)
    game.tile_position[tile] = fill_cell(game, lookup, cell, tile, rotation, before)
    game.tile_rotation[tile] = rotation


@rule
def lay_ship(game: Record, lookup: Record, cell: int) -> int:
    none = wide(0)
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
