"""What the seat to move may do. Each `offer` writes one phase's moves into `offers`."""

from small_islands_env.compiled import cards
from small_islands_env.compiled.jit import rule, wide
from small_islands_env.compiled.machine import RUN, clear, flag
from small_islands_env.compiled.records import Record
from small_islands_env.engine.actions import PAIRS
from small_islands_env.engine.constants import (
    ANY_TOKEN,
    HAND,
    HOUSES,
    HOUSES_PER_SEAT,
    MIN_ISLAND_SIZE,
    SHIP_CLASH,
    SIZE,
    SPOTS,
    Array,
)


@rule
def withdraw(game: Record, offers: Record, tables: Record) -> None:
    clear(offers.all[tables.phase_spans[game.phase, 0] : tables.phase_spans[game.phase, 1]])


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
        if game.seats[game.seat].own_ship == 0:
            can_move |= _offer_cells(game, offers.ship, wide(SHIP_CLASH))
        if game.grey_ships > 0:
            can_move |= _offer_cells(game, offers.grey, wide(SHIP_CLASH))
    return can_move


@rule
def offer_placing(game: Record, offers: Record, tables: Record) -> None:
    hand, some_fit = game.secrets[game.seat].hand, False
    for slot in range(HAND):
        for rotation in range(4):
            clash = wide(tables.tiles.clash[hand[slot], rotation])
            some_fit |= _offer_cells(game, offers.place[slot, rotation], clash)
    if not some_fit:
        for slot in range(HAND):
            offers.discard[slot] = hand[slot] > 0


@rule
def offer_bonus(game: Record, offers: Record) -> bool:
    tokens, can_use = game.seats[game.seat].tokens, False
    for pair in range(len(PAIRS)):
        old, new = PAIRS[pair, 0], PAIRS[pair, 1]
        if tokens[new] or tokens[ANY_TOKEN]:
            can_use |= _offer_regions(game, offers.cover[pair], game.islands[old])
    for token in range(len(tokens)):
        if tokens[token]:
            can_use |= _offer_regions(game, offers.port[token], game.port_room)
    offers["pass"][0] = can_use
    return can_use


@rule
def offer_houses(game: Record, offers: Record, tables: Record) -> bool:
    can_build = False
    for island in range(game.regions_laid + 1):
        offers.house[island] = allowed = may_build(game, tables, island)
        can_build |= allowed
    offers["pass"][0] = can_build
    return can_build


@rule
def offer_nothing(offers: Record) -> None:
    offers["pass"][0] = True


@rule
def may_build(game: Record, tables: Record, island: int) -> bool:
    seat, counts = game.seats[game.seat], game.islands[:, island]
    if counts[SIZE] < MIN_ISLAND_SIZE:
        return False
    allowed: bool = seat.houses_allowed > 0  # `&`, as a branch that is hard to foresee costs more
    allowed &= (counts[SPOTS] > counts[HOUSES]) | (game.house_spots == 0)
    for house in range(HOUSES_PER_SEAT):
        allowed &= game.island_of[seat.house_region[house]] != island
    allowed &= cards.meets(tables.cards, game.secrets[game.seat].played[0], counts)
    return allowed  # type: ignore[no-any-return]


@rule
def _offer_cells(game: Record, offered: Array, clash: int) -> bool:
    """Offer the cells where a piece fits. Returns whether there are any."""
    found = False
    for at in range(0, game.cells_used, RUN):
        found |= flag(offered, game.cells, min(at, len(game.cells) - RUN), clash, False)
    return found


@rule
def _offer_regions(game: Record, offered: Array, counts: Array) -> bool:
    """Offer the regions whose count is above 0. Returns whether there are any."""
    found = False
    for at in range(0, game.regions_laid + 1, RUN):
        found |= flag(offered, counts, min(at, len(game.island_of) - RUN), -1, True)
    return found
