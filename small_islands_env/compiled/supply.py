"""Moving tiles and cards between the pile, the market, the decks and the hands."""

from small_islands_env._plumbing.jit import rule, wide
from small_islands_env.compiled.records import Record
from small_islands_env.engine.constants import HAND, HIDDEN_TILE
from small_islands_env.typing import Array


@rule
def draw_first_tiles(game: Record, lookup: Record) -> None:
    for player in range(lookup.players):
        for slot in range(lookup.hand):
            game.secrets[player].hand[slot] = _draw(game)
            game.seats[player].open_hand[slot] = HIDDEN_TILE
    for slot in range(lookup.market):
        game.market[slot] = tile = _draw(game)
        game.offered_at[tile] = 1


@rule
def take_from_market(game: Record, slot: int) -> int:
    tile = take_out(game.market, slot)
    game.seats[game.seat].taken_at[tile] = game.clock
    return tile


@rule
def take_from_hand(game: Record, slot: int) -> int:
    seat = game.seats[game.seat]
    tile = take_out(game.secrets[game.seat].hand, slot)
    take_out(seat.open_hand, slot)
    seat.played_at[tile] = game.clock
    return tile


@rule
def refill_market(game: Record, lookup: Record) -> None:
    game.navigation -= game.navigation > 0
    if game.pile_size:
        game.market[lookup.market - 1] = tile = _draw(game)
        game.offered_at[tile] = game.clock


@rule
def deal_cards(game: Record, lookup: Record) -> None:
    for deck in range(lookup.decks):
        order, top = game.card_orders[game.round, deck], 0
        for player in range(lookup.players):
            mine = game.secrets[player]
            for slot in range(HAND):
                mine.last_cards[deck, slot] = mine.cards[deck, slot]
            mine.cards[deck, 0] = mine.kept[deck]
            for slot in range(wide(mine.kept[deck] > 0), lookup.cards_held):
                while _is_kept(game, deck, order[top]):
                    top += 1
                mine.cards[deck, slot] = order[top]
                top += 1
        for player in range(lookup.players):
            game.secrets[player].played[deck] = game.secrets[player].kept[deck] = 0


@rule
def take_out(tiles: Array, slot: int) -> int:
    tile = wide(tiles[slot])
    tiles[0] = tiles[1] if slot == 0 else tiles[0]
    tiles[1] = tiles[2] if slot <= 1 else tiles[1]
    tiles[2] = 0
    return tile


@rule
def _draw(game: Record) -> int:
    game.pile_size -= 1
    return wide(game.pile[game.pile_size])


@rule
def _is_kept(game: Record, deck: int, card: int) -> bool:
    kept = False
    for seat in range(len(game.secrets)):
        kept |= game.secrets[seat].kept[deck] == card
    return kept
