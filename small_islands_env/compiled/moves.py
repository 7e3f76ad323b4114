"""One step of one game. Each phase's move returns the stage that follows it."""

from small_islands_env.compiled import board, bonus, flow, legal, scoring, supply
from small_islands_env.compiled.flow import FIND_BUILDER, OFFER_PLACING, OFFERED
from small_islands_env.compiled.jit import rule, wide
from small_islands_env.compiled.records import Record
from small_islands_env.engine.actions import (
    ADD_PORT,
    BUILD,
    COVER,
    LAND_GREY,
    PAIRS,
    PLACE_TILE,
    TAKE_TILE,
)
from small_islands_env.engine.constants import (
    BONUS,
    CHOOSE,
    HAND,
    HOUSE,
    MAX_SEATS,
    PLACE,
    SETUP,
    TURN,
)

Move = tuple[int, int, int, int]  # the kind of action, and its arguments


@rule
def step(game: Record, offers: Record, tables: Record, action: int) -> None:
    row, phase = tables.moves[action], game.phase
    move = wide(row[0]), wide(row[1]), wide(row[2]), wide(row[3])
    legal.withdraw(game, offers, tables)
    if phase == TURN:
        stage = in_turn(game, tables, move)
    elif phase in (PLACE, SETUP):
        stage = in_place(game, offers, tables, move)
    elif phase == BONUS:
        stage = in_bonus(game, tables, move)
    elif phase == CHOOSE:
        stage = in_choose(game, offers, tables, move)
    elif phase == HOUSE:
        stage = in_house(game, tables, move)
    else:
        stage = in_over(game, offers)
    flow.carry_on(game, offers, tables, stage)


@rule
def in_choose(game: Record, offers: Record, tables: Record, move: Move) -> int:
    mine, deck, pair = game.secrets[game.seat], game.deck, move[1]
    mine.played[deck] = mine.cards[deck, PAIRS[pair, 0]]
    mine.kept[deck] = mine.cards[deck, PAIRS[pair, 1]]
    game.deck = more = deck + 1 < tables.decks
    if more:
        legal.offer_cards(offers)
        return OFFERED
    return flow.next_chooser(game, offers, tables)


@rule
def in_turn(game: Record, tables: Record, move: Move) -> int:
    if move[0] == TAKE_TILE:
        return take(game, move[1])
    return flow.land(game, tables, move[1], move[0] == LAND_GREY)


@rule
def in_place(game: Record, offers: Record, tables: Record, move: Move) -> int:
    kind, slot, rotation, cell = move
    tile = supply.take_from_hand(game, slot)
    if kind == PLACE_TILE:
        board.lay_tile(game, tables, tile, rotation, cell)
    if game.phase == SETUP:
        return continue_setup(game, offers, tables)
    return flow.begin_bonus(game, offers, tables)


@rule
def in_bonus(game: Record, tables: Record, move: Move) -> int:
    if move[0] == COVER:
        bonus.cover(game, move[1], move[2])
    elif move[0] == ADD_PORT:
        bonus.add_port(game, move[1], move[2])
    return flow.end_turn(game, tables)


@rule
def in_house(game: Record, tables: Record, move: Move) -> int:
    return build(game, tables, move[1]) if move[0] == BUILD else flow.next_builder(game, tables)


@rule
def in_over(game: Record, offers: Record) -> int:
    for seat in range(MAX_SEATS):
        game.rewards[seat] = 0
    legal.offer_nothing(offers)
    return OFFERED


@rule
def take(game: Record, slot: int) -> int:
    tile = supply.take_from_market(game, slot)
    game.secrets[game.seat].hand[HAND - 1] = game.seats[game.seat].open_hand[HAND - 1] = tile
    game.phase = PLACE
    return OFFER_PLACING


@rule
def continue_setup(game: Record, offers: Record, tables: Record) -> int:
    if game.secrets[0].hand[0]:
        return OFFER_PLACING
    flow.begin_first_round(game, offers, tables)
    return OFFERED


@rule
def build(game: Record, tables: Record, island: int) -> int:
    scoring.build_for_reward(game, tables, island)
    return FIND_BUILDER
