"""What tiles and ships do to the board."""

from small_islands_env.compiled.machine import clear
from small_islands_env.engine.constants import (
    AROUND,
    FITS_NOTHING,
    PORT,
    SEA,
    SHIP_CLASH,
    SIZE,
    SPOTS,
    STEPS,
)
from small_islands_env.features import effects
from small_islands_env.features.jit import Record, inlined, inner, wide
from small_islands_env.features.survey import liking

Placing = tuple[int, int, int]  # a tile, its rotation and the cell


@inlined
def island_at(seen: Record, region: int) -> int:
    """0 for the sea."""
    return wide(seen.public.island_of[region]) if region < len(seen.public.island_of) else 0


@inner
def meeting(seen: Record, lookup: Record, memory: Record, placing: Placing) -> int:
    """Fill `memory.joined`. Returns a code for it, which is odd if both regions join one island."""
    tile, rotation, cell = placing
    shores, joined = lookup.shores[tile, rotation], memory.joined
    code, bridged = 0, False
    for edge in range(4):
        island = island_at(seen, seen.public.cell_edges[cell, edge]) * (shores[edge] > 0)
        for earlier in range(edge):
            again = (island > 0) & (joined[earlier] == island)
            bridged |= again & (shores[earlier] != shores[edge])
            island *= not again
        joined[edge] = island
        code = code << 10 | island << 2 | wide(shores[edge]) if island else code
    return 2 * code + bridged


@inner
def joining(seen: Record, lookup: Record, memory: Record, move: Record, placing: Placing) -> None:
    """The islands that a tile makes on a cell."""
    tile, rotation, cell = placing
    public, shores, joined = seen.public, lookup.shores[tile, rotation], memory.joined
    bridged = meeting(seen, lookup, memory, placing) & 1
    memory.used_tile = tile
    for letter in range(wide(lookup.regions[tile]) - bridged):
        clear(memory.site.bytes)
        site = memory.site
        for count in range(SIZE):
            site.counts[count] = (
                lookup.symbols[tile, count] if bridged else lookup.counts[tile, letter, count]
            )
        site.counts[SIZE] = 1
        for edge in range(4):
            if shores[edge] == letter + 1 or (bridged and shores[edge] > 0):
                if joined[edge]:
                    effects.absorb(memory, move, joined[edge])
                    site.openness -= lookup.fill[public.cells[cell]]
                elif public.cell_edges[cell, edge] == 0:
                    needs = needs_beside(seen, lookup, memory, cell, edge)
                    site.openness += lookup.fill[needs | lookup.demands[tile, rotation, edge]]
        move.openness += site.openness / 2
        if site.counts[SIZE] > 1 or memory.trying:
            effects.add_site(seen, lookup, memory, move)
        elif 0 <= memory.row_alone[tile, letter] < memory.rows:
            effects.note_change(memory, move, memory.row_alone[tile, letter], 1)
        else:
            site.openness = 1  # the true one is among the move's features
            memory.row_alone[tile, letter] = effects.add_site(seen, lookup, memory, move)
    memory.used_tile = 0
    effects.note_ports(
        seen, move, wide(public.cell_position[cell]), float(lookup.symbols[tile, PORT])
    )


@inlined
def slot_beside(seen: Record, memory: Record, cell: int, step: int) -> int:
    """The cell one step from another, or -1 if there is none there."""
    return wide(memory.cell_at[(seen.public.cell_position[cell] + step) & 0xFFFF]) - 1


@inlined
def needs_beside(seen: Record, lookup: Record, memory: Record, cell: int, edge: int) -> int:
    slot = slot_beside(seen, memory, cell, STEPS[edge])
    if slot >= 0:
        return wide(seen.public.cells[slot])
    return (
        0
        if lookup.usable[(seen.public.cell_position[cell] + STEPS[edge]) & 0xFFFF]
        else FITS_NOTHING
    )


