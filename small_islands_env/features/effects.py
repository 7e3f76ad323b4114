"""What a move does: the islands that it removes and makes, and its own row of features.

`out` holds the arrays being written. A change is an island's row with a sign: -1 for the island
as it was, +1 for what it becomes.
"""

from small_islands_env.engine.actions import PAIRS
from small_islands_env.engine.constants import ANY_TOKEN, HOUSES, PORT
from small_islands_env.features.appraisal import describe
from small_islands_env.features.jit import Record, inlined, inner, wide
from small_islands_env.features.merging import earlier_island


@inlined
def row_of(memory: Record, island: int) -> int:
    """Even for an island that does not exist, as in an illegal move, it is a row that does."""
    return max(min(wide(memory.row[island]), wide(memory.rows) - 1), 0)


@inlined
def note_change(memory: Record, out: Record, move: Record, row: int, sign: int) -> None:
    out.changes[memory.changes], out.signs[memory.changes] = row, sign
    memory.changes += 1
    island = out.islands[row]
    move.played_gain += sign * island.played_worth
    move.ready_gain += sign * island.played_ready
    move.kept_gain += sign * island.kept_worth
    move.rival_gain += sign * island.rival_worth
    move.rival_ready_gain += sign * island.rival_ready


@inner
def add_site(seen: Record, lookup: Record, memory: Record, out: Record, move: Record) -> int:
    """`memory.site` is an island that the move makes. Returns its row."""
    record_site(memory, out, memory.site)
    row = earlier_island(memory, out) if memory.merges else wide(memory.rows)
    if row == memory.rows:
        describe(seen, lookup, memory, memory.site, out.islands[row])
        memory.rows += 1
    note_change(memory, out, move, row, wide(1))
    return row


@inlined
def record_site(memory: Record, out: Record, site: Record) -> None:
    """Keep what the next row follows from."""
    record = out.records[memory.rows - memory.first_row]
    record.site, record.used_tile = site, memory.used_tile
    record.choices[0], record.choices[1] = memory.choices[0], memory.choices[1]


@inlined
def clear_site(memory: Record) -> None:
    site = memory.site
    for count in range(8):
        site.counts[count] = 0
    site.openness = site.my_interest = site.rival_interest = site.settled = 0


@inlined
def absorb(memory: Record, out: Record, move: Record, island: int) -> None:
    """Merge an island into `memory.site`."""
    site, part = memory.site, memory.sites[island]
    for count in range(8):
        site.counts[count] += part.counts[count]
    site.openness += part.openness
    site.my_interest += part.my_interest
    site.rival_interest += part.rival_interest
    site.settled |= part.settled
    note_change(memory, out, move, row_of(memory, island), wide(-1))


@inner
def choosing(
    seen: Record, lookup: Record, memory: Record, out: Record, move: Record, pair: int
) -> None:
    """Every island is seen anew, under the cards that would be played and kept."""
    deck = seen.public.deck
    for role in range(2):
        slot = lookup.slot[seen.secrets.cards[deck, PAIRS[pair, role]]]
        if deck == 0:
            memory.choices[role].mission = slot
        if deck == seen.public.advanced:
            memory.choices[role].reward = slot
    for at in range(memory.islands):
        clear_site(memory)
        absorb(memory, out, move, memory.live[at])
        add_site(seen, lookup, memory, out, move)
    move.played_difficulty, move.played_scale = character(lookup, memory, wide(0))
    move.kept_difficulty, move.kept_scale = character(lookup, memory, wide(1))
    for symbol in range(5):
        played = liking(lookup, memory, wide(0), symbol)
        kept = liking(lookup, memory, wide(1), symbol)
        move.kept_shares += played * kept / 4
        for slot in range(3):  # tiles within reach
            supply = lookup.symbols[seen.secrets.hand[slot], symbol]
            supply += lookup.symbols[seen.public.market[slot], symbol] / 2
            move.for_played += played * supply / 4
            move.for_kept += kept * supply / 4
    recall_choices(seen, lookup, memory)


@inner
def recall_choices(seen: Record, lookup: Record, memory: Record) -> None:
    for role, cards in enumerate((seen.secrets.played, seen.secrets.kept)):
        memory.choices[role].mission = lookup.slot[cards[0]]
        memory.choices[role].reward = lookup.slot[cards[seen.public.advanced]]


@inner
def character(lookup: Record, memory: Record, role: int) -> tuple[float, float]:
    """How hard the played (0) or kept (1) mission is, and how its reward grows with an island."""
    mission, reward = memory.choices[role].mission, memory.choices[role].reward
    difficulty = lookup.decks[memory.missions].difficulty[mission] if mission >= 0 else 0.0
    return difficulty, lookup.decks[memory.rewards].scale[reward] if reward >= 0 else 0.0


@inlined
def liking(lookup: Record, memory: Record, role: int, symbol: int) -> float:
    mission, reward = memory.choices[role].mission, memory.choices[role].reward
    total = lookup.decks[memory.missions].wants[symbol, mission] if mission >= 0 else 0.0
    if reward >= 0 and memory.rewards != memory.missions:
        total += lookup.decks[memory.rewards].wants[symbol, reward]
    return total


@inner
def covering(
    seen: Record, lookup: Record, memory: Record, out: Record, move: Record, pair: int, island: int
) -> None:
    old, new = PAIRS[pair, 0], PAIRS[pair, 1]
    clear_site(memory)
    absorb(memory, out, move, island)
    memory.site.counts[old] -= 1
    memory.site.counts[new] += 1
    add_site(seen, lookup, memory, out, move)
    note_token(lookup, memory, move, new if seen.seats[0].tokens[new] else wide(ANY_TOKEN))


@inner
def adding_port(
    seen: Record, lookup: Record, memory: Record, out: Record, move: Record, token: int, region: int
) -> None:
    island = wide(seen.public.island_of[region])
    clear_site(memory)
    absorb(memory, out, move, island)
    if 0 < memory.row_with_port[island] < memory.rows:
        note_change(memory, out, move, memory.row_with_port[island], wide(1))
    else:
        memory.site.counts[PORT] += 1
        memory.row_with_port[island] = add_site(seen, lookup, memory, out, move)
    note_token(lookup, memory, move, token)
    note_ports(seen, move, wide(seen.public.tile_position[seen.public.region_tile[region]]), 1.0)


@inner
def note_token(lookup: Record, memory: Record, move: Record, token: int) -> None:
    if token == ANY_TOKEN:
        move.any_token = 1
    else:
        move.for_played = liking(lookup, memory, wide(0), token) / 2
        move.for_kept = liking(lookup, memory, wide(1), token) / 2


@inlined
def beside_ship(seat: Record, position: int) -> bool:
    ship = wide(seat.own_ship)
    return abs((ship >> 8) - (position >> 8)) <= 1 and abs((ship & 255) - (position & 255)) <= 1


@inner
def note_ports(seen: Record, move: Record, position: int, ports: float) -> None:
    """New ports score for the ships beside them."""
    for seat in range(wide(seen.public.players)):
        if beside_ship(seen.seats[seat], position):
            if seat == 0:
                move.my_ports = ports
            else:
                move.rival_ports += ports
                move.harbour_room += 1  # and the cell is lost to that ship


@inner
def building(
    seen: Record, lookup: Record, memory: Record, out: Record, move: Record, island: int
) -> None:
    clear_site(memory)
    absorb(memory, out, move, island)
    memory.site.counts[HOUSES] += 1
    memory.site.settled |= 1
    add_site(seen, lookup, memory, out, move)
