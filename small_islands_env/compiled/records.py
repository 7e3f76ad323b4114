"""The engine's arrays seen as records, which compiled code passes around as bare pointers.

`game` is one row of a state: `game.phase`, `game.seats[seat].score`, `game.secrets[seat].hand`.
`mask` is its row of `legal`, by kind of action. `lookup` holds the components and the rules.
"""

from functools import cache, lru_cache
from typing import Any, NamedTuple, cast

import numpy as np

from small_islands_env._plumbing.jit import without_bools
from small_islands_env.compiled.machine import CACHE_LINE
from small_islands_env.components.model import DECKS
from small_islands_env.engine.actions import KINDS, Actions
from small_islands_env.engine.blocks import LARGEST, Capacity, span
from small_islands_env.engine.constants import MAX_SEATS
from small_islands_env.engine.fields import MAX_CARDS
from small_islands_env.engine.lookup import lookup_for
from small_islands_env.engine.observing import observation_dtype, opaque, padding
from small_islands_env.engine.opening import opening
from small_islands_env.engine.state import State, state_dtype
from small_islands_env.rules import Rules
from small_islands_env.typing import Array

Record = Any
DType = np.dtype[np.void]

# The bytes from the start of a field on that most steps touch: the early cells, islands and seats.
_HOT = {"seat": 200, "players": 300, "cell_edges": 130, "islands": 1500, "secrets": 70}
_BOARD = ("cells", "offered_at")  # the first field that describes the board, and the first after it


class Views(NamedTuple):
    games: Array  # [B]
    mask: Array  # [B]
    lookup: Array  # [1]
    seen: Array  # [0] of the type of observations


def views(state: State) -> Views:
    """Records that share the state's memory."""
    known: Views | None = state.compiled
    if known is None:
        game, mask, seen = dtypes(state.lookup.capacity)
        games, legal = state.rows.view(game)[:, 0], state.legal.view(mask)[:, 0]
        known = state.compiled = Views(games, legal, packed_lookup(state.rules), np.empty(0, seen))
    return known


@cache
def dtypes(capacity: Capacity) -> tuple[DType, DType, DType]:
    """Of a game, its mask and an observation. Fields in plain bytes overlap the named ones."""
    whole: Any = without_bools(state_dtype(capacity))
    game = {name: whole.fields[name] for name in ("seats", "secrets")}
    for block in ("hidden", "public"):
        kind, start = whole.fields[block]
        game |= {name: (field, start + at) for name, (field, at) in kind.fields.items()}
    game |= _as_bytes(whole)

    actions = Actions(capacity)
    kinds = zip(KINDS, actions.shapes, actions.starts, strict=True)
    mask = {kind: (np.dtype((np.uint8, shape)), start) for kind, shape, start in kinds}
    mask["all"] = (np.dtype((np.uint8, (actions.size,))), 0)
    seen = _as_bytes(observation_dtype(capacity))
    return np.dtype(cast(Any, game)), np.dtype(cast(Any, mask)), np.dtype(cast(Any, seen))


def _as_bytes(dtype: DType) -> dict[str, Any]:
    fields: dict[str, Any] = {"bytes": (np.dtype((np.uint8, (dtype.itemsize,))), 0)}
    for block in dtype.names or ():
        shape = (*dtype[block].shape, dtype[block].base.itemsize)
        fields[f"{block}_bytes"] = (np.dtype((np.uint8, shape)), span(dtype, block).start)
    public, front = span(dtype, "public"), span(opaque(dtype), "front")
    board, after = (public.start + span(dtype["public"], name).start for name in _BOARD)
    runs = {"front": (front.start, front.stop), "before_board": (public.start, board)}
    runs |= {"board": (board, after), "after_board": (after, public.stop)}
    fields |= {name: (np.dtype((np.uint8, (b - a,))), a) for name, (a, b) in runs.items()}
    return fields


@lru_cache(maxsize=64)
def packed_lookup(rules: Rules) -> Array:
    """[1] Padded to the largest component set, so that a new set needs no new compilation."""
    lookup, numbers = lookup_for(rules.component_set), rules.numbers
    tiles, cards, actions = vars(lookup.tiles), vars(lookup.cards), lookup.actions
    decks = [lookup.cards.decks[name] for name in rules.decks]
    return _record(
        tiles=_record(**{k: _pad(v, LARGEST.tiles, 0) for k, v in _arrays(tiles).items()}),
        cards=_record(**{k: _pad(v, MAX_CARDS + 1, -1) for k, v in _arrays(cards).items()}),
        moves=actions.table,
        phase_spans=actions.phase_spans,
        discovery_values=_pad(lookup.discovery_values, LARGEST.discoveries, 0),
        hot_bytes=_hot_bytes(lookup.capacity),
        padding=padding(lookup.capacity).astype(np.uint16),
        board_end=span(dtypes(lookup.capacity)[2], "after_board").start,
        discoveries=len(lookup.discovery_values),
        pile_size=lookup.pile_size,
        first_tile=lookup.pile_tiles.start,
        card_pairs=lookup.card_pairs,
        rounds=numbers.rounds,
        navigation=numbers.navigation,
        hand=numbers.hand,
        market=numbers.market,
        cards_held=numbers.cards,
        houses=numbers.houses,
        houses_per_round=numbers.houses_per_round,
        fixed_board=bool(rules.board.tiles),
        decks=len(decks),
        deck_sizes=_pad(np.array([len(deck) for deck in decks]), len(DECKS), 0),
        first_cards=_pad(np.array([deck[0] for deck in decks]), len(DECKS), 0),
        players=rules.players,
        seats=rules.seats,
        solo=rules.solo,
        next_seat=((np.arange(MAX_SEATS) + 1) % rules.seats).astype(np.uint8),
        first=opening(rules).rows[0],
        first_mask=opening(rules).legal[0],
        usable=lookup.usable,
    )[None]


def _hot_bytes(capacity: Capacity) -> Array:
    """A byte in each cache line of a game that most steps touch."""
    fields: Any = dtypes(capacity)[0].fields
    runs = [(fields[name][1], length) for name, length in _HOT.items()]
    return np.array([byte for at, n in runs for byte in range(at, at + n, CACHE_LINE)], np.uint16)


def _arrays(attributes: dict[str, Any]) -> dict[str, Array]:
    return {name: value for name, value in attributes.items() if isinstance(value, np.ndarray)}


def _pad(values: Array, length: int, axis: int) -> Array:
    widths = [(0, 0)] * values.ndim
    widths[axis] = (0, length - values.shape[axis])
    return np.pad(values, widths)


def _record(**values: Any) -> Array:
    arrays = {name: np.asarray(value) for name, value in values.items()}
    dtype = np.dtype([(k, v.dtype, v.shape) for k, v in arrays.items()], align=True)
    record = np.zeros((), without_bools(dtype))
    for name, array in arrays.items():
        record[name] = array
    return record
