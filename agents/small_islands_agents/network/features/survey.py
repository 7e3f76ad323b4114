"""Reading a position into working memory: the board, its islands, and what rivals are after."""

import math

import numpy as np

from small_islands_agents.network.features.appraisal import appraise, chance, forget_rewards
from small_islands_agents.network.features.jit import Record, inlined, inner, wide
from small_islands_agents.network.features.scratch import CLUES
from small_islands_env.engine.constants import (
    AROUND,
    MAX_SEATS,
    PORT,
    SHIP_CLASH,
    SIZE,
)

# Clues to a rival's mission, and their weights in a softmax over the deck. The weights are rounded
# from a maximum-likelihood fit to two-player games between greedy agents.
SUITS_BOARD, TILE_GAIN, TILE_LOSS, TOKEN_GAIN, EASY_GAIN, SEEN_BEFORE = range(CLUES)
CLUE_WEIGHTS = np.array([1.3, 1.3, -1.3, 2.3, -0.1, -0.1], np.float32)


@inlined
def island_at(seen: Record, region: int) -> int:
    """0 for the sea."""
    return wide(seen.table.island_of[region]) if region < len(seen.table.island_of) else 0


@inner
def map_board(seen: Record, memory: Record, sign: int) -> None:
    """Enter the cells and ports into the maps by position (sign 1), or wipe them out again (0)."""
    table = seen.table
    for cell in range(wide(table.cells_used)):
        memory.cell_at[table.cell_position[cell]] = (cell + 1) * sign
    for tile in range(len(table.tile_position)):
        if table.tile_position[tile] and table.tile_ports[tile]:
            for step in AROUND:
                near = (table.tile_position[tile] + step) & 0xFFFF
                memory.ports_near[near] = (memory.ports_near[near] + table.tile_ports[tile]) * sign
    memory.harbour = 0
    for cell in range(table.cells_used * sign):
        if table.cells[cell] & SHIP_CLASH == 0:
            memory.harbour = max(memory.harbour, wide(memory.ports_near[table.cell_position[cell]]))


@inner
def list_islands(seen: Record, guide: Record, memory: Record) -> None:
    table = seen.table
    memory.missions, memory.rewards = table.advanced, 2 * table.advanced
    memory.islands = 0
    for island in range(1, table.regions_laid + 1):
        if table.islands[SIZE, island]:
            site = memory.sites[island]
            for count in range(8):
                site.counts[count] = table.islands[count, island]
            site.openness = site.my_interest = site.rival_interest = site.settled = 0
            memory.live[memory.islands] = island
            memory.row_with_port[island] = 0
            memory.islands += 1
    for cell in range(wide(table.cells_used)):
        last = 0
        for region in table.cell_edges[cell]:
            if 0 < region < len(table.island_of) and table.island_of[region] != last:
                last = wide(table.island_of[region])
                memory.sites[last].openness += guide.fill[table.cells[cell]]
    for seat in range(MAX_SEATS):
        for house in range(wide(seen.seats[seat].houses_built)):
            memory.sites[table.island_of[seen.seats[seat].house_region[house]]].settled |= 1 << seat


@inner
def read_rivals(seen: Record, guide: Record, memory: Record) -> None:
    """Weigh each mission by how well this round's tiles and tokens of a rival served it."""
    table, cards = seen.table, guide.decks[memory.missions].size
    for seat in range(1, table.players):
        for clue in range(CLUES):
            for card in range(cards):
                memory.clues[seat, clue, card] = 0
    for at in range(memory.islands):
        island = memory.live[at]
        appraise(seen, guide, memory, memory.sites[island].counts)
        forget_rewards(seen, guide, memory)
        for card in range(cards):
            memory.hopes[island, card] = memory.pay[card] * chance(memory.lack[card])
        for seat in range(1, table.players):
            for card in range(cards * (1 - (memory.sites[island].settled >> seat & 1))):
                memory.clues[seat, SUITS_BOARD, card] += memory.hopes[island, card] ** 2
    for seat in range(max(table.players, 2)):
        read_tiles(seen, guide, memory, seat)
        read_tokens(seen, guide, memory, seat)
    for seat in range(1, table.players):
        weigh_clues(seen, guide, memory, seat)
    for settled in range(1 << max(table.players, 2)):
        for card in range(len(memory.lack)):
            memory.threat[settled, card] = 0
        for seat in range(1, table.players):
            for card in range(cards * (1 - (settled >> seat & 1))):
                memory.threat[settled, card] += memory.belief[seat, card] / (table.players - 1)