@inner
def crowding(seen: Record, lookup: Record, memory: Record, move: Record, placing: Placing) -> None:
    """What a piece does to the empty cells beside it: to islands' room to grow, and to harbours."""
    tile, rotation, cell = placing
    public, ports = seen.public, lookup.symbols[tile, PORT]
    for edge in range(4):
        if public.cell_edges[cell, edge]:
            continue
        before = needs_beside(seen, lookup, memory, cell, edge)
        after = before | lookup.demands[tile, rotation, edge]
        if tile and after & SHIP_CLASH == 0 and not seen.seats[0].own_ship:
            near = memory.ports_near[(public.cell_position[cell] + STEPS[edge]) & 0xFFFF]
            move.harbour = max(move.harbour, (near + ports - memory.harbour) / 2)
        slot = slot_beside(seen, memory, cell, STEPS[edge])
        for side in range(4 * (slot >= 0)):
            if 0 < public.cell_edges[slot, side] < SEA:
                number = island_at(seen, wide(public.cell_edges[slot, side]))
                island = memory.island_rows[effects.row_of(memory, number)].first
                loss = (lookup.fill[before] - lookup.fill[after]) / max(2 * island.openness, 1)
                move.blocks_mine += loss * island.played_worth
                move.blocks_rival += loss * island.rival_worth


@inner
def landing(
    seen: Record, lookup: Record, memory: Record, move: Record, cell: int, own: bool
) -> None:
    position = seen.public.cell_position[cell]
    crowding(seen, lookup, memory, move, (0, 0, cell))
    effects.note_ports(seen, move, wide(position), 0.0)
    if own:
        move.my_ports = memory.ports_near[position] / 2
        move.harbour_room = 0
        for step in AROUND:  # cells that may yet get a port
            slot = slot_beside(seen, memory, cell, step)
            if slot >= 0:
                move.harbour_room += lookup.fill[seen.public.cells[slot]] / 4
    else:
        move.harbour = memory.ports_near[position] / 4  # which a rival's ship cannot have now


@inner
def size_up(lookup: Record, memory: Record, tile: int) -> None:
    """Prepare for the moves with a tile in the hand or the market."""
    memory.row_alone[tile, 0] = memory.row_alone[tile, 1] = -1
    for role in range(2):
        memory.likings[tile, role] = 0
        for symbol in range(5):
            count = lookup.symbols[tile, symbol]
            memory.likings[tile, role] += liking(lookup, memory, role, symbol) * count / 2


@inner
def note_tile(lookup: Record, memory: Record, move: Record, tile: int) -> None:
    """The tile itself, wherever it goes."""
    symbols = lookup.symbols[tile]
    move.tile_ports, move.tile_spots = symbols[PORT] / 2, symbols[SPOTS] / 2
    move.tile_land = lookup.land[tile]
    move.for_played, move.for_kept = memory.likings[tile, 0], memory.likings[tile, 1]


@inner
def taking(seen: Record, lookup: Record, memory: Record, move: Record, tile: int) -> None:
    """A tile's effect where it helps the observer most, and the most that it would help a rival."""
    rotation, cell, _, move.blocks_rival = best_placing(seen, lookup, memory, tile)
    if cell >= 0:
        joining(seen, lookup, memory, move, (tile, rotation, cell))


@inner
def best_placing(
    seen: Record, lookup: Record, memory: Record, tile: int
) -> tuple[int, int, float, float]:
    """Its rotation, its cell or -1, and its gain for the played card; and the most for a rival."""
    public, rows, changes, move = seen.public, memory.rows, memory.changes, memory.trial.first
    best, found, for_rival, tried = -1e9, (-1, -1, 0.0), 0.0, 0
    memory.trying = 1
    for rotation in range(4):
        for cell in range(wide(public.cells_used)):
            if public.cells[cell] & lookup.clash[tile, rotation]:
                continue
            # Placings that meet the same islands, and the ship or not, gain the same.
            way = 2 * meeting(seen, lookup, memory, (tile, rotation, cell))
            way += effects.beside_ship(seen.seats[0], public.cell_position[cell])
            known = False
            for earlier in range(tried):
                known |= memory.tried[earlier] == way
            if known:
                continue
            if tried < len(memory.tried):
                memory.tried[tried], tried = way, tried + 1
            clear(memory.trial.first_numbers)
            joining(seen, lookup, memory, move, (tile, rotation, cell))
            memory.rows, memory.changes = rows, changes
            gain = move.played_gain + (move.kept_gain - move.rival_gain + move.my_ports) / 3
            if gain > best:
                best, found = gain, (rotation, cell, move.played_gain + 0.0)
            for_rival = max(for_rival, move.rival_gain)
    memory.trying = 0
    return found[0], found[1], found[2], for_rival
