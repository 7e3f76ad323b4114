"""The start of a game: its first position, and its deal."""

import numpy as np

from small_islands_env._plumbing.jit import rule, wide
from small_islands_env.compiled import flow
from small_islands_env.compiled.machine import copy, stack_array
from small_islands_env.compiled.records import Record
from small_islands_env.engine import constants
from small_islands_env.typing import Array


@rule
def start(game: Record, mask: Record, lookup: Record, seed: np.uint64) -> None:
    """`lookup.first` is the game without a deal that the NumPy engine's `opening` makes."""
    index, resets = game.index, game.resets
    copy(game.bytes, lookup.first)
    copy(mask.all, lookup.first_mask)
    game.index, game.resets = index, resets
    deal(game, lookup, seed)
    begin(game, mask, lookup)


@rule
def begin(game: Record, mask: Record, lookup: Record) -> None:
    if lookup.fixed_board:
        flow.carry_on(game, mask, lookup, flow.begin_first_round(game, lookup))


@rule
def deal(game: Record, lookup: Record, seed: np.uint64) -> None:
    key = mix(
        mix(mix(seed + constants.GOLDEN) + game.index * constants.GOLDEN)
        + game.resets * constants.GOLDEN
    )
    pile = game.pile[: lookup.pile_size]
    orders(key, constants.TILE_STREAM, 0, lookup.first_tile, pile)
    for deck in range(lookup.decks):
        for round_ in range(lookup.rounds):
            order = game.card_orders[round_, deck][: lookup.deck_sizes[deck]]
            orders(key, constants.CARD_STREAM + deck, round_, wide(lookup.first_cards[deck]), order)
    if game.advanced:
        for won in range(lookup.discoveries):
            order = game.discovery_orders[won][: lookup.discoveries]
            orders(key, constants.DISCOVERY_STREAM, won, 0, order)
    if lookup.solo:
        for round_ in range(constants.ROUNDS):
            number = numbers(key, constants.EXPEDITION_STREAM, round_)
            game.expeditions[round_] = number % np.uint64(constants.MAX_EXPEDITION + 1)


@rule
def orders(key: np.uint64, stream: int, nth: int, first: int, order: Array) -> None:
    """Fill `order` with a stream's nth permutation of the numbers from `first` on."""
    length, drawn = len(order), stack_array()
    for item in range(length):
        drawn[item] = numbers(key, stream, nth * length + item)
    for item in range(length):
        rank = 0  # counting has no branch, so for so few it beats a sort
        for other in range(length):
            rank += drawn[other] < drawn[item]
        order[rank] = first + item


@rule
def numbers(key: np.uint64, stream: int, nth: int) -> np.uint64:
    return mix(key + np.uint64(stream * constants.STREAM_LENGTH + nth + 1) * constants.GOLDEN)


@rule
def mix(value: np.uint64) -> np.uint64:
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))
