"""An island's row of features, under `memory.choices`. The island is `memory.site`."""

import numpy as np

from small_islands_env.compiled.machine import copy
from small_islands_env.engine.constants import (
    ANY_TOKEN,
    HOUSE,
    HOUSES,
    MIN_ISLAND_SIZE,
    PORT,
    SIZE,
    SPOTS,
    TEMPLE,
)
from small_islands_env.features import supply
from small_islands_env.features.appraisal import (
    FAR,
    MOST_PAY,
    ZERO,
    appraise,
    keep_best,
    missing,
    mission_of,
    pay_for,
    unfit,
    worth_of,
)
from small_islands_env.features.jit import Record, inlined, inner, single, wide
from small_islands_env.features.scratch import SLOTS
from small_islands_env.features.supply import IN_HAND, IN_MARKET, UNSEEN, WITH_RIVAL, counted
from small_islands_env.features.survey import (
    houses_left,
    houses_per_round,
    is_last_round,
    round_of_four,
    tokens_held,
)
from small_islands_env.typing import Array

EQUAL_ISLANDS, LIKE_ISLANDS, EQUAL_MOVES = range(3)  # the tables in `memory.slots`
CLOSED = 0.05  # an island with less openness cannot grow


@inner
def add_row(seen: Record, lookup: Record, memory: Record) -> int:
    """The row of a would-be island. Many differ only in their openness, or not at all."""
    new, openness = wide(memory.rows), memory.site.openness
    row = memory.island_rows[new]
    if memory.trying:
        weigh(seen, lookup, memory, row.first)
        memory.rows += 1
        return new
    code = hashed(memory.causes)
    equal_slot, like_slot = slot_for(code + wide(openness * 4096)), slot_for(code)
    old = wide(memory.slots[EQUAL_ISLANDS, equal_slot])
    if memory.merges and is_like(memory, old) and memory.island_rows[old].openness == openness:
        return old
    old = wide(memory.slots[LIKE_ISLANDS, like_slot])
    if is_like(memory, old):
        copy(row.bytes, memory.island_rows[old].bytes)
        row.first.openness = min(openness / 2, 2)
    else:
        describe(seen, lookup, memory, row, False)
        copy(row.causes, memory.causes)
    row.openness = openness
    memory.slots[EQUAL_ISLANDS, equal_slot] = memory.slots[LIKE_ISLANDS, like_slot] = new
    memory.rows += 1
    return new


@inlined
def is_like(memory: Record, old: int) -> bool:
    if old < 0:
        return False
    row = memory.island_rows[old]
    return equal(row.causes, memory.causes) and row.first.closed == (memory.site.openness < CLOSED)


@inlined
def hashed(words: Array) -> int:
    code = np.int32(0)
    for at in range(len(words)):  # a float's low bits are mostly 0
        code = np.int32(code + (words[at] ^ words[at] >> 16) * np.int32(2 * at * at * at + 1))
    return wide(code)


@inlined
def slot_for(code: int) -> int:
    """A place in a table that keeps only the latest entry: a clash merely costs a row."""
    return wide(np.uint64(code) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)) % SLOTS


@inlined
def equal(words: Array, others: Array) -> bool:
    differences = 0
    for at in range(len(words)):
        differences |= words[at] ^ others[at]
    return differences == 0


@inner
def describe(seen: Record, lookup: Record, memory: Record, row: Record, on_board: bool) -> None:
    first = row.first
    describe_plainly(seen, lookup, memory.site, first)
    lack = weigh(seen, lookup, memory, first)
    first.played_lacks_one, first.played_lacks_two = lack == 1, lack == 2
    first.played_slack = first.played_with_tile = first.played_with_token = 0
    if lack <= 3:
        describe_next_step(seen, lookup, memory, first)
    deck, threat = lookup.decks[memory.missions], memory.threat[memory.site.settled]
    rival_chance = rival_ready = deck_ready = deck_worth = ZERO
    for card in range(deck.size):
        rival_chance += threat[card] * single(memory.lack[card] == ZERO)
        rival_ready += threat[card] * memory.ready[card]
        deck_ready += deck.share[card] * memory.ready[card]
        deck_worth += deck.share[card] * memory.worth[card]
    first.rival_chance, first.rival_ready = rival_chance, rival_ready
    first.deck_ready, first.deck_worth = deck_ready, deck_worth
    if memory.version > 1:
        describe_prospects(seen, lookup, memory, first, row.more, on_board)
        expect_rivals(seen, lookup, memory, row.more, on_board)


