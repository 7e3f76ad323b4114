"""One step: the games of each phase make their moves together."""

import numpy as np

from small_islands_env.engine import actions, board, flow, legal, scoring, supply
from small_islands_env.engine.actions import PAIRS
from small_islands_env.engine.constants import ANY_TOKEN, PHASES, PLACE, PORT, SETUP
from small_islands_env.engine.flow import among, later
from small_islands_env.engine.state import State
from small_islands_env.typing import Array, Index


def step(state: State, played: Index) -> None:
    """Play one action [B] in every game. They must be legal."""
    phase, numbering = _MOVES_AS_IN.take(state.phase), state.lookup.actions
    legal.forbid_all(state)
    for present in np.bincount(phase).nonzero()[0].tolist():
        games = (phase == present).nonzero()[0]
        chosen = played[games]
        _BY_PHASE[present](
            state, games, numbering.kind[chosen], numbering.arguments.take(chosen, axis=1)
        )
    flow.carry_on(state)


def in_choose(state: State, games: Index, kind: Array, arguments: Array) -> None:
    seat, deck = state.seat[games], state.deck[games]
    play, keep = actions.PAIRS[arguments[0]].T
    state.played[games, seat, deck] = state.cards[games, seat, deck, play]
    state.kept[games, seat, deck] = state.cards[games, seat, deck, keep]
    more = deck + 1 < len(state.rules.decks)
    state.deck[games] = more
    among(more, legal.allow_cards, state, games)
    among(~more, flow.next_chooser, state, games)


def in_turn(state: State, games: Index, kind: Array, arguments: Array) -> None:
    takes = kind == actions.TAKE_TILE
    among(takes, take, state, games, arguments[0])
    among(~takes, flow.land, state, games, arguments[0], kind == actions.LAND_GREY)


def in_place(state: State, games: Index, kind: Array, arguments: Array) -> None:
    slot, rotation, cell = arguments
    tile = supply.take_from_hand(state, games, state.seat[games], slot).astype(np.intp)
    among(kind == actions.PLACE_TILE, board.lay_tile, state, games, tile, rotation, cell)
    in_setup = state.phase[games] == SETUP
    among(in_setup, continue_setup, state, games)
    among(~in_setup, flow.begin_bonus, state, games)


def in_bonus(state: State, games: Index, kind: Array, arguments: Array) -> None:
    among(kind == actions.COVER, cover, state, games, arguments[0], arguments[1])
    among(kind == actions.ADD_PORT, add_port, state, games, arguments[0], arguments[1])
    later(state, games, flow.end_turn)


def in_house(state: State, games: Index, kind: Array, arguments: Array) -> None:
    builds = kind == actions.BUILD
    among(builds, build, state, games, arguments[0])
    among(~builds, flow.next_builder, state, games)


def in_over(state: State, games: Index, kind: Array, arguments: Array) -> None:
    state.rewards[games] = 0
    legal.allow_nothing(state, games)


def take(state: State, games: Index, slot: Array) -> None:
    seat = state.seat[games]
    tile = supply.take_from_market(state, games, seat, slot)
    last = state.rules.numbers.hand
    state.hand[games, seat, last] = state.open_hand[games, seat, last] = tile
    state.phase[games] = PLACE
    later(state, games, legal.allow_placing)


def continue_setup(state: State, games: Index) -> None:
    more = state.hand[games, 0, 0] > 0
    among(more, later, state, games, stage=legal.allow_placing)
    among(~more, flow.begin_first_round, state, games)


def build(state: State, games: Index, island: Array) -> None:
    scoring.build_for_reward(state, games, island)
    later(state, games, flow.find_builder)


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


_MOVES_AS_IN = np.array([PLACE if phase == SETUP else phase for phase in range(len(PHASES))])
_BY_PHASE = (in_place, in_choose, in_turn, in_place, in_bonus, in_house, in_over)