@inner
def read_tiles(seen: Record, guide: Record, memory: Record, seat: int) -> None:
    table = seen.table
    for region in range(table.regions_laid, 0, -1):
        tile, island = table.region_tile[region], table.island_of[region]
        if seen.seats[seat].played_at[tile] > table.round_began[table.round] > 0:
            letter = wide(table.region_tile[region - 1] == tile)
            for count in range(8):  # a token may since have covered one of the tile's resources
                before = memory.sites[island].counts[count] - guide.counts[tile, letter, count]
                memory.site.counts[count] = max(before, 0)
            note_gain(seen, guide, memory, seat, wide(island), wide(TILE_GAIN))


@inner
def read_tokens(seen: Record, guide: Record, memory: Record, seat: int) -> None:
    table, user = seen.table, seen.seats[seat]
    for token in range(4):
        if user.token_used_at[token] > table.round_began[table.round]:
            island, counts = table.island_of[user.token_region[token]], memory.site.counts
            old, new = user.token_symbols[token, 0], user.token_symbols[token, 1]
            for count in range(8):
                counts[count] = memory.sites[island].counts[count]
            counts[new] = max(counts[new] - 1, 0)
            counts[old] += old != PORT
            note_gain(seen, guide, memory, seat, wide(island), wide(TOKEN_GAIN))


@inner
def note_gain(
    seen: Record, guide: Record, memory: Record, seat: int, island: int, clue: int
) -> None:
    """Compare an island with `memory.site`: the same without one of the seat's moves."""
    site = memory.sites[island]
    site.my_interest += seat == 0
    site.rival_interest += seat > 0
    if seat == 0 or seen.table.players == 1 or site.settled >> seat & 1:
        return
    appraise(seen, guide, memory, memory.site.counts)
    forget_rewards(seen, guide, memory)
    deck = guide.decks[memory.missions]
    for card in range(deck.size):
        gain = memory.hopes[island, card] - memory.pay[card] * chance(memory.lack[card])
        memory.clues[seat, clue, card] += math.sqrt(max(gain, 0))
        memory.clues[seat, TILE_LOSS, card] += gain < -0.01
        memory.clues[seat, EASY_GAIN, card] += deck.difficulty[card]


@inner
def weigh_clues(seen: Record, guide: Record, memory: Record, seat: int) -> None:
    table, deck = seen.table, guide.decks[memory.missions]
    clues, belief = memory.clues[seat], memory.belief[seat]
    if table.round:
        for card in seen.secrets.last_cards[0]:
            clues[SEEN_BEFORE, guide.slot[card]] = 1
        for other in range(wide(table.players)):
            clues[SEEN_BEFORE, guide.slot[seen.seats[other].revealed[table.round - 1, 0]]] = 1
    for card in range(deck.size):
        clues[SUITS_BOARD, card] = math.log(clues[SUITS_BOARD, card] + 0.1)
        belief[card] = 0
        for clue in range(CLUES):
            belief[card] += CLUE_WEIGHTS[clue] * clues[clue, card]
    for card in seen.secrets.cards[0]:
        if card:
            belief[guide.slot[card]] = -1e3
    if seen.seats[seat].revealed[table.round, 0]:
        belief[guide.slot[seen.seats[seat].revealed[table.round, 0]]] = 1e3
    top, total = -1e9, 0.0
    for card in range(deck.size):
        top = max(top, belief[card])
    for card in range(deck.size):
        belief[card] = math.exp(max(belief[card] - top, -30))  # far lower ones would be denormal
        total += belief[card]
    for card in range(deck.size):
        belief[card] /= total
