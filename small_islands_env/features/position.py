"""The features of a position as a whole."""

import math

from small_islands_env.compiled.machine import clear, copy
from small_islands_env.engine.constants import ANY_TOKEN, HOUSE, PORT, SPOTS
from small_islands_env.features import islands, supply
from small_islands_env.features.appraisal import ZERO, keep_best, worth_of
from small_islands_env.features.jit import Record, inlined, inner, wide
from small_islands_env.features.lookup import STANDARD_HOUSE
from small_islands_env.features.supply import IN_HAND, UNSEEN, counted
from small_islands_env.features.survey import (
    character,
    houses_left,
    houses_per_round,
    is_last_round,
    liking,
    round_of_four,
    tokens_held,
)


@inner
def describe(seen: Record, lookup: Record, memory: Record) -> None:
    """Write the rows of the board's islands, and the context."""
    clear(memory.context.bytes)
    clear(memory.privileged.numbers)
    if memory.version > 1:
        clear(memory.best_sites)
        supply.list_supply(seen, lookup, memory)
    for row in range(memory.islands):
        copy(memory.site.bytes, memory.sites[memory.live[row]].bytes)
        memory.row[memory.live[row]] = row
        islands.describe(seen, lookup, memory, memory.island_rows[row], True)
        note_island(seen, lookup, memory, memory.island_rows[row].first)
    memory.rows = memory.islands
    describe_context(seen, lookup, memory, memory.context.first)
    if memory.version > 1:
        supply.sum_up_tiles(memory)
        describe_prospects(seen, lookup, memory, memory.context.more)
        describe_race(seen, lookup, memory, memory.context.first, memory.context.more)


@inner
def note_island(seen: Record, lookup: Record, memory: Record, island: Record) -> None:
    """Add the island that was appraised last to every seat's outlook."""
    context, site = memory.context.first, memory.site
    add_to(context.outlooks[0], island.played_ready, island.played_worth)
    add_to(context.outlooks[1], island.kept_ready, island.kept_worth)
    for seat in range(1, seen.public.players):
        if site.settled >> seat & 1:
            continue
        ready = ZERO  # what the rival could probably score if a ship landed now
        for card in range(lookup.decks[memory.missions].size):
            ready += memory.belief[0, seat, card] * memory.ready[card]
        context.rivals[seat - 1].ready += ready / 3
        for role in range(2 - is_last_round(seen, lookup)):  # privileged: under its true cards
            held = memory.secrets[seat - 1, role]
            mission, reward = held[0], held[seen.public.advanced]
            if reward:
                lack, pay = memory.lack[lookup.slot[mission]], memory.pay[lookup.slot[reward]]
                outlook = memory.privileged.named.outlooks[seat - 1, role]
                add_to(outlook, pay * (lack == 0), worth_of(pay, lack))


@inner
def add_to(outlook: Record, ready: float, worth: float) -> None:
    outlook.ready_total += ready / 3
    keep_best(outlook.ready, ready)
    keep_best(outlook.worth, worth)


