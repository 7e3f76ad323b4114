"""The two sides of a bonus token."""

import numpy as np

from small_islands_env.engine.actions import PAIRS
from small_islands_env.engine.constants import ANY_TOKEN, PORT
from small_islands_env.engine.state import State
from small_islands_env.typing import Array, Index


def cover(state: State, games: Index, pair: Array, island: Array) -> None:
    """Turn one resource into another, for the new one's token or else the `any` token."""
    seat, symbols = state.seat[games], PAIRS[pair]
    old, new = symbols.T
    state.islands[games, old, island] -= 1
    state.islands[games, new, island] += 1
    token = np.where(state.tokens[games, seat, new], new, ANY_TOKEN)
    spend(state, games, token, island, symbols)


def add_port(state: State, games: Index, token: Array, region: Array) -> None:
    tile = state.region_tile[games, region]
    state.islands[games, PORT, state.island_of[games, region]] += 1
    state.tile_ports[games, tile] += 1
    state.port_room[games] -= state.region_tile[games] == tile[:, None]
    spend(state, games, token, region, PORT)


def spend(state: State, games: Index, token: Array, region: Array, symbols: Array | int) -> None:
    seat = state.seat[games]
    state.tokens[games, seat, token] = False
    state.token_used_at[games, seat, token] = state.clock[games]
    state.token_region[games, seat, token] = region
    state.token_symbols[games, seat, token] = symbols
