"""The columns of version 2: what tiles to come can do, and who would lead after a landing.

They are written in a second pass over a position, which reads the columns of version 1.
"""

import math

from small_islands_env.engine import actions
from small_islands_env.engine.constants import (
    HOUSE,
    PORT,
    SPOTS,
)
from small_islands_env.features import supply
from small_islands_env.features.appraisal import ZERO, appraise, houses_left, worth_of
from small_islands_env.features.context import keep_best, standing, tokens_held
from small_islands_env.features.effects import liking
from small_islands_env.features.jit import Record, inner, single, wide
from small_islands_env.features.lookup import STANDARD_HOUSE
from small_islands_env.features.supply import IN_HAND, IN_MARKET, UNSEEN, WITH_RIVAL, counted


@inner
def describe(
    seen: Record, lookup: Record, memory: Record, out: Record, rows: tuple[int, int, int]
) -> None:
    """`rows` are the position's, its first move's, and the one after its last move's."""
    prepare(seen, lookup, memory)
    for island in range(memory.first_row, memory.rows):
        describe_island(seen, lookup, memory, out, island)
    supply.sum_up_tiles(memory)
    describe_position(seen, lookup, memory, out, rows[0])
    for move in range(rows[1], rows[2]):
        describe_move(seen, lookup, memory, out, move)


