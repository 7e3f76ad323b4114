"""Reading a position into working memory: the board, its islands, and how the race stands."""

from small_islands_env.compiled.machine import clear
from small_islands_env.engine.constants import AROUND, MAX_SEATS, SHIP_CLASH, SIZE
from small_islands_env.features.jit import Record, inlined, inner, single, wide


@inner
def map_board(seen: Record, memory: Record, sign: int) -> None:
    """Enter the cells and ports into the maps by position (sign 1), or wipe them out again (0)."""
    public = seen.public
    for cell in range(wide(public.cells_used)):
        memory.cell_at[public.cell_position[cell]] = (cell + 1) * sign
    for region in range(1, public.regions_laid + 1):
        tile = public.region_tile[region]
        ports = public.tile_ports[tile] * (tile != public.region_tile[region - 1])
        if ports:
            for step in AROUND:
                near = (public.tile_position[tile] + step) & 0xFFFF
                memory.ports_near[near] = (memory.ports_near[near] + ports) * sign
    memory.harbour = 0
    for cell in range(public.cells_used * sign):
        if public.cells[cell] & SHIP_CLASH == 0:
            memory.harbour = max(
                memory.harbour, wide(memory.ports_near[public.cell_position[cell]])
            )


@inner
def list_islands(seen: Record, lookup: Record, memory: Record) -> None:
    public = seen.public
    memory.missions, memory.rewards = public.advanced, 2 * public.advanced
    memory.islands = 0
    for island in range(1, public.regions_laid + 1):
        if public.islands[SIZE, island]:
            site = memory.sites[island]
            clear(site.bytes)
            for count in range(8):
                site.counts[count] = public.islands[count, island]
            memory.live[memory.islands] = island
            memory.row_with_port[island] = -1
            memory.islands += 1
    for cell in range(wide(public.cells_used)):
        last = 0
        for region in public.cell_edges[cell]:
            if 0 < region < len(public.island_of) and public.island_of[region] != last:
                last = wide(public.island_of[region])
                memory.sites[last].openness += lookup.fill[public.cells[cell]]
    for seat in range(MAX_SEATS):
        for house in range(wide(seen.seats[seat].houses_built)):
            island = public.island_of[seen.seats[seat].house_region[house]]
            memory.sites[island].settled |= 1 << seat


@inner
def look_ahead(seen: Record, lookup: Record, memory: Record) -> None:
    """How many rounds are left, and how the seats stand."""
    public, navigation = seen.public, lookup.numbers.navigation
    spare = max(wide(public.pile_size) - wide(public.navigation), 0)
    rounds = lookup.numbers.rounds - 1 - wide(public.round)
    rounds = min(rounds, spare // navigation) if navigation else rounds
    memory.rounds_left = max(rounds, 0) * (public.ending == 0)
    memory.spare_tiles = spare - navigation * memory.rounds_left
    memory.leader = 1
    for seat in range(max(wide(public.players), 2)):
        memory.standings[seat] = standing(seen, lookup, memory, seat)
        if seat and memory.standings[seat] > memory.standings[memory.leader]:
            memory.leader = seat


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
def recall_choices(seen: Record, lookup: Record, memory: Record) -> None:
    for role, cards in enumerate((seen.secrets.played, seen.secrets.kept)):
        memory.choices[role].mission = lookup.slot[cards[0]]
        memory.choices[role].reward = lookup.slot[cards[seen.public.advanced]]


@inner
def is_last_round(seen: Record, lookup: Record) -> bool:
    public, numbers = seen.public, lookup.numbers
    few_tiles = public.pile_size < numbers.navigation
    return bool(public.round == numbers.rounds - 1 or few_tiles or public.ending > 0)


@inner
def round_of_four(seen: Record, lookup: Record) -> int:
    """A shorter game counts as the last rounds of a full one, so that a network carries over."""
    return min(wide(seen.public.round + 4 - lookup.numbers.rounds), 3)


@inner
def houses_left(lookup: Record, seat: Record) -> int:
    return wide(lookup.numbers.houses - seat.houses_built)


@inner
def houses_per_round(seen: Record, lookup: Record, memory: Record) -> float:
    left = houses_left(lookup, seen.seats[0])
    return single(min(left / (memory.rounds_left + 1), lookup.numbers.houses_per_round) / 4)


@inner
def tokens_held(seat: Record) -> int:
    return wide(wide(seat.tokens[0]) + seat.tokens[1] + seat.tokens[2] + seat.tokens[3])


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
