"""The course of a game: what happens by itself between one move and the next.

Where the NumPy engine puts a stage off for `later`, a function here returns that stage's code.
"""

from small_islands_env.compiled import automaton, board, legal, scoring, supply
from small_islands_env.compiled.jit import rule, wide
from small_islands_env.compiled.records import Record
from small_islands_env.engine.constants import (
    ALL_SHIPS,
    AUTOMATON,
    AUTOMATON_HOUSES_PER_ROUND,
    BONUS,
    CHOOSE,
    FEW_TILES,
    GREY_SHIP,
    HOUSE,
    HOUSES_PER_ROUND,
    HOUSES_PER_SEAT,
    MAX_SEATS,
    NAVIGATION,
    OVER,
    OWN_SHIP,
    ROUNDS,
    STRANDED,
    TURN,
)

OFFERED, BEGIN_TURN, FIND_BUILDER, END_ROUND, OFFER_PLACING = range(5)


@rule
def carry_on(game: Record, offers: Record, tables: Record, stage: int) -> None:
    """Run stages until some seat has been offered a move, or the game is over."""
    while stage == BEGIN_TURN:
        stage = begin_turn(game, offers, tables)
    while stage == FIND_BUILDER:
        stage = find_builder(game, offers, tables)
    if stage == END_ROUND:
        end_round(game, offers, tables)
    if stage == OFFER_PLACING:
        legal.offer_placing(game, offers, tables)


@rule
def begin_first_round(game: Record, offers: Record, tables: Record) -> None:
    supply.draw_first_tiles(game, tables)
    begin_round(game, offers, tables)


@rule
def begin_next_round(game: Record, offers: Record, tables: Record) -> None:
    game.round += 1
    game.starter = tables.next_seat[game.lander]
    begin_round(game, offers, tables)


@rule
def begin_round(game: Record, offers: Record, tables: Record) -> None:
    supply.deal_cards(game, tables)
    game.navigation = NAVIGATION
    game.round_began[game.round] = game.clock
    for player in range(tables.players):
        seat = game.seats[player]
        seat.houses_allowed = min(HOUSES_PER_ROUND, HOUSES_PER_SEAT - seat.houses_built)
    if tables.solo:
        game.seats[AUTOMATON].houses_allowed = AUTOMATON_HOUSES_PER_ROUND
        game.automaton_waited = game.least_expedition = 0
    game.seat = game.starter % tables.players
    game.phase = CHOOSE
    legal.offer_cards(offers)


@rule
def next_chooser(game: Record, offers: Record, tables: Record) -> int:
    game.seat = (game.seat + 1) % tables.players
    if game.seat == game.starter % tables.players:
        game.seat = game.starter
        return BEGIN_TURN
    legal.offer_cards(offers)
    return OFFERED


@rule
def begin_turn(game: Record, offers: Record, tables: Record) -> int:
    if tables.solo and game.seat == AUTOMATON:
        return automaton_turn(game, tables)
    return player_turn(game, offers)


@rule
def player_turn(game: Record, offers: Record) -> int:
    game.clock += 1
    game.phase = TURN
    return OFFERED if legal.offer_turn(game, offers) else strand(game)


@rule
def automaton_turn(game: Record, tables: Record) -> int:
    game.clock += 1
    if automaton.decides_to_land(game, tables):
        return automaton_lands(game, tables)
    return automaton_explores(game, tables) if game.market[0] else strand(game)


@rule
def automaton_lands(game: Record, tables: Record) -> int:
    cell, _ = automaton.nearest(game, tables, wide(automaton.SHIP))
    return land(game, tables, cell, game.grey_ships > 0)


@rule
def automaton_explores(game: Record, tables: Record) -> int:
    automaton.explore(game, tables)
    return end_turn(game, tables)


@rule
def begin_bonus(game: Record, offers: Record, tables: Record) -> int:
    game.phase = BONUS
    return OFFERED if legal.offer_bonus(game, offers) else end_turn(game, tables)


@rule
def end_turn(game: Record, tables: Record) -> int:
    supply.refill_market(game)
    game.seat = tables.next_seat[game.seat]
    return BEGIN_TURN


@rule
def land(game: Record, tables: Record, cell: int, grey: bool) -> int:
    seat = game.seats[game.seat]
    game.ships[game.round] = position = board.lay_ship(game, tables, cell)
    seat.landed[game.round] = GREY_SHIP if grey else OWN_SHIP
    if grey:
        game.grey_ships -= 1
    else:
        seat.own_ship = position
    return begin_scoring(game)


@rule
def strand(game: Record) -> int:
    game.ending = STRANDED
    return begin_scoring(game)


@rule
def begin_scoring(game: Record) -> int:
    for seat in range(MAX_SEATS):
        for deck in range(2):
            game.seats[seat].revealed[game.round, deck] = game.secrets[seat].played[deck]
    game.lander = game.seat
    game.phase = HOUSE
    return FIND_BUILDER


@rule
def find_builder(game: Record, offers: Record, tables: Record) -> int:
    if tables.solo and game.seat == AUTOMATON:
        automaton.build_houses(game, tables)
    return OFFERED if legal.offer_houses(game, offers, tables) else next_builder(game, tables)


@rule
def next_builder(game: Record, tables: Record) -> int:
    game.seat = tables.next_seat[game.seat]
    return END_ROUND if game.seat == game.lander else FIND_BUILDER


@rule
def end_round(game: Record, offers: Record, tables: Record) -> None:
    if game.ending != STRANDED:
        if game.round == ROUNDS - 1:
            game.ending = ALL_SHIPS
        elif game.pile_size < NAVIGATION:
            game.ending = FEW_TILES
    if game.ending:
        end_game(game, offers, tables)
    else:
        begin_next_round(game, offers, tables)


@rule
def end_game(game: Record, offers: Record, tables: Record) -> None:
    scoring.score_ending(game, tables)
    game.phase = OVER
    game.seat = 0
    legal.offer_nothing(offers)
