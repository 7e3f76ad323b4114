"""Observations: their fields by name, their layout, and the cards that options show early."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.engine.actions import KINDS
from small_islands_env.engine.blocks import Capacity, fields
from small_islands_env.engine.constants import BONUS, MAX_SEATS, TURN
from small_islands_env.engine.fields import LAYOUT_VERSION, Public, Seat, Secrets, Viewpoint
from small_islands_env.engine.lookup import Lookup, lookup_for
from small_islands_env.engine.observing import BLOCKS, clockwise, observation_dtype
from small_islands_env.engine.state import State
from small_islands_env.rules import Rules
from small_islands_env.typing import Array, Bools, Bytes


class Observation(Viewpoint, Public, Seat, Secrets):
    """Observations [B, O] as named arrays [B, …] that share their memory; one [O] gives B = 1.

    Arrays by seat are [B, 4, …], with the observer first. docs/environment.md lists them all.
    """

    def __init__(self, rules: Rules, observations: ArrayLike) -> None:
        self.rules = checks.instance(rules, "rules", Rules)
        self.lookup = lookup_for(rules.component_set)
        self.records = _records_of(self.lookup.capacity, observations)  # [B]
        self.rows: Bytes = self.records[:, None].view(np.uint8)  # [B, O]

    def __len__(self) -> int:
        return len(self.rows)


def _records_of(capacity: Capacity, observations: ArrayLike) -> Array:
    """[B] Observations as structured records, without a copy if they are contiguous bytes."""
    given, dtype = np.atleast_2d(np.asarray(observations)), observation_dtype(capacity)
    if given.ndim != 2 or given.shape[1] != dtype.itemsize or given.dtype.kind not in "uif":
        raise InvalidInput(
            f"observations: must be numbers of shape [B, {dtype.itemsize}] for these components, "
            f"not {given.dtype} of shape {list(np.shape(observations))}"
        )
    with np.errstate(invalid="ignore"):
        rows = np.ascontiguousarray(given, np.uint8)
    if given.dtype != np.uint8 and not np.array_equal(rows, given):
        raise InvalidInput("observations: must be whole numbers from 0 to 255")
    return rows.view(dtype)[:, 0]


def check_bounds(lookup: Lookup, records: Array) -> None:
    highest = records[:, None].view(np.uint8).max(axis=0, initial=0)
    if (highest > observation_high(lookup)).any():
        raise InvalidInput("observations: a value is out of its bounds")


@lru_cache(maxsize=64)
def observation_high(lookup: Lookup) -> Bytes:
    """[O] The highest value of each byte. Padding gets 1, as libraries warn of an empty range."""
    records = np.zeros(1, observation_dtype(lookup.capacity))
    for block_name, block in BLOCKS.items():
        for name, field in fields(block):
            high = field.bound(lookup.capacity)
            # Below its top byte, a wide number's bytes take every value.
            records[block_name][name] = high | (256 ** ((high.bit_length() - 1) // 8) - 1)
    public = records["public"]
    public["navigation"] = np.maximum(public["navigation"], lookup.numbers.navigation)
    bounds: Bytes = np.maximum(records.view(np.uint8), 1)
    bounds.flags.writeable = False
    return bounds


def in_turns(phase: Array) -> Bools:
    """Between the choice of cards and the scoring: while played cards are secrets."""
    during: Bools = (phase >= TURN) & (phase <= BONUS)
    return during


def shown_early(seen: Observation, privileged: bool = False) -> Bools:
    """[B, 4] The seats, from the observer on, whose played cards an option shows it now."""
    rules, seats = seen.rules, clockwise(seen.rules.seats)
    shown = np.isin(seats, rules.face_up)  # [observer, 4]
    shown[np.isin(seats[:, 0], rules.reveal) | privileged] |= (np.arange(MAX_SEATS) > 0) & (
        np.arange(MAX_SEATS) < rules.players
    )
    now: Bools = shown[seen.observer] & in_turns(seen.phase)[:, None]
    return now


def show_cards(state: State, observations: Bytes, privileged: bool = False) -> None:
    seen = Observation(state.rules, observations)
    games, places = shown_early(seen, privileged).nonzero()
    seats = clockwise(state.rules.seats)[seen.observer[games], places]
    seen.revealed[games, places, seen.round[games]] = state.played[games, seats]


@dataclass(frozen=True, eq=False)
class Layout:
    """The same for every player count and mode; it depends on the components alone."""

    version: int
    observation_size: int
    action_size: int
    observation_high: Bytes  # [O] every byte is from 0 to this
    actions: dict[str, slice]  # the numbers of each kind of move: "place", "ship", …
    tiles: tuple[str, ...]  # names by the numbers in an observation; 0 is none
    cards: tuple[str, ...]


def layout(rules: Rules) -> Layout:
    lookup = lookup_for(checks.instance(rules, "rules", Rules).component_set)
    high = np.array(observation_high(lookup))
    spans = dict(zip(KINDS, lookup.actions.spans, strict=True))
    names = lookup.tiles.names, lookup.cards.names
    return Layout(LAYOUT_VERSION, len(high), lookup.actions.size, high, spans, *names)
