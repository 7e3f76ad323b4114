"""The solo automaton's choices."""

from small_islands_env._plumbing.jit import rule, wide
from small_islands_env.compiled import board, legal, scoring, supply
from small_islands_env.compiled.records import Record
from small_islands_env.engine.constants import SIZE

SHIP = 0  # in place of a tile
NOWHERE = -1


@rule
def decides_to_land(game: Record, lookup: Record) -> bool:
    if game.navigation > 0:
        return False
    waited = game.automaton_waited
    game.automaton_waited = waited + 1
    if game.grey_ships == 0 or nearest(game, lookup, SHIP)[0] == NOWHERE:
        return False
    due: bool = waited >= game.expeditions[game.round] or game.market[0] == 0
    if not due:
        game.least_expedition = waited + 1
    return due


@rule
def explore(game: Record, lookup: Record) -> None:
    tile = supply.take_from_market(game, 0)
    game.seats[game.seat].played_at[tile] = game.clock
    cell, rotation = nearest(game, lookup, tile)
    if cell != NOWHERE:
        board.lay_tile(game, lookup, tile, rotation, cell)


@rule
def nearest(game: Record, lookup: Record, tile: int) -> tuple[int, int]:
    """The cell and the lowest rotation, for a tile or the ship."""
    best, least = (NOWHERE, 0), 1 << 32
    for cell in range(wide(game.cells_used)):
        position = game.cell_position[cell]
        dx, dy = board.apart(position, game.last_laid)
        rank = (dx + dy) << 16 | wide(position)
        if rank < least:
            for rotation in range(4):
                fits = board.tile_fits(game, lookup, tile, rotation, cell)
                if fits or (tile == SHIP and board.ship_fits(game, cell)):
                    best, least = (cell, rotation), rank
                    break
    return best


@rule
def build_houses(game: Record, lookup: Record) -> None:
    while True:
        largest = 0  # the empty column
        for island in range(game.regions_laid + 1):
            larger = game.islands[SIZE, island] > game.islands[SIZE, largest]
            if larger and legal.may_build(game, lookup, island):
                largest = island
        if largest == 0:
            return
        scoring.build(game, largest, 1)
