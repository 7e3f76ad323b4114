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
from small_islands_env.features.appraisal import LANES, ONE, ZERO, missing, worth_of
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
def try_regions(
    seen: Record, lookup: Record, memory: Record, record: Record, role: int, pay: float
) -> int:
    """Add each region to an island in turn, wherever its shores may be, and note its new worth.

    Returns the count by place of those after which the played (0) or kept (1) mission is met.
    """
    supply, new, counts = memory.supply, memory.supply.counts, record.site.counts
    deck, card = lookup.decks[memory.missions], record.choices[role].mission
    per, reward = lookup.decks[memory.rewards].per, record.choices[role].reward
    scale, used = single(reward >= 0) / lookup.unit, np.int32(record.used_tile)
    rates = (
        per[0, reward] * scale,
        per[1, reward] * scale,
        per[2, reward] * scale,
        per[TEMPLE, reward] * scale,
        per[PORT, reward] * scale,
    )
    a, b, c, temples, ports = counts[0], counts[1], counts[2], counts[TEMPLE], counts[PORT]
    room = counts[SPOTS] - counts[HOUSES] if seen.public.house_spots else counts[SIZE]
    met = 0
    for start in range(0, supply.size, LANES):
        for lane in range(LANES):
            at = unsigned(start + lane)
            da, db, dc, dt, dp = new[0, at], new[1, at], new[2, at], new[TEMPLE, at], new[PORT, at]
            lack = missing(deck, card, a + da, b + db, c + dc, temples + dt, ports + dp)
            lack += single(room + new[SPOTS, at] < ONE)
            gain = da * rates[0] + db * rates[1] + dc * rates[2] + dt * rates[3] + dp * rates[4]
            supply.worth[at] = worth_of(pay + min(gain, ONE + ONE), lack)
            met += supply.place[at] * ((lack == ZERO) & (supply.tile[at] != used))
    return met


@inner
def note_promise(memory: Record, role: int, worth: float) -> None:
    """After `try_regions` on an island of the board: each region's best gain so far."""
    supply = memory.supply
    for at in range(supply.size):
        supply.promise[role, at] = max(supply.promise[role, at], supply.worth[at] - single(worth))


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
