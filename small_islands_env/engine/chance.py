"""Deals from a counter-based hash: the same for any batch size and any version of NumPy."""

from functools import lru_cache

import numpy as np

from small_islands_env.engine import constants
from small_islands_env.engine.state import State
from small_islands_env.typing import Array, Index


def deal(state: State, games: Index, seed: int) -> None:
    """Fix all chance in these games, by the seed, each game's index and its count of resets."""
    rules, lookup, rounds = state.rules, state.lookup, state.rules.numbers.rounds
    keys = mix(_root(seed) + state.index[games] * constants.GOLDEN)
    keys = mix(keys + state.resets[games] * constants.GOLDEN)
    order = orders(keys, constants.TILE_STREAM, 1, lookup.pile_size)[:, 0]
    state.pile[games, : lookup.pile_size] = order + lookup.pile_tiles.start
    for deck, name in enumerate(rules.decks):
        cards = lookup.cards.decks[name]
        order = orders(keys, constants.CARD_STREAM + deck, rounds, len(cards))
        state.card_orders[games, :rounds, deck, : len(cards)] = cards[order]
    if rules.mode == "advanced":
        tokens = len(lookup.discovery_values)
        state.discovery_orders[games, :tokens, :tokens] = orders(
            keys, constants.DISCOVERY_STREAM, tokens, tokens
        )
    if rules.solo:
        state.expeditions[games] = numbers(keys, constants.EXPEDITION_STREAM, constants.ROUNDS) % (
            constants.MAX_EXPEDITION + 1
        )


@lru_cache(maxsize=16)
def _root(seed: int) -> Array:
    return mix(np.full(1, seed, np.uint64) + constants.GOLDEN)


def orders(keys: Array, stream: int, count: int, length: int) -> Index:
    """[G, count, length] Uniform permutations."""
    return numbers(keys, stream, count * length).reshape(len(keys), count, length).argsort()


def numbers(keys: Array, stream: int, count: int) -> Array:
    """[G, count] Uniform 64-bit numbers. A game's are all different, so sorting meets no tie."""
    counters = np.arange(1, count + 1, dtype=np.uint64) + np.uint64(
        stream * constants.STREAM_LENGTH
    )
    return mix(keys[:, None] + counters * constants.GOLDEN)


def mix(value: Array) -> Array:
    """The finalizer of SplitMix64, a bijection."""
    value = (value ^ (value >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> 27)) * np.uint64(0x94D049BB133111EB)
    mixed: Array = value ^ (value >> 31)
    return mixed
