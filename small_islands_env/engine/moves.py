"""One step: the games of each phase make their moves together."""

import numpy as np

from small_islands_env.engine import actions, board, bonus, flow, legal, scoring, supply
from small_islands_env.engine.constants import PHASES, PLACE, SETUP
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
    among(kind == actions.COVER, bonus.cover, state, games, arguments[0], arguments[1])
    among(kind == actions.ADD_PORT, bonus.add_port, state, games, arguments[0], arguments[1])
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


_MOVES_AS_IN = np.array([PLACE if phase == SETUP else phase for phase in range(len(PHASES))])
_BY_PHASE = (in_place, in_choose, in_turn, in_place, in_bonus, in_house, in_over)