@inner
def weigh(seen: Record, lookup: Record, memory: Record, row: Record) -> float:
    """What the island is worth to the observer and its rivals. Returns the played card's lack."""
    appraise(seen, lookup, memory)
    free = not memory.site.settled & 1
    played, kept = memory.choices[0], memory.choices[1]
    usable = free and kept.mission >= 0 and not is_last_round(seen, lookup)
    lack = memory.lack[kept.mission] if usable else FAR
    pay = pay_for(seen, lookup, memory, kept.reward) * usable
    row.kept_pay, row.kept_ready = pay, pay * (lack == 0)
    row.kept_worth, row.kept_lack = worth_of(pay, lack), min(lack, 4) / 4 * usable

    usable = free and played.mission >= 0
    lack = memory.lack[played.mission] if usable else FAR
    pay = pay_for(seen, lookup, memory, played.reward) * usable
    row.played_pay, row.played_ready = pay, pay * (lack == 0)
    row.played_worth = worth_of(pay, lack)

    threat, rival_worth = memory.threat[memory.site.settled], ZERO
    for card in range(lookup.decks[memory.missions].size):
        rival_worth += threat[card] * memory.worth[card]
    row.rival_worth = rival_worth
    return single(lack)


@inner
def describe_plainly(seen: Record, lookup: Record, site: Record, row: Record) -> None:
    """The features that no card bears on."""
    counts, me = site.counts, seen.seats[0]
    most, least = max(counts[0], counts[1], counts[2]), min(counts[0], counts[1], counts[2])
    row.commonest, row.scarcest = quarters(most), quarters(least)
    row.middle = quarters(counts[0] + counts[1] + counts[2] - most - least)
    row.temples, row.ports = quarters(2 * counts[TEMPLE]), quarters(counts[PORT])
    row.size, row.single = quarters(counts[SIZE]), counts[SIZE] < MIN_ISLAND_SIZE
    room = counts[SPOTS] - counts[HOUSES] if seen.public.house_spots else 4
    row.room, row.full, row.crowded = min(room, 4) / 4, room < 1, room == 1
    row.openness, row.closed = min(site.openness / 2, 2), site.openness < CLOSED
    row.my_house = site.settled & 1
    rivals = (site.settled >> 1 & 1) + (site.settled >> 2 & 1) + (site.settled >> 3)
    row.rival_houses = rivals / max(wide(seen.public.players) - 1, 1)
    row.my_interest, row.rival_interest = quarters(site.my_interest), quarters(site.rival_interest)
    row.navigation, row.round = seen.public.navigation / 6, round_of_four(seen, lookup) / 3
    row.last_round, row.scoring = is_last_round(seen, lookup), seen.public.phase == HOUSE
    row.houses_left = houses_left(lookup, me) / 8
    row.houses_allowed, row.one = me.houses_allowed / 4, 1


@inner
def quarters(count: float) -> float:
    return min(count / 4, 4)


@inner
def describe_next_step(seen: Record, lookup: Record, memory: Record, row: Record) -> None:
    """Whether one tile in hand, or one token, would make the site ready; or one symbol spoil it."""
    mission = mission_of(lookup.decks[memory.missions], memory.choices[0].mission)
    counts = memory.site.counts
    a, b, c, temples, ports = counts[0], counts[1], counts[2], counts[TEMPLE], counts[PORT]
    room = counts[SPOTS] - counts[HOUSES]
    for tile in seen.secrets.hand:
        for letter in range(lookup.regions[tile] * (tile != memory.used_tile and not row.closed)):
            new = lookup.counts[tile, letter]
            symbols = a + new[0], b + new[1], c + new[2], temples + new[TEMPLE], ports + new[PORT]
            lack = unfit(seen, counts[SIZE] + 1, room + new[SPOTS]) + missing(mission, *symbols)
            rewards, reward = lookup.decks[memory.rewards], memory.choices[0].reward
            gain = rewards.per_spot[reward] * new[SPOTS]
            for symbol in range(5):
                gain += rewards.per[symbol, reward] * new[symbol]
            with_tile = min(row.played_pay + gain / lookup.unit, MOST_PAY) * (lack == 0)
            row.played_with_tile = max(row.played_with_tile, with_tile)

    tokens, basic, spoilers = seen.seats[0].tokens, unfit(seen, counts[SIZE], room), 0
    if row.played_ready == 0 and not (tokens[0] | tokens[1] | tokens[2] | tokens[ANY_TOKEN]):
        return
    fixable = missing(mission, a, b, c, temples, ports + single(lookup.numbers.port_tokens)) == 0
    for new in range(3):
        for old in range(3):
            if old != new and counts[old] > 0:
                da, db, dc = swap(0, old, new), swap(1, old, new), swap(2, old, new)
                met = missing(mission, a + da, b + db, c + dc, temples, ports) == 0
                fixable |= met and (tokens[new] | tokens[ANY_TOKEN]) > 0
                spoilers += not met
    if row.played_ready > 0:
        row.played_slack = 1 if spoilers == 0 else (6 - spoilers) / 12
    elif fixable and basic == 0:
        row.played_with_token = row.played_pay


