"""What the seat to move may do. Each `allow_…` writes one phase's moves into `mask`."""

import numpy as np

from small_islands_env._plumbing.jit import rule, wide
from small_islands_env.compiled import scoring
from small_islands_env.compiled.machine import RUN, clear, flag, nonzero_bits, trailing_zeros
from small_islands_env.compiled.records import Record
from small_islands_env.engine import constants
from small_islands_env.engine.actions import PAIRS
from small_islands_env.engine.constants import HOUSES, MIN_ISLAND_SIZE, SHIP_CLASH, SIZE, SPOTS
from small_islands_env.typing import Array, Bools, Index


@rule
def spans(lookup: Record, phase: int) -> tuple[tuple[int, int], tuple[int, int]]:
    """The two runs of action numbers that a phase may allow."""
    runs = lookup.phase_spans[phase]
    return (wide(runs[0, 0]), wide(runs[0, 1])), (wide(runs[1, 0]), wide(runs[1, 1]))


@rule
def forbid_all(mask: Array, lookup: Record, phase: int) -> None:
    for start, stop in spans(lookup, phase):
        clear(mask[start:stop])


@rule
def allow_cards(mask: Record, lookup: Record) -> None:
    for pair in range(len(PAIRS)):
        mask.choose[pair] = lookup.card_pairs[pair]


@rule
def allow_turn(game: Record, mask: Record) -> bool:
    for slot in range(len(game.market)):
        mask.take[slot] = game.market[slot] > 0
    can_move: bool = game.market[0] > 0
    if game.navigation == 0:
        if game.seats[game.seat].own_ship == 0:
            can_move |= _allow_cells(game, mask.ship, SHIP_CLASH)
        if game.grey_ships > 0:
            can_move |= _allow_cells(game, mask.grey, SHIP_CLASH)
    return can_move


@rule
def allow_placing(game: Record, mask: Record, lookup: Record) -> None:
    hand, some_fit = game.secrets[game.seat].hand, False
    for slot in range(len(hand)):
        for rotation in range(4):
            clash = wide(lookup.tiles.clash[hand[slot], rotation])
            some_fit |= _allow_cells(game, mask.place[slot, rotation], clash)
    if not some_fit:
        for slot in range(len(hand)):
            mask.discard[slot] = hand[slot] > 0


@rule
def allow_bonus(game: Record, mask: Record) -> bool:
    tokens, can_use = game.seats[game.seat].tokens, False
    for pair in range(len(PAIRS)):
        old, new = PAIRS[pair, 0], PAIRS[pair, 1]
        if tokens[new] or tokens[constants.ANY_TOKEN]:
            can_use |= _allow_regions(game, mask.cover[pair], game.islands[old])
    for token in range(len(tokens)):
        if tokens[token]:
            can_use |= _allow_regions(game, mask.port[token], game.port_room)
    mask["pass"][0] = can_use
    return can_use


@rule
def allow_houses(game: Record, mask: Record, lookup: Record) -> bool:
    can_build = False
    for island in range(game.regions_laid + 1):
        mask.house[island] = allowed = may_build(game, lookup, island)
        can_build |= allowed
    mask["pass"][0] = can_build
    return can_build


@rule
def allow_nothing(mask: Record) -> None:
    mask["pass"][0] = True


@rule
def may_build(game: Record, lookup: Record, island: int) -> bool:
    seat, counts = game.seats[game.seat], game.islands[:, island]
    if counts[SIZE] < MIN_ISLAND_SIZE:
        return False
    allowed: bool = seat.houses_allowed > 0  # `&`, as a branch that is hard to foresee costs more
    allowed &= (counts[SPOTS] > counts[HOUSES]) | (game.house_spots == 0)
    for house in range(len(seat.house_region)):
        allowed &= game.island_of[seat.house_region[house]] != island
    allowed &= scoring.meets(lookup.cards, game.secrets[game.seat].played[0], counts)
    return allowed  # type: ignore[no-any-return]


@rule
def _allow_cells(game: Record, flags: Array, clash: int) -> bool:
    """Allow the cells where a piece fits. Returns whether there are any."""
    found = False
    for at in range(0, game.cells_used, RUN):
        found |= flag(flags, game.cells, min(at, len(game.cells) - RUN), clash, False)
    return found


@rule
def _allow_regions(game: Record, flags: Array, counts: Array) -> bool:
    """Allow the regions whose count is above 0. Returns whether there are any."""
    found = False
    for at in range(0, game.regions_laid + 1, RUN):
        found |= flag(flags, counts, min(at, len(game.island_of) - RUN), -1, True)
    return found


_RUN = 64  # flags that the CPU sums at once


@rule
def pick(mask: Bools, share: float) -> int:
    count = np.uint16(0)  # narrow, so that many fit in a vector
    for action in range(len(mask)):
        count = np.uint16(count + mask[action])
    if count == 0:
        return -1
    left, at = int(share * count), 0
    while at + _RUN <= len(mask):
        run, in_run = mask[at : at + _RUN], np.uint8(0)
        for action in range(_RUN):
            in_run = np.uint8(in_run + run[action])
        if in_run > left:
            break
        left, at = left - wide(in_run), at + _RUN
    while left >= 0:
        left, at = left - mask[at], at + 1
    return at - 1


@rule
def list_allowed(mask: Array, start: int, stop: int, actions: Index, count: int) -> int:
    """Append the allowed actions of a span to the `count` in `actions`, while there is room."""
    for wanted in range(start, stop, RUN):
        at = min(wanted, len(mask) - RUN)
        bits = nonzero_bits(mask, at) >> (wanted - at) & (1 << min(stop - wanted, RUN)) - 1
        while bits:
            if count < len(actions):
                actions[count] = wanted + trailing_zeros(bits)
            count, bits = count + 1, bits & bits - 1
    return count
