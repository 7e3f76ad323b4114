"""An island under every card at once."""

from small_islands_env.engine.constants import (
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

LANES = 16  # a fixed length lets the compiler vectorize a loop over cards
ZERO, ONE, TWO, FAR, MOST_PAY = map(single, (0, 1, 2, 99, 5))

Mission = tuple[tuple[float, ...], ...]


@inlined
def chance(lack: float) -> float:
    """Roughly, that an island which lacks so much will take a house."""
    return ONE / (ONE + lack * (single(0.75) + single(0.75) * lack))


@inlined
def worth_of(pay: float, lack: float) -> float:
    """Houses are few, so a poor island counts for less than its pay."""
    return pay * min(pay, TWO) / TWO * chance(lack)


@inlined
def mission_of(deck: Record, card: int) -> Mission:
    """As plain numbers, which a loop over many islands keeps in registers."""
    least, more, equal = deck.at_least, deck.more, deck.equal
    return (
        (least[0, card], least[1, card], least[2, card], least[TEMPLE, card], least[PORT, card]),
        (more[0, card], more[1, card], more[2, card], deck.surplus[card]),
        (equal[0, card], equal[1, card], equal[2, card], deck.wants_equal[card]),
    )


@inlined
def missing(mission: Mission, a: float, b: float, c: float, temples: float, ports: float) -> float:
    """The symbols that a mission lacks on an island with the resources a, b and c."""
    least, more, equal = mission
    short = max(least[0] - a, ZERO) + max(least[1] - b, ZERO) + max(least[2] - c, ZERO)
    short += max(least[TEMPLE] - temples, ZERO) + max(least[PORT] - ports, ZERO)
    short += max(more[3] - more[0] * a - more[1] * b - more[2] * c, ZERO)
    gap = min(
        gap_between(a, b) + FAR * (ONE - equal[0]),
        gap_between(b, c) + FAR * (ONE - equal[1]),
        gap_between(c, a) + FAR * (ONE - equal[2]),
    )
    return short + equal[3] * gap


@inlined
def gap_between(one: float, other: float) -> float:
    return abs(one - other) if one + other > ZERO else TWO


@inner
def unfit(seen: Record, size: float, room: float) -> float:
    """What an island lacks under any mission: a second tile, a free spot."""
    return single((size < MIN_ISLAND_SIZE) + (room < 1 and seen.public.house_spots > 0))


@inner
def appraise(seen: Record, lookup: Record, memory: Record) -> None:
    """Judge `memory.site` by every mission and reward: fill `memory.lack` to `memory.worth`."""
    counts = memory.site.counts
    a, b, c, temples, ports = counts[0], counts[1], counts[2], counts[TEMPLE], counts[PORT]
    basic = unfit(seen, counts[SIZE], counts[SPOTS] - counts[HOUSES])
    deck = lookup.decks[memory.missions]
    for start in range(0, deck.size, LANES):
        for lane in range(LANES):
            card = unsigned(start + lane)
            memory.lack[card] = basic + missing(mission_of(deck, card), a, b, c, temples, ports)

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

    mean = ZERO  # in advanced mode a rival's reward is anyone's guess
    for card in range(deck.size * seen.public.advanced):
        mean += memory.pay[card] * deck.share[card]
    advanced = seen.public.advanced > 0
    for start in range(0, lookup.decks[memory.missions].size, LANES):
        for lane in range(LANES):
            card = unsigned(start + lane)
            lack, pay = memory.lack[card], memory.pay[card]
            memory.mission_pay[card] = pay = mean if advanced else pay
            memory.chance[card], memory.worth[card] = chance(lack), worth_of(pay, lack)
            memory.ready[card] = pay * single(lack == ZERO)


@inner
def pay_for(seen: Record, lookup: Record, memory: Record, reward: int) -> float:
    """Of the site appraised last. Before a reward is chosen: the mean of those in hand."""
    if reward >= 0:
        return single(memory.pay[reward])
    total = ZERO
    for card in seen.secrets.cards[seen.public.advanced]:
        total += memory.pay[lookup.slot[card]] if card else ZERO
    return single(total / lookup.numbers.cards)


@inlined
def keep_best(best: Record, value: float) -> None:
    """Insert into a falling list of fixed length."""
    for at in range(len(best)):
        best[at], value = max(best[at], value), min(best[at], value)
