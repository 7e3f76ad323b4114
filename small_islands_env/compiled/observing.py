"""From a game to what one seat knows of it."""

from small_islands_env.compiled.jit import rule
from small_islands_env.compiled.machine import copy
from small_islands_env.compiled.records import Record


@rule
def observe(game: Record, lookup: Record, observer: int, seen: Record) -> None:
    seats = lookup.seats
    copy(seen.front, game.front)
    seen.viewpoint_bytes[0] = observer
    for at, seat in enumerate((game.seat, game.starter, game.lander), 1):
        seen.viewpoint_bytes[at] = seat - observer + (seats if seat < observer else 0)
    for at in range(len(lookup.padding)):
        seen.bytes[lookup.padding[at]] = 0
    seat = observer
    for place in range(seats):
        copy(seen.seats_bytes[place], game.seats_bytes[seat])
        seat = lookup.next_seat[seat]
    copy(seen.secrets_bytes, game.secrets_bytes[observer])