@inner
def describe_context(seen: Record, lookup: Record, memory: Record, row: Record) -> None:
    public, me = seen.public, seen.seats[0]
    seats = max(wide(public.players), 2)
    row.phase[min(public.phase, HOUSE)] = row.players[public.players - 1] = 1
    row.round[round_of_four(seen, lookup)] = 1
    row.advanced, row.choosing_reward = public.advanced, public.deck
    row.house_spots = public.house_spots
    row.navigation, row.may_land = public.navigation / 6, public.navigation == 0
    row.lands_first, row.next_may_land = public.navigation % seats == 0, public.navigation < seats
    row.pile, row.ends_now = public.pile_size / 30, is_last_round(seen, lookup)
    spare = wide(public.pile_size) - public.navigation - lookup.numbers.navigation
    row.ends_soon = max(1 - max(spare, 0) / 8, 0)
    row.turns = min((wide(public.clock) - public.round_began[public.round]) / 10, 3)
    row.grey_ships, row.has_ship = public.grey_ships / 2, me.own_ship == 0
    row.ports, row.harbour = memory.ports_near[me.own_ship] / 4, memory.harbour / 4
    row.houses_left = houses_left(lookup, me) / 8
    row.houses_allowed = me.houses_allowed / 4
    row.tokens, row.any_token = tokens_held(me) / 4, me.tokens[ANY_TOKEN]
    row.automaton_waited = min(public.automaton_waited / 3, 2)
    row.least_expedition = public.least_expedition / 3
    row.played_difficulty, row.played_scale = character(lookup, memory, 0)
    row.kept_difficulty, row.kept_scale = character(lookup, memory, 1)

    row.lead, mine = 9, memory.standings[0]
    for seat in range(1, seats):
        rival, known = row.rivals[seat - 1], seen.seats[seat]
        rival.present = 1
        rival.gap = min(max((mine - memory.standings[seat]) / 3, -4), 4)
        rival.houses_left = houses_left(lookup, known) / 8
        rival.houses_allowed, rival.tokens = known.houses_allowed / 4, tokens_held(known) / 4
        rival.has_ship, rival.ports = known.own_ship == 0, memory.ports_near[known.own_ship] / 4
        rival.builds_later = public.phase == HOUSE and (
            seen.viewpoint.lander == 0 or seat < seen.viewpoint.lander
        )
        row.lead = min(row.lead, rival.gap)
        for card in range(lookup.decks[memory.missions].size * (public.players > 1)):
            rival.certainty = max(rival.certainty, memory.belief[0, seat, card])
    row.ahead = min(max(4 * row.lead, -1), 1)


@inner
def describe_prospects(seen: Record, lookup: Record, memory: Record, row: Record) -> None:
    """Version 2: what the tiles to come can do."""
    public, tiles = seen.public, memory.supply
    row.point, row.log_point = STANDARD_HOUSE / lookup.unit, math.log(STANDARD_HOUSE / lookup.unit)
    row.rounds_left[memory.rounds_left], row.houses_per_round = (
        1,
        houses_per_round(seen, lookup, memory),
    )
    row.spare_tiles, row.no_spare_tile = min(memory.spare_tiles / 6, 2), memory.spare_tiles == 0
    houses = wide(seen.seats[0].houses_allowed)
    row.landing, row.landing_worth = best_houses(memory, 0, 0, houses)
    for role in range(2):
        row.promise[role].in_hand = supply.best_promise(memory, seen.secrets.hand, role, 0)
        row.promise[role].in_market = supply.best_promise(memory, public.market, role, 0)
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


@inner
def describe_race(
    seen: Record, lookup: Record, memory: Record, context: Record, row: Record
) -> None:
    """Version 2: how the seats would stand if the round were scored now."""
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
        rival.gap = softsign(gap - 3 * rival.landing)
        memory.lead = min(memory.lead, gap - 3 * rival.landing)
    row.lead, row.close_lead = min(max(memory.lead / 3, -4), 4), softsign(2 * memory.lead)
    memory.landing, memory.landing_worth = row.landing, row.landing_worth
    row.landing /= 3
    row.landing_worth /= 3


@inner
def softsign(value: float) -> float:
    return value / (1 + abs(value))


@inner
def best_houses(memory: Record, start: int, stop: int, houses: int) -> tuple[float, float]:
    """The pay and the worth of the best islands for so many houses, after these changes."""
    best = memory.best
    clear(best)
    for row in range(memory.islands * (houses > 0)):
        stays = True
        for at in range(start, stop):
            stays &= memory.changed[at].row != row
        note_house(memory, row, stays)
    for at in range(start, stop if houses > 0 else start):
        note_house(memory, memory.changed[at].row, memory.changed[at].sign > 0)
    ready = worth = ZERO
    for house in range(houses):
        ready += best[0, house]
        worth += best[1, house]
    return ready, worth


@inlined
def note_house(memory: Record, row: int, counts: bool) -> None:
    island = memory.island_rows[row].first
    keep_best(memory.best[0], island.played_ready if counts else ZERO)
    keep_best(memory.best[1], island.played_worth if counts else ZERO)
