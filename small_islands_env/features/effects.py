"""What a move does: the islands that it removes and makes, and its own row of features.

A change is an island's row with a sign: -1 for the island as it was, +1 for what it becomes.
"""

from small_islands_env.compiled.machine import clear
from small_islands_env.engine import actions
from small_islands_env.engine.actions import PAIRS
from small_islands_env.engine.constants import ANY_TOKEN, HOUSE, HOUSES, PORT
from small_islands_env.features import islands, supply
from small_islands_env.features.jit import Record, inlined, inner, single, wide
from small_islands_env.features.position import best_houses, softsign
from small_islands_env.features.survey import character, liking, recall_choices


@inlined
def row_of(memory: Record, island: int) -> int:
    """Even for an island that does not exist, as in an illegal move, it is a row that does."""
    return max(min(wide(memory.row[island]), wide(memory.rows) - 1), 0)


@inlined
def note_change(memory: Record, move: Record, row: int, sign: int) -> None:
    change = memory.changed[memory.changes]
    change.row, change.sign = row, single(sign)
    memory.changes += 1
    island = memory.island_rows[row].first
    move.played_gain += change.sign * island.played_worth
    move.ready_gain += change.sign * island.played_ready
    move.kept_gain += change.sign * island.kept_worth
    move.rival_gain += change.sign * island.rival_worth
    move.rival_ready_gain += change.sign * island.rival_ready


@inner
def add_site(seen: Record, lookup: Record, memory: Record, move: Record) -> int:
    """`memory.site` is an island that the move makes. Returns its row."""
    row = islands.add_row(seen, lookup, memory)
    note_change(memory, move, row, 1)
    return row


@inlined
def absorb(memory: Record, move: Record, island: int) -> None:
    """Merge an island into `memory.site`."""
    site, part = memory.site, memory.sites[island]
    for count in range(8):
        site.counts[count] += part.counts[count]
    site.openness += part.openness
    site.my_interest += part.my_interest
    site.rival_interest += part.rival_interest
    site.settled |= part.settled
    note_change(memory, move, row_of(memory, island), -1)


@inner
def choosing(seen: Record, lookup: Record, memory: Record, move: Record, pair: int) -> None:
    """Every island is seen anew, under the cards that would be played and kept."""
    deck = seen.public.deck
    for role in range(2):
        slot = lookup.slot[seen.secrets.cards[deck, PAIRS[pair, role]]]
        if deck == 0:
            memory.choices[role].mission = slot
        if deck == seen.public.advanced:
            memory.choices[role].reward = slot
    for at in range(memory.islands):
        clear(memory.site.bytes)
        absorb(memory, move, memory.live[at])
        add_site(seen, lookup, memory, move)
    move.played_difficulty, move.played_scale = character(lookup, memory, 0)
    move.kept_difficulty, move.kept_scale = character(lookup, memory, 1)
    for symbol in range(5):
        played = liking(lookup, memory, 0, symbol)
        kept = liking(lookup, memory, 1, symbol)
        move.kept_shares += played * kept / 4
        for slot in range(3):  # tiles within reach
            supply = lookup.symbols[seen.secrets.hand[slot], symbol]
            supply += lookup.symbols[seen.public.market[slot], symbol] / 2
            move.for_played += played * supply / 4
            move.for_kept += kept * supply / 4
    recall_choices(seen, lookup, memory)


@inner
def covering(
    seen: Record, lookup: Record, memory: Record, move: Record, pair: int, island: int
) -> None:
    old, new = PAIRS[pair, 0], PAIRS[pair, 1]
    clear(memory.site.bytes)
    absorb(memory, move, island)
    memory.site.counts[old] -= 1
    memory.site.counts[new] += 1
    add_site(seen, lookup, memory, move)
    note_token(lookup, memory, move, new if seen.seats[0].tokens[new] else ANY_TOKEN)


@inner
def adding_port(
    seen: Record, lookup: Record, memory: Record, move: Record, token: int, region: int
) -> None:
    island = wide(seen.public.island_of[region])
    clear(memory.site.bytes)
    absorb(memory, move, island)
    if 0 <= memory.row_with_port[island] < memory.rows:
        note_change(memory, move, memory.row_with_port[island], 1)
    else:
        memory.site.counts[PORT] += 1
        memory.row_with_port[island] = add_site(seen, lookup, memory, move)
    note_token(lookup, memory, move, token)
    note_ports(seen, move, wide(seen.public.tile_position[seen.public.region_tile[region]]), 1.0)


@inner
def note_token(lookup: Record, memory: Record, move: Record, token: int) -> None:
    if token == ANY_TOKEN:
        move.any_token = 1
    else:
        move.for_played = liking(lookup, memory, 0, token) / 2
        move.for_kept = liking(lookup, memory, 1, token) / 2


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
def building(seen: Record, lookup: Record, memory: Record, move: Record, island: int) -> None:
    clear(memory.site.bytes)
    absorb(memory, move, island)
    memory.site.counts[HOUSES] += 1
    memory.site.settled |= 1
    add_site(seen, lookup, memory, move)


@inner
def describe_prospects(seen: Record, lookup: Record, memory: Record, whole: Record) -> None:
    """Version 2: how the race would stand after a move, and what its tile promises."""
    move, row, tile = whole.first, whole.more, whole.tile
    start, stop = whole.start, whole.stop
    for at in range(start, stop):
        island, sign = memory.island_rows[memory.changed[at].row].more, memory.changed[at].sign
        row.read_gain += sign * island.read_worth
        row.read_ready_gain += sign * island.read_ready
    builds = move.kind[actions.BUILD] > 0
    houses = wide(seen.seats[0].houses_allowed) * (seen.public.phase != HOUSE or builds) - builds
    ready, worth = best_houses(memory, start, stop, houses)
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
