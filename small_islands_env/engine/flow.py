"""The course of a game: what happens by itself between one move and the next.

Each function gives its games a move, or hands them on to the next stage. The costly stages are put
off with `later`, so that each runs once for all its games, however they came there.
`games` always rises and is never empty; `among` sees to the second.
"""

from collections.abc import Callable

import numpy as np

from small_islands_env.engine import automaton, board, legal, scoring, supply
from small_islands_env.engine.constants import (
    ALL_SHIPS,
    AUTOMATON,
    AUTOMATON_HOUSES_PER_ROUND,
    BONUS,
    CHOOSE,
    FEW_TILES,
    GREY_SHIP,
    HOUSE,
    NOT_ENDED,
    OVER,
    OWN_SHIP,
    STRANDED,
    TURN,
)
from small_islands_env.engine.state import State
from small_islands_env.typing import Array, Bools, Index


def among(
    chosen: Bools, rule: Callable[..., object], state: State, *columns: Array, **same: object
) -> None:
    """Apply a rule to the chosen games, if there are any. `columns` are games and arguments."""
    rows = chosen.nonzero()[0]
    if len(rows) == len(chosen):
        rule(state, *columns, **same)
    elif rows.size:
        rule(state, *[column[rows] for column in columns], **same)


def later(state: State, games: Index, stage: Callable[[State, Index], object]) -> None:
    state.agenda.setdefault(stage, []).append(games)


def carry_on(state: State) -> None:
    """Run what was put off, until every game awaits a move or is over."""
    while state.agenda:
        stage = next(filter(state.agenda.__contains__, _STAGES))
        waiting = state.agenda.pop(stage)
        stage(state, np.sort(np.concatenate(waiting), kind="stable") if waiting[1:] else waiting[0])


def begin_first_round(state: State, games: Index) -> None:
    supply.draw_first_tiles(state, games)
    later(state, games, begin_round)


def begin_next_round(state: State, games: Index) -> None:
    state.round[games] += 1
    state.starter[games] = state.next_seat[state.lander[games]]
    later(state, games, begin_round)


def begin_round(state: State, games: Index) -> None:
    rules, numbers = state.rules, state.rules.numbers
    supply.deal_cards(state, games)
    state.navigation[games] = numbers.navigation
    state.round_began[games, state.round[games]] = state.clock[games]
    houses_left = numbers.houses - state.houses_built[games, : rules.players]
    state.houses_allowed[games, : rules.players] = np.minimum(numbers.houses_per_round, houses_left)
    if rules.solo:
        state.houses_allowed[games, AUTOMATON] = AUTOMATON_HOUSES_PER_ROUND
        state.automaton_waited[games] = state.least_expedition[games] = 0
    state.seat[games] = state.starter[games] % rules.players  # the automaton has no cards
    if numbers.cards == 1:  # which leaves no choice
        state.played[games] = state.cards[games, :, :, 0]
        later(state, games, begin_turn)
    else:
        state.phase[games] = CHOOSE
        legal.allow_cards(state, games)


def next_chooser(state: State, games: Index) -> None:
    players = state.rules.players
    seat, starter = (state.seat[games] + 1) % players, state.starter[games]
    all_chose = seat == starter % players
    state.seat[games] = np.where(all_chose, starter, seat)
    among(all_chose, later, state, games, stage=begin_turn)
    among(~all_chose, legal.allow_cards, state, games)


def begin_turn(state: State, games: Index) -> None:
    if state.rules.solo:
        automatic = state.seat[games] == AUTOMATON
        among(automatic, automaton_turn, state, games)
        among(~automatic, player_turn, state, games)
    else:
        player_turn(state, games)


def player_turn(state: State, games: Index) -> None:
    state.clock[games] += 1
    state.phase[games] = TURN
    among(~legal.allow_turn(state, games), strand, state, games)


def automaton_turn(state: State, games: Index) -> None:
    state.clock[games] += 1
    lands, has_tile = automaton.decides_to_land(state, games), state.market[games, 0] > 0
    among(lands, automaton_lands, state, games)
    among(~lands & has_tile, automaton_explores, state, games)
    among(~lands & ~has_tile, strand, state, games)


def automaton_lands(state: State, games: Index) -> None:
    cell = automaton.nearest(state, games, board.ship_fits(state, games))
    land(state, games, cell, np.ones(len(games), np.bool_))


def automaton_explores(state: State, games: Index) -> None:
    automaton.explore(state, games)
    end_turn(state, games)


def begin_bonus(state: State, games: Index) -> None:
    state.phase[games] = BONUS
    among(~legal.allow_bonus(state, games), later, state, games, stage=end_turn)


def end_turn(state: State, games: Index) -> None:
    supply.refill_market(state, games)
    state.seat[games] = state.next_seat[state.seat[games]]
    later(state, games, begin_turn)


def land(state: State, games: Index, cell: Array, grey: Bools) -> None:
    seat, round_ = state.seat[games], state.round[games]
    position = board.lay_ship(state, games, cell)
    state.ships[games, round_] = position
    state.landed[games, seat, round_] = np.where(grey, GREY_SHIP, OWN_SHIP)
    state.own_ship[games[~grey], seat[~grey]] = position[~grey]
    state.grey_ships[games] -= grey
    begin_scoring(state, games)


def strand(state: State, games: Index) -> None:
    state.ending[games] = STRANDED
    begin_scoring(state, games)


def begin_scoring(state: State, games: Index) -> None:
    players = state.rules.players
    state.revealed[games, :players, state.round[games]] = state.played[games, :players]
    state.lander[games] = state.seat[games]
    state.phase[games] = HOUSE
    later(state, games, find_builder)


def find_builder(state: State, games: Index) -> None:
    """Let the seat to move build, or if it cannot, the next."""
    if state.rules.solo:
        among(state.seat[games] == AUTOMATON, automaton.build_houses, state, games)
    among(~legal.allow_houses(state, games), next_builder, state, games)


def next_builder(state: State, games: Index) -> None:
    seat = state.next_seat[state.seat[games]]
    state.seat[games] = seat
    all_built = seat == state.lander[games]
    among(all_built, later, state, games, stage=end_round)
    among(~all_built, later, state, games, stage=find_builder)


def end_round(state: State, games: Index) -> None:
    numbers = state.rules.numbers
    ending = np.where(state.pile_size[games] < numbers.navigation, FEW_TILES, NOT_ENDED)
    ending[state.round[games] == numbers.rounds - 1] = ALL_SHIPS
    ending[state.ending[games] == STRANDED] = STRANDED
    state.ending[games] = ending
    among(ending == NOT_ENDED, begin_next_round, state, games)
    among(ending != NOT_ENDED, end_game, state, games)


def end_game(state: State, games: Index) -> None:
    scoring.score_ending(state, games)
    state.phase[games] = OVER
    state.seat[games] = 0
    legal.allow_nothing(state, games)


_STAGES = (end_turn, begin_turn, find_builder, end_round, begin_round, legal.allow_placing)
