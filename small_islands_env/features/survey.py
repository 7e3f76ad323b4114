"""Reading a position into working memory: the board and its islands."""

from small_islands_env.engine.constants import AROUND, MAX_SEATS, SHIP_CLASH, SIZE
from small_islands_env.features.jit import Record, inlined, inner, wide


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
