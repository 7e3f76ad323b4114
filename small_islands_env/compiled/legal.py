"""What the seat to move may do. Each `offer` writes one phase's moves into `offers`."""

from small_islands_env.compiled import board, cards
from small_islands_env.compiled.jit import rule, wide
from small_islands_env.compiled.records import Record
from small_islands_env.engine.actions import PAIRS
from small_islands_env.engine.constants import (
    ANY_TOKEN,
    HAND,
    HOUSES,
    MIN_ISLAND_SIZE,
    SIZE,
    SPOTS,
)


@rule
def withdraw(game: Record, offers: Record, tables: Record) -> None:
    for action in range(tables.phase_spans[game.phase, 0], tables.phase_spans[game.phase, 1]):
        offers.all[action] = False
    offers["pass"][0] = False


@rule
def offer_cards(offers: Record) -> None:
    for pair in range(len(PAIRS)):
        offers.choose[pair] = True


@rule
def offer_turn(game: Record, offers: Record) -> bool:
    for slot in range(HAND):
        offers.take[slot] = game.market[slot] > 0
    can_move: bool = game.market[0] > 0
    if game.navigation == 0:
        own, grey = game.seats[game.seat].own_ship == 0, game.grey_ships > 0
        for cell in range(wide(game.cells_used)):
            fits = board.ship_fits(game, cell)
            offers.ship[cell], offers.grey[cell] = fits & own, fits & grey
            can_move |= fits & (own | grey)
    return can_move


@rule
def offer_placing(game: Record, offers: Record, tables: Record) -> None:
    hand, some_fit = game.secrets[game.seat].hand, False
    for slot in range(HAND):
        for rotation in range(4):
            tile = wide(hand[slot])
            for cell in range(wide(game.cells_used)):
                fits = board.tile_fits(game, tables, tile, rotation, cell)
                offers.place[slot, rotation, cell] = fits
                some_fit |= fits
    if not some_fit:
        for slot in range(HAND):
            offers.discard[slot] = hand[slot] > 0


@rule
def offer_bonus(game: Record, offers: Record) -> bool:
    tokens, can_use = game.seats[game.seat].tokens, False
    for pair in range(len(PAIRS)):
        old, new = PAIRS[pair, 0], PAIRS[pair, 1]
        if tokens[new] or tokens[ANY_TOKEN]:
            for island in range(game.regions_laid + 1):
                offers.cover[pair, island] = shows = game.islands[old, island] > 0
                can_use |= shows
    for token in range(len(tokens)):
        if tokens[token]:
            for region in range(game.regions_laid + 1):
                offers.port[token, region] = has_room = game.port_room[region] > 0
                can_use |= has_room
    offers["pass"][0] = can_use
    return can_use


@rule
def offer_houses(game: Record, offers: Record, tables: Record) -> bool:
    can_build = False
    for island in range(game.regions_laid + 1):
        if may_build(game, tables, island):
            offers.house[island] = can_build = True
    offers["pass"][0] = can_build
    return can_build


@rule
def offer_nothing(offers: Record) -> None:
    offers["pass"][0] = True


@rule
def may_build(game: Record, tables: Record, island: int) -> bool:
    seat, counts = game.seats[game.seat], game.islands[:, island]
    if counts[SIZE] < MIN_ISLAND_SIZE or seat.houses_allowed == 0:
        return False
    if game.house_spots and counts[SPOTS] <= counts[HOUSES]:
        return False
    for house in range(seat.houses_built):
        if game.island_of[seat.house_region[house]] == island:
            return False
    return cards.meets(tables.cards, game.secrets[game.seat].played[0], counts)