@inner
def prepare(seen: Record, lookup: Record, memory: Record) -> None:
    public = seen.public
    supply.list_supply(seen, lookup, memory)
    spare = max(wide(public.pile_size) - wide(public.navigation), 0)
    navigation, rounds = lookup.numbers.navigation, lookup.numbers.rounds - 1 - wide(public.round)
    rounds = min(rounds, spare // navigation) if navigation else rounds
    memory.rounds_left = max(rounds, 0) * (public.ending == 0)
    memory.spare_tiles = spare - navigation * memory.rounds_left
    memory.leader = 1
    for seat in range(max(wide(public.players), 2)):
        memory.standings[seat] = standing(seen, lookup, memory, seat)
        if seat and memory.standings[seat] > memory.standings[memory.leader]:
            memory.leader = seat
        for card in range(lookup.decks[memory.missions].size):
            for house in range(4):
                memory.best_sites[seat, card, house] = 0


@inner
def describe_island(seen: Record, lookup: Record, memory: Record, out: Record, at: int) -> None:
    record, island, row = out.records[at - memory.first_row], out.islands[at], out.more_islands[at]
    public, on_board = seen.public, at < memory.first_row + memory.islands
    row.played_with_unseen = row.played_with_market = row.played_spoilable = 0
    row.kept_with_unseen = row.kept_with_tile = 0
    for role in range(2 * (not island.closed)):
        pay = island.kept_pay if role else island.played_pay
        if pay == 0:
            continue
        met = supply.try_regions(seen, lookup, memory, record, role, pay)
        unseen = pay * counted(met, UNSEEN) / max(counted(memory.supply.total, UNSEEN), 1)
        if on_board:
            supply.note_promise(memory, role, island.kept_worth if role else island.played_worth)
        if role:
            row.kept_with_unseen, row.kept_with_tile = unseen, pay * (counted(met, IN_HAND) > 0)
        else:
            spoilers = counted(memory.supply.total, WITH_RIVAL) - counted(met, WITH_RIVAL)
            row.played_with_unseen = unseen
            row.played_with_market = pay * min(counted(met, IN_MARKET), 2) / 2
            row.played_spoilable = island.played_ready * min(spoilers, 2) / 2
    scales, played, kept = lookup.decks[memory.rewards].scale, record.choices[0], record.choices[1]
    row.played_scale = scales[played.reward] * (played.reward >= 0)
    row.kept_scale = scales[kept.reward] * (kept.reward >= 0)
    row.rounds_left, row.houses_per_round = (
        memory.rounds_left / 3,
        houses_per_round(seen, lookup, memory),
    )
    row.lands_first = public.navigation % max(wide(public.players), 2) == 0
    row.rival_tokens, row.rivals = tokens_held(seen.seats[1]) / 4, (wide(public.players) - 2) / 2
    expect_rivals(seen, lookup, memory, record, row, on_board)


@inner
def expect_rivals(
    seen: Record, lookup: Record, memory: Record, record: Record, row: Record, on_board: bool
) -> None:
    """Under the sharper beliefs, and under a rival's own reward once it is revealed."""
    public, rewards = seen.public, lookup.decks[memory.rewards]
    appraise(seen, lookup, memory, record.site.counts)
    mean = all_chance = all_ready = all_worth = row.leader_ready = ZERO
    for card in range(rewards.size * wide(public.advanced)):
        mean += memory.pay[card] * rewards.share[card]
    for seat in range(1, wide(public.players)):
        if record.site.settled >> seat & 1 or seen.seats[seat].houses_allowed == 0:
            continue
        reward = seen.seats[seat].revealed[public.round, 1]
        known, ready = memory.pay[lookup.slot[reward]] if reward else mean, ZERO
        for card in range(lookup.decks[memory.missions].size):
            belief, lack = memory.belief[1, seat, card], memory.lack[card]
            pay = known if public.advanced else memory.pay[card]
            all_worth += belief * worth_of(pay, lack)
            if lack == ZERO:
                all_chance += belief
                ready += belief * pay
                if on_board:
                    keep_best(memory.best_sites[seat, card], pay)
        all_ready += ready
        if seat == memory.leader:
            row.leader_ready = ready
    each = single(1 / max(wide(public.players) - 1, 1))
    row.read_chance, row.read_ready = all_chance * each, all_ready * each
    row.read_worth = all_worth * each


@inner
def houses_per_round(seen: Record, lookup: Record, memory: Record) -> float:
    left = houses_left(lookup, seen.seats[0])
    return single(min(left / (memory.rounds_left + 1), lookup.numbers.houses_per_round) / 4)


@inner
def describe_position(seen: Record, lookup: Record, memory: Record, out: Record, at: int) -> None:
    public, row, tiles = seen.public, out.more_context[at], memory.supply
    row.point, row.log_point = STANDARD_HOUSE / lookup.unit, math.log(STANDARD_HOUSE / lookup.unit)
    row.rounds_left[memory.rounds_left], row.houses_per_round = (
        1,
        houses_per_round(seen, lookup, memory),
    )
    row.spare_tiles, row.no_spare_tile = min(memory.spare_tiles / 6, 2), memory.spare_tiles == 0
    houses = wide(seen.seats[0].houses_allowed)
    row.landing, row.landing_worth = best_houses(memory, out, wide(0), wide(0), houses)
    for role in range(2):
        row.promise[role].in_hand = supply.best_promise(memory, seen.secrets.hand, role, wide(0))
        row.promise[role].in_market = supply.best_promise(memory, public.market, role, wide(0))
    share = 1 / max(counted(tiles.total, UNSEEN), 1)
    for region in range(tiles.size):
        for role in range(2):
            promise = tiles.promise[role, region]
            row.promise[role].unseen += promise * share * (tiles.place[region] == UNSEEN)
            row.promise[role].all_in_hand += promise / 2 * (tiles.place[region] == IN_HAND)
        for count in range((SPOTS + 1) * (tiles.place[region] == UNSEEN)):
            memory.unseen[count] += tiles.counts[count, region] * share
    row.unseen_ports, row.unseen_spots = memory.unseen[PORT], memory.unseen[SPOTS]
    for count in range(SPOTS + 1):
        for role in range(2 * (count < SPOTS)):
            row.promise[role].liking += memory.unseen[count] * liking(lookup, memory, role, count)
        memory.unseen[count] = 0
    deck = lookup.decks[memory.missions]
    for card in range(deck.size):
        row.deck_difficulty += deck.difficulty[card] * deck.share[card]
    describe_race(seen, lookup, memory, out.context[at], row)


@inner
def describe_race(
    seen: Record, lookup: Record, memory: Record, context: Record, row: Record
) -> None:
    """How the seats would stand if the round were scored now."""
    mine, memory.lead = memory.standings[0] + row.landing, 99
    for seat in range(1, max(wide(seen.public.players), 2)):
        rival, gap = row.rivals[seat - 1], mine - memory.standings[seat]
        builds = seen.public.phase != HOUSE or context.rivals[seat - 1].builds_later > 0
        for card in range(lookup.decks[memory.missions].size * (seen.public.players > 1)):
            belief, points = memory.belief[1, seat, card], ZERO
            for house in range(wide(seen.seats[seat].houses_allowed) * builds):
                points += memory.best_sites[seat, card, house]
            rival.landing += belief * points / 3
            rival.behind += belief * softsign((gap - points) * lookup.unit)
            rival.certainty = max(rival.certainty, belief)
        rival.lead = softsign(gap - 3 * rival.landing)
        memory.lead = min(memory.lead, gap - 3 * rival.landing)
    row.lead, row.close_lead = min(max(memory.lead / 3, -4), 4), softsign(2 * memory.lead)
    memory.landing, memory.landing_worth = row.landing, row.landing_worth
    row.landing /= 3
    row.landing_worth /= 3


@inner
def softsign(value: float) -> float:
    return value / (1 + abs(value))


@inner
def best_houses(
    memory: Record, out: Record, start: int, stop: int, houses: int
) -> tuple[float, float]:
    """The pay and the worth of the best islands for so many houses, after these changes."""
    best = memory.best
    for house in range(4):
        best[0, house] = best[1, house] = 0
    for at in range(memory.islands + stop - start):
        change = start + at - memory.islands
        row = memory.first_row + at if at < memory.islands else out.changes[change]
        stays = out.islands[row].played_worth > 0 and (change < start or out.signs[change] > 0)
        for other in range(start, stop if stays else start):
            stays &= out.changes[other] != row or out.signs[other] > 0
        if stays:
            keep_best(best[0], out.islands[row].played_ready)
            keep_best(best[1], out.islands[row].played_worth)
    ready = worth = ZERO
    for house in range(houses):
        ready += best[0, house]
        worth += best[1, house]
    return ready, worth


@inner
def describe_move(seen: Record, lookup: Record, memory: Record, out: Record, at: int) -> None:
    move, row, tile = out.moves[at], out.more_moves[at], out.tiles[at]
    start, stop = out.change_starts[at], out.change_starts[at + 1]
    for change in range(start, stop):
        island, sign = out.more_islands[out.changes[change]], out.signs[change]
        row.read_gain += sign * island.read_worth
        row.read_ready_gain += sign * island.read_ready
    builds = move.kind[actions.BUILD] > 0
    houses = wide(seen.seats[0].houses_allowed) * (seen.public.phase != HOUSE or builds) - builds
    ready, worth = best_houses(memory, out, start, stop, houses)
    row.landing_gain = ready - move.ready_gain * builds - memory.landing
    row.landing_worth_gain = worth - move.ready_gain * builds - memory.landing_worth
    ports = move.my_ports * (1 + move.kind[actions.LAND_OWN]) - move.rival_ports
    row.port_points, row.harbour_points = ports / lookup.unit, 2 * move.harbour / lookup.unit
    gain = row.landing_gain + row.port_points - row.read_ready_gain
    row.lead_after = softsign(2 * (memory.lead + gain)) - softsign(2 * memory.lead)
    row.final_lead_after = row.lead_after * (memory.rounds_left == 0)
    if tile:
        others = seen.public.market if move.kind[actions.TAKE_TILE] else seen.secrets.hand
        for role in range(2):
            row.tile_promise[role] = memory.supply.of_tile[role, tile]
            row.others_promise[role] = supply.best_promise(memory, others, role, tile)
