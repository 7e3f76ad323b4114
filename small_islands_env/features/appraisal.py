"""An island under every card at once, and its row of features."""

from small_islands_env.engine.constants import (
    ANY_TOKEN,
    HOUSE,
    HOUSES,
    MAX_ISLAND_SIZE,
    MIN_ISLAND_SIZE,
    PORT,
    SIZE,
    SPOTS,
    TEMPLE,
)
from small_islands_env.features.jit import Record, inlined, inner, single, unsigned, wide
from small_islands_env.features.lookup import MOST_LOOKS
from small_islands_env.typing import Array

LANES = 16  # a fixed length lets the compiler vectorize a loop over cards
ZERO, ONE, TWO, FAR, MOST_PAY = map(single, (0, 1, 2, 99, 5))


@inlined
def chance(lack: float) -> float:
    """Roughly, that an island which lacks so much will take a house."""
    return ONE / (ONE + lack * (single(0.75) + single(0.75) * lack))


@inlined
def worth_of(pay: float, lack: float) -> float:
    """Houses are few, so a poor island counts for less than its pay."""
    return pay * min(pay, TWO) / TWO * chance(lack)


@inlined
def missing(
    deck: Record, card: int, a: float, b: float, c: float, temples: float, ports: float
) -> float:
    """The symbols that a mission lacks on an island with the resources a, b and c."""
    least, more, equal = deck.at_least, deck.more, deck.equal
    short = (
        max(least[0, card] - a, ZERO)
        + max(least[1, card] - b, ZERO)
        + max(least[2, card] - c, ZERO)
    )
    short += max(least[TEMPLE, card] - temples, ZERO) + max(least[PORT, card] - ports, ZERO)
    short += max(deck.lead[card] - more[0, card] * a - more[1, card] * b - more[2, card] * c, ZERO)
    gap = min(
        gap_between(a, b) + FAR * (ONE - equal[0, card]),
        gap_between(b, c) + FAR * (ONE - equal[1, card]),
        gap_between(c, a) + FAR * (ONE - equal[2, card]),
    )
    total: float = short + deck.wants_equal[card] * gap
    return total


@inlined
def gap_between(one: float, other: float) -> float:
    return abs(one - other) if one + other > ZERO else TWO


@inner
def unfit(seen: Record, size: float, room: float) -> float:
    """What an island lacks under any mission: a second tile, a free spot."""
    return single((size < MIN_ISLAND_SIZE) + (room < 1 and seen.public.house_spots > 0))


@inner
def appraise(seen: Record, lookup: Record, memory: Record, counts: Array) -> None:
    """Fill `memory.lack` by mission and `memory.pay` by reward."""
    a, b, c, temples, ports = counts[0], counts[1], counts[2], counts[TEMPLE], counts[PORT]
    basic = unfit(seen, counts[SIZE], counts[SPOTS] - counts[HOUSES])
    deck = lookup.decks[memory.missions]
    for start in range(0, deck.size, LANES):
        for lane in range(LANES):
            card = unsigned(start + lane)
            memory.lack[card] = basic + missing(deck, card, a, b, c, temples, ports)

    commonest, spots = max(a, b, c), max(counts[SPOTS] - counts[HOUSES], ZERO)
    scarcest = min(a if a else commonest, b if b else commonest, c if c else commonest)
    size = min(max(wide(counts[SIZE]), MIN_ISLAND_SIZE), MAX_ISLAND_SIZE)
    token, scale = lookup.discovery[min(wide(temples), MOST_LOOKS)], ONE / lookup.unit
    deck = lookup.decks[memory.rewards]
    per, least = deck.per, deck.at_least  # an objective pays as if its mission were completed
    for start in range(0, deck.size, LANES):
        for lane in range(LANES):
            card = unsigned(start + lane)
            points = deck.plus[card] + deck.by_size[size, card] + deck.discovery[card] * token
            points += deck.scarcest[card] * scarcest + deck.commonest[card] * commonest
            points += per[0, card] * max(a, least[0, card]) + per[1, card] * max(b, least[1, card])
            points += per[2, card] * max(c, least[2, card])
            points += per[TEMPLE, card] * max(temples, least[TEMPLE, card])
            points += per[PORT, card] * max(ports, least[PORT, card])
            points += deck.per_spot[card] * spots
            memory.pay[card] = min(points * scale, MOST_PAY)


@inner
def pay_for(seen: Record, lookup: Record, memory: Record, reward: int) -> float:
    """Of the site appraised last. Before a reward is chosen: the mean of those in hand."""
    if reward >= 0:
        return single(memory.pay[reward])
    total = ZERO
    for card in seen.secrets.cards[seen.public.advanced]:
        total += memory.pay[lookup.slot[card]] if card else ZERO
    return single(total / lookup.numbers.cards)


@inner
def forget_rewards(seen: Record, lookup: Record, memory: Record) -> None:
    """In advanced mode, give every mission the mean pay: a rival's reward is anyone's guess."""
    if seen.public.advanced:
        deck, mean = lookup.decks[memory.rewards], ZERO
        for card in range(deck.size):
            mean += memory.pay[card] * deck.share[card]
        for card in range(len(memory.pay)):
            memory.pay[card] = mean


