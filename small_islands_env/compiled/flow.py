"""The course of a game: what happens by itself between one move and the next.

Where the NumPy engine puts a stage off for `later`, a function here returns that stage's code.
"""

from small_islands_env._plumbing.jit import rule
from small_islands_env.compiled import automaton, board, legal, scoring, supply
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
    MAX_SEATS,
    OVER,
    OWN_SHIP,
    STRANDED,
    TURN,
)

MOVE_AWAITED, BEGIN_TURN, FIND_BUILDER, END_ROUND, BEGIN_ROUND, ALLOW_PLACING = range(6)


@rule
def carry_on(game: Record, mask: Record, lookup: Record, stage: int) -> None:
    """Run stages until some seat is to move, or the game is over."""
    while stage != MOVE_AWAITED:
        if stage == BEGIN_TURN:
            stage = begin_turn(game, mask, lookup)
        elif stage == ALLOW_PLACING:
            legal.allow_placing(game, mask, lookup)
            stage = MOVE_AWAITED
        elif stage == FIND_BUILDER:
            stage = find_builder(game, mask, lookup)
        elif stage == END_ROUND:
            stage = end_round(game, mask, lookup)
        else:
            stage = begin_round(game, mask, lookup)


@rule
def begin_first_round(game: Record, lookup: Record) -> int:
    supply.draw_first_tiles(game, lookup)
    return BEGIN_ROUND


@rule
def begin_next_round(game: Record, lookup: Record) -> int:
    game.round += 1
    game.starter = lookup.next_seat[game.lander]
    return BEGIN_ROUND


@rule
def begin_round(game: Record, mask: Record, lookup: Record) -> int:
    supply.deal_cards(game, lookup)
    game.navigation = lookup.navigation
    game.round_began[game.round] = game.clock
    for player in range(lookup.players):
        seat = game.seats[player]
        seat.houses_allowed = min(lookup.houses_per_round, lookup.houses - seat.houses_built)
    if lookup.solo:
        game.seats[AUTOMATON].houses_allowed = AUTOMATON_HOUSES_PER_ROUND
        game.automaton_waited = game.least_expedition = 0
    game.seat = game.starter % lookup.players
    if lookup.cards_held == 1:
        for player in range(lookup.players):
            for deck in range(lookup.decks):
                game.secrets[player].played[deck] = game.secrets[player].cards[deck, 0]
        return BEGIN_TURN
    game.phase = CHOOSE
    legal.allow_cards(mask, lookup)
    return MOVE_AWAITED


@rule
def next_chooser(game: Record, mask: Record, lookup: Record) -> int:
    game.seat = (game.seat + 1) % lookup.players
    if game.seat == game.starter % lookup.players:
        game.seat = game.starter
        return BEGIN_TURN
    legal.allow_cards(mask, lookup)
    return MOVE_AWAITED


@rule
def begin_turn(game: Record, mask: Record, lookup: Record) -> int:
    if lookup.solo and game.seat == AUTOMATON:
        return automaton_turn(game, lookup)
    return player_turn(game, mask)


@rule
def player_turn(game: Record, mask: Record) -> int:
    game.clock += 1
    game.phase = TURN
    return MOVE_AWAITED if legal.allow_turn(game, mask) else strand(game)


@rule
def automaton_turn(game: Record, lookup: Record) -> int:
    game.clock += 1
    if automaton.decides_to_land(game, lookup):
        return automaton_lands(game, lookup)
    return automaton_explores(game, lookup) if game.market[0] else strand(game)


@rule
def automaton_lands(game: Record, lookup: Record) -> int:
    cell, _ = automaton.nearest(game, lookup, automaton.SHIP)
    return land(game, lookup, cell, game.grey_ships > 0)


@rule
def automaton_explores(game: Record, lookup: Record) -> int:
    automaton.explore(game, lookup)
    return end_turn(game, lookup)


@rule
def begin_bonus(game: Record, mask: Record, lookup: Record) -> int:
    game.phase = BONUS
    return MOVE_AWAITED if legal.allow_bonus(game, mask) else end_turn(game, lookup)


@rule
def end_turn(game: Record, lookup: Record) -> int:
    supply.refill_market(game, lookup)
    game.seat = lookup.next_seat[game.seat]
    return BEGIN_TURN


@rule
def land(game: Record, lookup: Record, cell: int, grey: bool) -> int:
    seat = game.seats[game.seat]
    game.ships[game.round] = position = board.lay_ship(game, lookup, cell)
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
def find_builder(game: Record, mask: Record, lookup: Record) -> int:
    if lookup.solo and game.seat == AUTOMATON:
        automaton.build_houses(game, lookup)
    return MOVE_AWAITED if legal.allow_houses(game, mask, lookup) else next_builder(game, lookup)


@rule
def next_builder(game: Record, lookup: Record) -> int:
    game.seat = lookup.next_seat[game.seat]
    return END_ROUND if game.seat == game.lander else FIND_BUILDER


@rule
def end_round(game: Record, mask: Record, lookup: Record) -> int:
    if game.ending != STRANDED:
        if game.round == lookup.rounds - 1:
            game.ending = ALL_SHIPS
        elif game.pile_size < lookup.navigation:
            game.ending = FEW_TILES
    return end_game(game, mask, lookup) if game.ending else begin_next_round(game, lookup)


@rule
def end_game(game: Record, mask: Record, lookup: Record) -> int:
    scoring.score_ending(game, lookup)
    game.phase = OVER
    game.seat = 0
    legal.allow_nothing(mask)
    return MOVE_AWAITED
