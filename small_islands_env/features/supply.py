"""The tiles that are not yet played, and what each of their regions would do for an island."""

import numpy as np

from small_islands_env.engine.constants import (
    HAND,
    HIDDEN_TILE,
    HOUSES,
    MAX_SEATS,
    PORT,
    SIZE,
    SPOTS,
    TEMPLE,
)
from small_islands_env.features.appraisal import LANES, ONE, ZERO, missing, mission_of, worth_of
from small_islands_env.features.jit import Record, inner, single, unsigned, wide
from small_islands_env.typing import Array

# Where a tile is. Each place has a byte, so that one sum counts the regions in all four.
UNSEEN, IN_MARKET, WITH_RIVAL, IN_HAND = (1 << 8 * byte for byte in range(4))


@inner
def list_supply(seen: Record, lookup: Record, memory: Record) -> None:
    supply, place = memory.supply, memory.supply.place_of_tile
    for tile in range(len(seen.public.tile_position)):
        place[tile] = UNSEEN * (seen.public.tile_position[tile] == 0)
        for seat in range(MAX_SEATS):
            place[tile] *= seen.seats[seat].played_at[tile] == 0
    for slot in range(HAND):
        for seat in range(1, MAX_SEATS):
            if seen.seats[seat].open_hand[slot] != HIDDEN_TILE:
                place[seen.seats[seat].open_hand[slot]] = WITH_RIVAL
        place[seen.public.market[slot]], place[seen.secrets.hand[slot]] = IN_MARKET, IN_HAND
    size = supply.total = 0
    for tile in range(1, len(seen.public.tile_position)):
        for letter in range(wide(lookup.regions[tile]) * (place[tile] > 0)):
            for count in range(SPOTS + 1):
                supply.counts[count, size] = lookup.counts[tile, letter, count]
            supply.tile[size], supply.place[size] = tile, place[tile]
            supply.promise[0, size] = supply.promise[1, size] = 0
            supply.total += place[tile]
            size += 1
    supply.size = size
    for lane in range(size, size + LANES):
        supply.place[lane] = 0


@inner
def try_regions(seen: Record, lookup: Record, memory: Record, role: int) -> int:
    """Add each region to `memory.site` in turn, wherever its shores may be.

    Returns the count by place of those after which the played (0) or kept (1) mission is met.
    """
    supply, new, counts = memory.supply, memory.supply.counts, memory.site.counts
    deck, card = lookup.decks[memory.missions], memory.choices[role].mission
    a, b, c, temples, ports = counts[0], counts[1], counts[2], counts[TEMPLE], counts[PORT]
    room = counts[SPOTS] - counts[HOUSES] if seen.public.house_spots else counts[SIZE]
    mission, used, met = mission_of(deck, card), memory.used_tile, np.int32(0)
    for start in range(0, supply.size, LANES):
        for lane in range(LANES):
            at = unsigned(start + lane)
            da, db, dc, dt, dp = new[0, at], new[1, at], new[2, at], new[TEMPLE, at], new[PORT, at]
            lack = missing(mission, a + da, b + db, c + dc, temples + dt, ports + dp)
            supply.lack[at] = lack = lack + single(room + new[SPOTS, at] < ONE)
            place = supply.place[at]
            met = np.int32(met + (place if (lack == ZERO) & (supply.tile[at] != used) else 0))
    return wide(met)


@inner
def note_promises(lookup: Record, memory: Record, role: int, pay: float, worth: float) -> None:
    """After `try_regions` on an island of the board: each region's best gain so far."""
    supply, new = memory.supply, memory.supply.counts
    per, reward = lookup.decks[memory.rewards].per, memory.choices[role].reward
    scale = single(reward >= 0) / lookup.unit
    a, b, c = per[0, reward] * scale, per[1, reward] * scale, per[2, reward] * scale
    temples, ports = per[TEMPLE, reward] * scale, per[PORT, reward] * scale
    promise = supply.promise[role]
    for start in range(0, supply.size, LANES):
        for lane in range(LANES):
            at = unsigned(start + lane)
            gain = new[0, at] * a + new[1, at] * b + new[2, at] * c
            gain = gain + new[TEMPLE, at] * temples + new[PORT, at] * ports
            after = worth_of(pay + min(gain, ONE + ONE), supply.lack[at])
            promise[at] = max(promise[at], after - worth)


@inner
def sum_up_tiles(memory: Record) -> None:
    """A tile promises what its better region does."""
    supply = memory.supply
    for tile in range(len(supply.place_of_tile)):
        supply.of_tile[0, tile] = supply.of_tile[1, tile] = 0
    for at in range(supply.size):
        for role in range(2):
            tile = supply.tile[at]
            supply.of_tile[role, tile] = max(supply.of_tile[role, tile], supply.promise[role, at])


@inner
def best_promise(memory: Record, tiles: Array, role: int, but: int) -> float:
    best = ZERO
    for tile in tiles:
        best = max(best, memory.supply.of_tile[role, tile] * single(tile != but))
    return best


@inner
def counted(counts: int, place: int) -> int:
    return counts // place & 255