@inner
def is_last_round(seen: Record, lookup: Record) -> bool:
    public, numbers = seen.public, lookup.numbers
    few_tiles = public.pile_size < numbers.navigation
    return bool(public.round == numbers.rounds - 1 or few_tiles or public.ending > 0)


@inner
def round_of_four(seen: Record, lookup: Record) -> int:
    """A shorter game counts as the last rounds of a full one, so that a network carries over."""
    return wide(seen.public.round + 4 - lookup.numbers.rounds)


@inner
def houses_left(lookup: Record, seat: Record) -> int:
    return wide(lookup.numbers.houses - seat.houses_built)


@inner
def describe(seen: Record, lookup: Record, memory: Record, site: Record, row: Record) -> None:
    """Write a site's features, under `memory.choices`."""
    describe_plainly(seen, lookup, site, row)
    appraise(seen, lookup, memory, site.counts)
    free = not site.settled & 1
    played, kept = memory.choices[0], memory.choices[1]
    usable = free and played.mission >= 0
    lack = memory.lack[played.mission] if usable else FAR
    pay = pay_for(seen, lookup, memory, played.reward) * usable
    row.played_pay, row.played_ready = pay, pay * (lack == 0)
    row.played_worth = worth_of(pay, lack)
    row.played_lacks_one, row.played_lacks_two = lack == 1, lack == 2
    row.played_slack = row.played_with_tile = row.played_with_token = 0
    if lack <= 3:
        describe_next_step(seen, lookup, memory, site.counts, row)

    usable = free and kept.mission >= 0 and not is_last_round(seen, lookup)
    lack = memory.lack[kept.mission] if usable else FAR
    pay = pay_for(seen, lookup, memory, kept.reward) * usable
    row.kept_pay, row.kept_ready = pay, pay * (lack == 0)
    row.kept_worth, row.kept_lack = worth_of(pay, lack), min(lack, 4) / 4 * usable

    forget_rewards(seen, lookup, memory)
    deck, threat = lookup.decks[memory.missions], memory.threat[site.settled]
    rival_chance = rival_ready = rival_worth = deck_ready = deck_worth = ZERO
    for start in range(0, deck.size, LANES):
        for lane in range(LANES):
            card = unsigned(start + lane)
            met, points = single(memory.lack[card] == ZERO), memory.pay[card]
            worth = worth_of(points, memory.lack[card])
            rival_chance += threat[card] * met
            rival_ready += threat[card] * met * points
            rival_worth += threat[card] * worth
            deck_ready += deck.share[card] * met * points
            deck_worth += deck.share[card] * worth
    row.rival_chance, row.rival_ready, row.rival_worth = rival_chance, rival_ready, rival_worth
    row.deck_ready, row.deck_worth = deck_ready, deck_worth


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
    row.openness, row.closed = min(site.openness / 2, 2), site.openness < 0.05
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
def describe_next_step(
    seen: Record, lookup: Record, memory: Record, counts: Array, row: Record
) -> None:
    """Whether one tile in hand, or one token, would make the site ready; or one symbol spoil it."""
    deck, card = lookup.decks[memory.missions], memory.choices[0].mission
    a, b, c, temples, ports = counts[0], counts[1], counts[2], counts[TEMPLE], counts[PORT]
    room = counts[SPOTS] - counts[HOUSES]
    for tile in seen.secrets.hand:
        for letter in range(lookup.regions[tile] * (tile != memory.used_tile and not row.closed)):
            new = lookup.counts[tile, letter]
            symbols = a + new[0], b + new[1], c + new[2], temples + new[TEMPLE], ports + new[PORT]
            lack = unfit(seen, counts[SIZE] + 1, room + new[SPOTS]) + missing(deck, card, *symbols)
            rewards, reward = lookup.decks[memory.rewards], memory.choices[0].reward
            gain = rewards.per_spot[reward] * new[SPOTS]
            for symbol in range(5):
                gain += rewards.per[symbol, reward] * new[symbol]
            with_tile = min(row.played_pay + gain / lookup.unit, MOST_PAY) * (lack == 0)
            row.played_with_tile = max(row.played_with_tile, with_tile)

    tokens, basic, spoilers = seen.seats[0].tokens, unfit(seen, counts[SIZE], room), 0
    if row.played_ready == 0 and not (tokens[0] | tokens[1] | tokens[2] | tokens[ANY_TOKEN]):
        return
    fixable = missing(deck, card, a, b, c, temples, ports + single(lookup.numbers.port_tokens)) == 0
    for new in range(3):
        for old in range(3):
            if old != new and counts[old] > 0:
                da, db, dc = swap(0, old, new), swap(1, old, new), swap(2, old, new)
                met = missing(deck, card, a + da, b + db, c + dc, temples, ports) == 0
                fixable |= met and (tokens[new] | tokens[ANY_TOKEN]) > 0
                spoilers += not met
    if row.played_ready > 0:
        row.played_slack = 1 if spoilers == 0 else (6 - spoilers) / 12
    elif fixable and basic == 0:
        row.played_with_token = row.played_pay


@inner
def swap(resource: int, old: int, new: int) -> float:
    return single(wide(resource == new) - wide(resource == old))
