"""The start of a game: its first position, and its deal.

Deals come from a counter-based hash, so they are the same for any batch size and version of NumPy.
"""

from functools import lru_cache

import numpy as np

from small_islands_env.components.model import DIFFICULTIES, TOKENS
from small_islands_env.engine import board, constants, flow, legal
from small_islands_env.engine.constants import AUTOMATON, FITS_NOTHING, position_of
from small_islands_env.engine.state import State
from small_islands_env.rules import Rules
from small_islands_env.typing import Array, Index


def start(state: State, games: Index, seed: int) -> None:
    """Put these games at their first move, with the deals of that seed and their `resets`."""
    first, index, resets = opening(state.rules), state.index[games], state.resets[games]
    state.rows[games], state.legal[games] = first.rows, first.legal
    state.index[games], state.resets[games] = index, resets
    deal(state, games, seed)
    begin(state, games)


def restart(state: State) -> None:
    """Start games that have had no move once more, after other deals were written into them."""
    first, hidden = opening(state.rules), state.records["hidden"].copy()
    state.rows[:], state.legal[:] = first.rows, first.legal
    state.records["hidden"] = hidden
    begin(state, state.games)


def begin(state: State, games: Index) -> None:
    """A fixed board has no setup moves, so tiles and cards are drawn as soon as there is a deal."""
    if state.rules.board.tiles:
        flow.begin_first_round(state, games)
        flow.carry_on(state)


@lru_cache(maxsize=64)
def opening(rules: Rules) -> State:
    """One game without a deal: fixed tiles lie, or the first does and seat 0 holds the rest."""
    state, components = State.blank(rules, 1), rules.component_set
    state.players[:], state.house_spots[:] = rules.players, rules.house_spots
    state.advanced[:] = rules.mode == "advanced"
    state.clock[:] = 1
    state.pile_size[:] = len(components.tiles)
    state.grey_ships[:] = rules.grey_ships
    state.tokens[:, : rules.players] = [token in components.bonus_tokens for token in TOKENS]
    state.tile_ports[:, : len(state.lookup.tiles.ports)] = state.lookup.tiles.ports
    if rules.solo:
        state.score[:, AUTOMATON] = components.solo[DIFFICULTIES.index(rules.difficulty)]

    state.cells[:] = FITS_NOTHING
    starting = [state.lookup.tiles.names.index(tile.name) for tile in components.starting_tiles]
    for tile, (x, y, rotation) in zip(starting, rules.board.tiles or [(0, 0, 0)], strict=False):
        cell = _slot_of(state, position_of(x, y))
        board.lay_tile(state, state.games, *np.array([[tile], [rotation], [cell]]))
    if not rules.board.tiles:
        state.hand[:, 0] = state.open_hand[:, 0] = starting[1:]
        legal.allow_placing(state, state.games)
    return state


def _slot_of(state: State, position: int) -> int:
    """A cell that touches no tile is not in the list, and gets a slot now."""
    positions = state.cell_position[0]
    if position not in positions:
        positions[state.cells_used[0]] = position
        state.cells_used[0] += 1
    return int((positions == position).argmax())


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
