"""The features of a position as a whole."""

from small_islands_env.engine.constants import (
    ANY_TOKEN,
    HOUSE,
    MIN_ISLAND_SIZE,
    SIZE,
)
from small_islands_env.features.appraisal import (
    appraise,
    forget_rewards,
    houses_left,
    is_last_round,
    round_of_four,
    worth_of,
)
from small_islands_env.features.effects import character
from small_islands_env.features.jit import Record, inner, wide
from small_islands_env.typing import Array


@inner
def describe_position(
    seen: Record, lookup: Record, memory: Record, out: Record, row: Record
) -> None:
    public, me = seen.public, seen.seats[0]
    seats = max(wide(public.players), 2)
    row.phase[min(public.phase, HOUSE)] = row.players[public.players - 1] = 1
    row.round[max(min(round_of_four(seen, lookup), 3), 0)] = 1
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
    row.played_difficulty, row.played_scale = character(lookup, memory, wide(0))
    row.kept_difficulty, row.kept_scale = character(lookup, memory, wide(1))
    for at in range(memory.islands):
        island = out.islands[memory.row[memory.live[at]]]
        note_island(row.outlooks[0], island.played_ready, island.played_worth)
        note_island(row.outlooks[1], island.kept_ready, island.kept_worth)

    row.lead, mine = 9, standing(seen, lookup, memory, wide(0))
    for seat in range(1, seats):
        rival, known = row.rivals[seat - 1], seen.seats[seat]
        rival.present = 1
        rival.lead = min(max((mine - standing(seen, lookup, memory, seat)) / 3, -4), 4)
        rival.houses_left = houses_left(lookup, known) / 8
        rival.houses_allowed, rival.tokens = known.houses_allowed / 4, tokens_held(known) / 4
        rival.has_ship, rival.ports = known.own_ship == 0, memory.ports_near[known.own_ship] / 4
        rival.builds_later = public.phase == HOUSE and (
            seen.viewpoint.lander == 0 or seat < seen.viewpoint.lander
        )
        row.lead = min(row.lead, rival.lead)
        for card in range(lookup.decks[memory.missions].size * (public.players > 1)):
            rival.certainty = max(rival.certainty, memory.belief[0, seat, card])
    row.ahead = min(max(4 * row.lead, -1), 1)
    expect_rivals(seen, lookup, memory, row)


@inner
def tokens_held(seat: Record) -> int:
    return wide(wide(seat.tokens[0]) + seat.tokens[1] + seat.tokens[2] + seat.tokens[3])


@inner
def standing(seen: Record, lookup: Record, memory: Record, seat: int) -> float:
    """A seat's total if the game ended now, with a guess for a rival's discovery tokens."""
    known = seen.seats[seat]
    total: float = float(known.score + memory.ports_near[known.own_ship])
    for token in range(wide(seen.public.discoveries_won)):
        guess = lookup.discovery[min(seen.public.discovery_looks[token], len(lookup.discovery) - 1)]
        own = seen.secrets.discovery_values[token]
        total += own if seat == 0 else guess * known.discovered[token]
    return total / lookup.unit  # type: ignore[no-any-return]


@inner
def expect_rivals(seen: Record, lookup: Record, memory: Record, row: Record) -> None:
    """What each rival could probably score if a ship landed now."""
    for at in range(memory.islands * (seen.public.players > 1)):
        site = memory.sites[memory.live[at]]
        if site.counts[SIZE] < MIN_ISLAND_SIZE:
            continue
        appraise(seen, lookup, memory, site.counts)
        forget_rewards(seen, lookup, memory)
        for seat in range(1, seen.public.players):
            for card in range(
                lookup.decks[memory.missions].size * (1 - (site.settled >> seat & 1))
            ):
                ready = memory.pay[card] * (memory.lack[card] == 0)
                row.rivals[seat - 1].ready += memory.belief[0, seat, card] * ready / 3


@inner
def describe_secrets(
    seen: Record, lookup: Record, memory: Record, cards: Array, row: Record
) -> None:
    """Privileged: the outlooks under the rivals' true cards [3, played or kept, deck]."""
    for at in range(memory.islands):
        site = memory.sites[memory.live[at]]
        appraise(seen, lookup, memory, site.counts)
        for seat in range(1, seen.public.players):
            for role in range(2 - is_last_round(seen, lookup)):
                held = cards[seat - 1, role]
                mission, reward = held[0], held[seen.public.advanced]
                if reward and not site.settled >> seat & 1:
                    lack, pay = memory.lack[lookup.slot[mission]], memory.pay[lookup.slot[reward]]
                    note_island(
                        row.outlooks[seat - 1, role], pay * (lack == 0), worth_of(pay, lack)
                    )


@inner
def note_island(outlook: Record, ready: float, worth: float) -> None:
    outlook.ready_total += ready / 3
    keep_best(outlook.ready, ready)
    keep_best(outlook.worth, worth)


@inner
def keep_best(best: Array, value: float) -> None:
    """Insert into a falling list of fixed length."""
    for at in range(len(best)):
        best[at], value = max(best[at], value), min(best[at], value)
