"""From a game to what one seat knows of it."""

from small_islands_env.compiled.jit import copy, rule
from small_islands_env.compiled.records import Record
from small_islands_env.engine.constants import MAX_SEATS


@rule
def observe(game: Record, tables: Record, observer: int, seen: Record) -> None:
    seats = tables.seats
    for at in range(len(tables.padding)):
        seen.bytes[tables.padding[at]] = 0
    seen.viewpoint_bytes[0] = observer
    for at, seat in enumerate((game.seat, game.starter, game.lander), 1):
        seen.viewpoint_bytes[at] = seat - observer + (seats if seat < observer else 0)
    copy(seen.table_bytes, game.table_bytes)
    seat = observer
    for place in range(MAX_SEATS):
        copy(seen.seats_bytes[place], game.seats_bytes[seat if place < seats else place])
        seat = tables.next_seat[seat]
    copy(seen.secrets_bytes, game.secrets_bytes[observer])


@rule
def mask(game: Record, offers: Record, tables: Record, shown: Record) -> None:
    """Only the phase's own actions are read, which spares most of the memory traffic."""
    start, stop = tables.phase_spans[game.phase, 0], tables.phase_spans[game.phase, 1]
    for action in range(len(shown.all)):
        shown.all[action] = False
    copy(shown.all[start:stop], offers.all[start:stop])
    shown["pass"][0] = offers["pass"][0]
