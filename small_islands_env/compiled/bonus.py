"""The two sides of a bonus token."""

from small_islands_env.compiled.jit import rule
from small_islands_env.compiled.records import Record
from small_islands_env.engine.actions import PAIRS
from small_islands_env.engine.constants import ANY_TOKEN, PORT


@rule
def cover(game: Record, pair: int, island: int) -> None:
    old, new = PAIRS[pair, 0], PAIRS[pair, 1]
    game.islands[old, island] -= 1
    game.islands[new, island] += 1
    spend(game, new if game.seats[game.seat].tokens[new] else ANY_TOKEN, island, old, new)


@rule
def add_port(game: Record, token: int, region: int) -> None:
    tile = game.region_tile[region]
    game.islands[PORT, game.island_of[region]] += 1
    game.tile_ports[tile] += 1
    for near in range(region - 1, min(region + 1, game.regions_laid) + 1):
        game.port_room[near] -= game.region_tile[near] == tile
    spend(game, token, region, PORT, PORT)


@rule
def spend(game: Record, token: int, region: int, old: int, new: int) -> None:
    seat = game.seats[game.seat]
    seat.tokens[token] = False
    seat.token_used_at[token] = game.clock
    seat.token_region[token] = region
    seat.token_symbols[token, 0], seat.token_symbols[token, 1] = old, new
