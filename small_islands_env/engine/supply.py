"""Moving tiles and cards between the pile, the market, the decks and the hands."""

from functools import cache

import numpy as np

from small_islands_env.engine.constants import HAND, HIDDEN_TILE, some
from small_islands_env.engine.indexing import gather, scatter
from small_islands_env.engine.state import State
from small_islands_env.typing import Array, Index

_FIRST_LEFT, _SECOND_LEFT = np.array([[1, 0, 0], [2, 2, 1]])  # by the slot taken


def draw_first_tiles(state: State, games: Index) -> None:
    """A hand for each player, then the market."""
    players, size, numbers = state.rules.players, state.lookup.pile_size, state.rules.numbers
    in_hands = numbers.hand * players
    left = size - in_hands - numbers.market
    hands, market = np.split(state.pile[games, left:size][:, ::-1], [in_hands], axis=1)
    state.hand[games, :players, : numbers.hand] = hands.reshape(len(games), players, numbers.hand)
    state.open_hand[games, :players, : numbers.hand] = HIDDEN_TILE
    state.market[games, : numbers.market] = market
    state.offered_at[games[:, None], market] = 1
    state.pile_size[games] = left


def take_from_market(state: State, games: Index, seat: Array, slot: Array) -> Array:
    tile = take_out(state.market, (games,), slot)
    state.taken_at[games, seat, tile] = state.clock[games]
    return tile


def take_from_hand(state: State, games: Index, seat: Array, slot: Array) -> Array:
    """The gap closes, so an open hand does not show which of two hidden tiles was drawn first."""
    tile = take_out(state.hand, (games, seat), slot)
    take_out(state.open_hand, (games, seat), slot)
    state.played_at[games, seat, tile] = state.clock[games]
    return tile


def refill_market(state: State, games: Index) -> None:
    state.navigation[games] = np.maximum(state.navigation[games], 1) - 1
    games = games[state.pile_size[games] > 0]
    left = state.pile_size[games] - 1
    tile = state.pile[games, left]
    state.pile_size[games] = left
    state.market[games, state.rules.numbers.market - 1] = tile
    state.offered_at[games, tile] = state.clock[games]


def deal_cards(state: State, games: Index) -> None:
    """Top up every player's cards of each deck. A card that it kept stays its first."""
    players, round_, cards = state.rules.players, state.round[games], state.rules.numbers.cards
    picks = _picks(players, cards).take(round_ > 0, axis=0)
    for deck, name in enumerate(state.rules.decks):
        size = len(state.lookup.cards.decks[name])
        order = gather(state.card_orders[:, :, deck, :size], games, round_)
        kept = state.kept[games, :players, deck]
        is_kept = some(order == kept.T[..., None], 0)
        rows = np.arange(len(games))[:, None]
        on_offer = np.concatenate([kept, order[rows, is_kept.argsort(kind="stable")]], axis=1)
        state.last_cards[games, :players, deck] = state.cards[games, :players, deck]
        state.cards[games, :players, deck, :cards] = on_offer[rows[..., None], picks]
    state.played.view(np.uint16)[games, :players, 0] = 0  # both decks
    state.kept.view(np.uint16)[games, :players, 0] = 0


@cache
def _picks(players: int, cards: int) -> Index:
    """[first round or later, player, slot] Places among the kept cards, then the rest of a deck."""
    first = players + np.arange(players * cards).reshape(players, cards)
    fresh = players + np.arange(players * (cards - 1)).reshape(players, cards - 1)
    return np.stack([first, np.column_stack([np.arange(players), fresh]) if cards > 1 else first])


def take_out(tiles: Array, rows: tuple[Array, ...], slot: Array) -> Array:
    """Take a tile out of each of these rows of three, and move the rest up."""
    before, starts = gather(tiles, *rows).ravel(), np.arange(0, HAND * len(slot), HAND)
    after = np.zeros((len(slot), HAND), np.uint8)
    after[:, 0] = before[starts + _FIRST_LEFT[slot]]
    after[:, 1] = before[starts + _SECOND_LEFT[slot]]
    scatter(tiles, *rows, rows=after)
    tile: Array = before[starts + slot]
    return tile
