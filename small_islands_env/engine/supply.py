"""Moving tiles and cards between the pile, the market, the decks and the hands."""

from functools import cache

import numpy as np

from small_islands_env.engine.constants import HAND, HIDDEN_TILE, some
from small_islands_env.engine.indexing import gather, scatter
from small_islands_env.engine.state import State
from small_islands_env.typing import Array, Index

_FIRST_LEFT, _SECOND_LEFT = np.array([[1, 0, 0], [2, 2, 1]])  # by the slot taken


def draw_first_tiles(state: State, games: Index) -> None:
    """Two tiles for each player, then three for the market."""
    players, size = state.rules.players, state.lookup.pile_size
    drawn = state.pile[games, size - 2 * players - HAND : size][:, ::-1]
    state.hand[games, :players, :2] = drawn[:, :-HAND].reshape(-1, players, 2)
    state.open_hand[games, :players, :2] = HIDDEN_TILE
    state.market[games] = drawn[:, -HAND:]
    state.offered_at[games[:, None], drawn[:, -HAND:]] = 1
    state.pile_size[games] = size - drawn.shape[1]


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
    games = games[state.pile_size[games] > 0]
    left = state.pile_size[games] - 1
    tile = state.pile[games, left]
    state.pile_size[games] = left
    state.market[games, HAND - 1] = tile
    state.offered_at[games, tile] = state.clock[games]
    state.navigation[games] = np.maximum(state.navigation[games], 1) - 1


def deal_cards(state: State, games: Index) -> None:
    """Top up every player to three cards of each deck. After the first round, each holds one."""
    players, round_ = state.rules.players, state.round[games]
    picks = _picks(players).take(round_ > 0, axis=0)
    for deck, name in enumerate(state.rules.decks):
        size = len(state.lookup.cards.decks[name])
        order = gather(state.card_orders[:, :, deck, :size], games, round_)
        kept = state.kept[games, :players, deck]
        is_kept = some(order == kept.T[..., None], 0)
        rows = np.arange(len(games))[:, None]
        on_offer = np.concatenate([kept, order[rows, is_kept.argsort(kind="stable")]], axis=1)
        state.last_cards[games, :players, deck] = state.cards[games, :players, deck]
        state.cards[games, :players, deck] = on_offer[rows[..., None], picks]
    state.played.view(np.uint16)[games, :players, 0] = 0  # both decks
    state.kept.view(np.uint16)[games, :players, 0] = 0


@cache
def _picks(players: int) -> Index:
    """[first round or later, player, slot] Places among the kept cards, then the rest of a deck."""
    first = players + np.arange(players * HAND).reshape(players, HAND)
    later = np.column_stack([np.arange(players), players + np.arange(players * 2).reshape(-1, 2)])
    return np.stack([first, later])


def take_out(tiles: Array, rows: tuple[Array, ...], slot: Array) -> Array:
    """Take a tile out of each of these rows of three, and move the rest up."""
    before, starts = gather(tiles, *rows).ravel(), np.arange(0, HAND * len(slot), HAND)
    after = np.zeros((len(slot), HAND), np.uint8)
    after[:, 0] = before[starts + _FIRST_LEFT[slot]]
    after[:, 1] = before[starts + _SECOND_LEFT[slot]]
    scatter(tiles, *rows, rows=after)
    tile: Array = before[starts + slot]
    return tile
