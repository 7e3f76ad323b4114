"""What tiles and ships do to the board."""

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
from small_islands_env.features.survey import island_at

Placing = tuple[int, int, int]  # a tile, its rotation and the cell


@inner
def joining(
    seen: Record, lookup: Record, memory: Record, out: Record, move: Record, placing: Placing
) -> None:
    """The islands that a tile makes on a cell."""
    tile, rotation, cell = placing
    public, shores, joined = seen.public, lookup.shores[tile, rotation], memory.joined
    bridged = False  # both regions join one island
    for edge in range(4):
        joined[edge] = island_at(seen, wide(public.cell_edges[cell, edge])) if shores[edge] else 0
        for earlier in range(edge):
            if joined[edge] and joined[earlier] == joined[edge]:
                bridged |= shores[earlier] != shores[edge]
                joined[edge] = 0
    memory.used_tile = tile
    for letter in range(wide(lookup.regions[tile]) - bridged):
        effects.clear_site(memory)
        site = memory.site
        for count in range(SIZE):
            site.counts[count] = (
                lookup.symbols[tile, count] if bridged else lookup.counts[tile, letter, count]
            )
        site.counts[SIZE] = 1
        for edge in range(4):
            if shores[edge] == letter + 1 or (bridged and shores[edge] > 0):
                if joined[edge]:
                    effects.absorb(memory, out, move, joined[edge])
                    site.openness -= lookup.fill[public.cells[cell]]
                elif public.cell_edges[cell, edge] == 0:
                    needs = needs_beside(seen, lookup, memory, cell, edge)
                    site.openness += lookup.fill[needs | lookup.demands[tile, rotation, edge]]
        move.openness += site.openness / 2
        if site.counts[SIZE] > 1:
            effects.add_site(seen, lookup, memory, out, move)
        elif 0 < memory.row_alone[tile, letter] < memory.rows:
            effects.note_change(memory, out, move, memory.row_alone[tile, letter], wide(1))
        else:
            site.openness = 1  # the true one is among the move's features
            memory.row_alone[tile, letter] = effects.add_site(seen, lookup, memory, out, move)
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
def crowding(
    seen: Record, lookup: Record, memory: Record, out: Record, move: Record, placing: Placing
) -> None:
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
                island = out.islands[effects.row_of(memory, number)]
                loss = (lookup.fill[before] - lookup.fill[after]) / max(2 * island.openness, 1)
                move.blocks_mine += loss * island.played_worth
                move.blocks_rival += loss * island.rival_worth


@inner
def landing(
    seen: Record, lookup: Record, memory: Record, out: Record, move: Record, cell: int, own: bool
) -> None:
    position = seen.public.cell_position[cell]
    crowding(seen, lookup, memory, out, move, (wide(0), wide(0), cell))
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
def note_tile(lookup: Record, memory: Record, move: Record, tile: int) -> None:
    """The tile itself, wherever it goes."""
    symbols = lookup.symbols[tile]
    move.tile_ports, move.tile_spots = symbols[PORT] / 2, symbols[SPOTS] / 2
    move.tile_land = lookup.land[tile]
    for symbol in range(5):
        move.for_played += effects.liking(lookup, memory, wide(0), symbol) * symbols[symbol] / 2
        move.for_kept += effects.liking(lookup, memory, wide(1), symbol) * symbols[symbol] / 2


@inner
def at_its_best(
    seen: Record, lookup: Record, memory: Record, out: Record, move: Record, tile: int
) -> None:
    """A tile's effect where it helps the observer most, and the most that it would help a rival."""
    public, rows, changes = seen.public, memory.rows, memory.changes
    best, best_rotation, best_cell, for_rival, tried_alone = -1e9, -1, -1, 0.0, False
    for rotation in range(4):
        for cell in range(wide(public.cells_used)):
            if public.cells[cell] & lookup.clash[tile, rotation]:
                continue
            alone = public.cells[cell] & SHIP_CLASH == 0  # the tile would start new islands
            position = wide(public.cell_position[cell])
            if alone and tried_alone and not effects.beside_ship(seen.seats[0], position):
                continue
            tried_alone |= alone
            joining(seen, lookup, memory, out, move, (tile, rotation, cell))
            gain = move.played_gain + (move.kept_gain - move.rival_gain + move.my_ports) / 3
            if gain > best:
                best, best_rotation, best_cell = gain, rotation, cell
            for_rival = max(for_rival, move.rival_gain)
            take_back(memory, move, tile, rows, changes)
    if best_cell >= 0:
        joining(seen, lookup, memory, out, move, (tile, best_rotation, best_cell))
    move.blocks_rival = for_rival


@inlined
def take_back(memory: Record, move: Record, tile: int, rows: int, changes: int) -> None:
    """Undo a trial of `joining`."""
    memory.rows, memory.changes = rows, changes
    memory.row_alone[tile, 0] = memory.row_alone[tile, 1] = 0
    move.played_gain = move.ready_gain = move.kept_gain = move.rival_gain = move.openness = 0
    move.rival_ready_gain = move.my_ports = move.rival_ports = move.harbour_room = 0
