"""Moving tiles and cards between the pile, the market, the decks and the hands."""

import numpy as np

from small_islands_env.engine.constants import HAND, HIDDEN_TILE, Array, Index
from small_islands_env.engine.state import State

_FIRST_LEFT, _SECOND_LEFT = np.array([[1, 0, 0], [2, 2, 1]])  # by the slot taken


def draw_first_tiles(state: State, games: Index) -> None:
    """Two tiles for each player, then three for the market."""
    players, size = state.rules.players, state.tables.pile_size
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


def deal_cards(state: State, games: Index, held: int) -> None:
    """Top up every player to three cards of each deck; each still holds `held`, 0 or 1."""
    players = state.rules.players
    state.last_cards[games, :players] = state.cards[games, :players]
    for deck, name in enumerate(state.rules.decks):
        size = len(state.tables.cards.decks[name])
        order = state.card_orders[games, state.round[games], deck, :size]
        kept = state.kept[games, :players, deck]
        order = order[(order[:, None] != kept[..., None]).all(axis=1)].reshape(len(games), -1)
        drawn = order[:, : players * (HAND - held)].reshape(len(games), players, -1)
        state.cards[games, :players, deck, 0] = kept
        state.cards[games, :players, deck, held:] = drawn
    state.played[games] = 0
    state.kept[games] = 0


def take_out(tiles: Array, rows: tuple[Array, ...], slot: Array) -> Array:
    """Take a tile out of each of these rows of three, and move the rest up."""
    tile: Array = tiles[(*rows, slot)]
    tiles[..., 0][rows] = tiles[(*rows, _FIRST_LEFT[slot])]
    tiles[..., 1][rows] = tiles[(*rows, _SECOND_LEFT[slot])]
    tiles[..., 2][rows] = 0
    return tile
