"""Reading a position into working memory: the board, its islands, and what rivals are after."""

import math

import numpy as np

from small_islands_env.engine.constants import AROUND, MAX_SEATS, PORT, SHIP_CLASH, SIZE
from small_islands_env.features.appraisal import appraise, chance, forget_rewards
from small_islands_env.features.jit import Record, inlined, inner, wide
from small_islands_env.features.scratch import EVIDENCE_KINDS

# Kinds of evidence for a rival's mission, and their weights in a softmax over the deck. The weights
# are rounded from a maximum-likelihood fit to two-player games between greedy agents.
SUITS_BOARD, TILE_GAIN, TILE_LOSS, TOKEN_GAIN, EASY_GAIN, SEEN_BEFORE = range(EVIDENCE_KINDS)
EVIDENCE_WEIGHTS = np.array([1.3, 1.3, -1.3, 2.3, -0.1, -0.1], np.float32)


@inlined
def island_at(seen: Record, region: int) -> int:
    """0 for the sea."""
    return wide(seen.public.island_of[region]) if region < len(seen.public.island_of) else 0


@inner
def map_board(seen: Record, memory: Record, sign: int) -> None:
    """Enter the cells and ports into the maps by position (sign 1), or wipe them out again (0)."""
    public = seen.public
    for cell in range(wide(public.cells_used)):
        memory.cell_at[public.cell_position[cell]] = (cell + 1) * sign
    for tile in range(len(public.tile_position)):
        if public.tile_position[tile] and public.tile_ports[tile]:
            for step in AROUND:
                near = (public.tile_position[tile] + step) & 0xFFFF
                memory.ports_near[near] = (memory.ports_near[near] + public.tile_ports[tile]) * sign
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
            for count in range(8):
                site.counts[count] = public.islands[count, island]
            site.openness = site.my_interest = site.rival_interest = site.settled = 0
            memory.live[memory.islands] = island
            memory.row_with_port[island] = 0
            memory.islands += 1
    for cell in range(wide(public.cells_used)):
        last = 0
        for region in public.cell_edges[cell]:
            if 0 < region < len(public.island_of) and public.island_of[region] != last:
                last = wide(public.island_of[region])
                memory.sites[last].openness += lookup.fill[public.cells[cell]]
    for seat in range(MAX_SEATS):
        for house in range(wide(seen.seats[seat].houses_built)):
            memory.sites[public.island_of[seen.seats[seat].house_region[house]]].settled |= (
                1 << seat
            )


@inner
def read_rivals(seen: Record, lookup: Record, memory: Record) -> None:
    """Weigh each mission by how well this round's tiles and tokens of a rival served it."""
    public, cards = seen.public, lookup.decks[memory.missions].size
    for seat in range(1, public.players):
        for kind in range(EVIDENCE_KINDS):
            for card in range(cards):
                memory.evidence[seat, kind, card] = 0
    for at in range(memory.islands):
        island = memory.live[at]
        appraise(seen, lookup, memory, memory.sites[island].counts)
        forget_rewards(seen, lookup, memory)
        for card in range(cards):
            memory.hopes[island, card] = memory.pay[card] * chance(memory.lack[card])
        for seat in range(1, public.players):
            for card in range(cards * (1 - (memory.sites[island].settled >> seat & 1))):
                memory.evidence[seat, SUITS_BOARD, card] += memory.hopes[island, card] ** 2
    for seat in range(max(public.players, 2)):
        read_tiles(seen, lookup, memory, seat)
        read_tokens(seen, lookup, memory, seat)
    for seat in range(1, public.players):
        infer_mission(seen, lookup, memory, seat)
    for settled in range(1 << max(public.players, 2)):
        for card in range(len(memory.lack)):
            memory.threat[settled, card] = 0
        for seat in range(1, public.players):
            for card in range(cards * (1 - (settled >> seat & 1))):
                memory.threat[settled, card] += memory.belief[seat, card] / (public.players - 1)


@inner
def read_tiles(seen: Record, lookup: Record, memory: Record, seat: int) -> None:
    public = seen.public
    for region in range(public.regions_laid, 0, -1):
        tile, island = public.region_tile[region], public.island_of[region]
        if seen.seats[seat].played_at[tile] > public.round_began[public.round] > 0:
            letter = wide(public.region_tile[region - 1] == tile)
            for count in range(8):  # a token may since have covered one of the tile's resources
                before = memory.sites[island].counts[count] - lookup.counts[tile, letter, count]
                memory.site.counts[count] = max(before, 0)
            note_gain(seen, lookup, memory, seat, wide(island), wide(TILE_GAIN))


@inner
def read_tokens(seen: Record, lookup: Record, memory: Record, seat: int) -> None:
    public, user = seen.public, seen.seats[seat]
    for token in range(4):
        if user.token_used_at[token] > public.round_began[public.round]:
            island, counts = public.island_of[user.token_region[token]], memory.site.counts
            old, new = user.token_symbols[token, 0], user.token_symbols[token, 1]
            for count in range(8):
                counts[count] = memory.sites[island].counts[count]
            counts[new] = max(counts[new] - 1, 0)
            counts[old] += old != PORT
            note_gain(seen, lookup, memory, seat, wide(island), wide(TOKEN_GAIN))


@inner
def note_gain(
    seen: Record, lookup: Record, memory: Record, seat: int, island: int, kind: int
) -> None:
    """Compare an island with `memory.site`: the same without one of the seat's moves."""
    site = memory.sites[island]
    site.my_interest += seat == 0
    site.rival_interest += seat > 0
    if seat == 0 or seen.public.players == 1 or site.settled >> seat & 1:
        return
    appraise(seen, lookup, memory, memory.site.counts)
    forget_rewards(seen, lookup, memory)
    deck = lookup.decks[memory.missions]
    for card in range(deck.size):
        gain = memory.hopes[island, card] - memory.pay[card] * chance(memory.lack[card])
        memory.evidence[seat, kind, card] += math.sqrt(max(gain, 0))
        memory.evidence[seat, TILE_LOSS, card] += gain < -0.01
        memory.evidence[seat, EASY_GAIN, card] += deck.difficulty[card]


@inner
def infer_mission(seen: Record, lookup: Record, memory: Record, seat: int) -> None:
    public, deck = seen.public, lookup.decks[memory.missions]
    evidence, belief = memory.evidence[seat], memory.belief[seat]
    if public.round:
        for card in seen.secrets.last_cards[0]:
            evidence[SEEN_BEFORE, lookup.slot[card]] = 1
        for other in range(wide(public.players)):
            evidence[SEEN_BEFORE, lookup.slot[seen.seats[other].revealed[public.round - 1, 0]]] = 1
    for card in range(deck.size):
        evidence[SUITS_BOARD, card] = math.log(evidence[SUITS_BOARD, card] + 0.1)
        belief[card] = 0
        for kind in range(EVIDENCE_KINDS):
            belief[card] += EVIDENCE_WEIGHTS[kind] * evidence[kind, card]
    for card in seen.secrets.cards[0]:
        if card:
            belief[lookup.slot[card]] = -1e3
    if seen.seats[seat].revealed[public.round, 0]:
        belief[lookup.slot[seen.seats[seat].revealed[public.round, 0]]] = 1e3
    top, total = -1e9, 0.0
    for card in range(deck.size):
        top = max(top, belief[card])
    for card in range(deck.size):
        belief[card] = math.exp(max(belief[card] - top, -30))  # far lower ones would be denormal
        total += belief[card]
    for card in range(deck.size):
        belief[card] /= total