@inner
def swap(resource: int, old: int, new: int) -> float:
    return single(wide(resource == new) - wide(resource == old))


@inner
def describe_prospects(
    seen: Record, lookup: Record, memory: Record, island: Record, row: Record, on_board: bool
) -> None:
    """Version 2: what the tiles to come can do for the island."""
    public = seen.public
    row.played_with_unseen = row.played_with_market = row.played_spoilable = 0
    row.kept_with_unseen = row.kept_with_tile = 0
    for role in range(2 * (not island.closed)):
        pay = island.kept_pay if role else island.played_pay
        if pay == 0:
            continue
        met = supply.try_regions(seen, lookup, memory, role)
        if on_board:
            worth = island.kept_worth if role else island.played_worth
            supply.note_promises(lookup, memory, role, pay, worth)
        unseen = pay * counted(met, UNSEEN) / max(counted(memory.supply.total, UNSEEN), 1)
        if role:
            row.kept_with_unseen, row.kept_with_tile = unseen, pay * (counted(met, IN_HAND) > 0)
        else:
            spoilers = counted(memory.supply.total, WITH_RIVAL) - counted(met, WITH_RIVAL)
            row.played_with_unseen = unseen
            row.played_with_market = pay * min(counted(met, IN_MARKET), 2) / 2
            row.played_spoilable = island.played_ready * min(spoilers, 2) / 2
    scales, played, kept = lookup.decks[memory.rewards].scale, memory.choices[0], memory.choices[1]
    row.played_scale = scales[played.reward] * (played.reward >= 0)
    row.kept_scale = scales[kept.reward] * (kept.reward >= 0)
    row.rounds_left, row.houses_per_round = (
        memory.rounds_left / 3,
        houses_per_round(seen, lookup, memory),
    )
    row.lands_first = public.navigation % max(wide(public.players), 2) == 0
    row.rival_tokens, row.rivals = tokens_held(seen.seats[1]) / 4, (wide(public.players) - 2) / 2


@inner
def expect_rivals(
    seen: Record, lookup: Record, memory: Record, row: Record, on_board: bool
) -> None:
    """Version 2: under the sharper beliefs, and under a rival's own reward once it is revealed."""
    public = seen.public
    all_chance = all_ready = all_worth = row.leader_ready = ZERO
    for seat in range(1, wide(public.players)):
        if memory.site.settled >> seat & 1 or seen.seats[seat].houses_allowed == 0:
            continue
        reward, ready = seen.seats[seat].revealed[public.round, 1], ZERO
        for card in range(lookup.decks[memory.missions].size):
            belief, met = memory.belief[1, seat, card], single(memory.lack[card] == ZERO)
            pay, worth = memory.mission_pay[card], memory.worth[card]
            if reward:
                pay = memory.pay[lookup.slot[reward]]
                worth = worth_of(pay, memory.lack[card])
            all_chance += belief * met
            ready += belief * met * pay
            all_worth += belief * worth
            if on_board and met:
                keep_best(memory.best_sites[seat, card], pay)
        all_ready += ready
        if seat == memory.leader:
            row.leader_ready = ready
    each = single(1 / max(wide(public.players) - 1, 1))
    row.read_chance, row.read_ready = all_chance * each, all_ready * each
    row.read_worth = all_worth * each
