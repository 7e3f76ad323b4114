"""The compiled loop over positions and their moves."""

from small_islands_env.compiled.machine import clear, copy
from small_islands_env.engine import actions
from small_islands_env.engine.constants import SIZE, TURN
from small_islands_env.features import effects, placing, position, rivals, survey
from small_islands_env.features.islands import EQUAL_MOVES, equal, hashed, slot_for
from small_islands_env.features.jit import Record, inner, kernel, wide
from small_islands_env.features.scratch import MOST_MOVES, MOST_ROWS
from small_islands_env.typing import Array

NO_ROOM, TOO_MANY_MOVES = -1, -2


@kernel
def describe_all(
    observations: Array,
    starts: Array,
    arguments: Array,
    secrets: Array,
    beliefs: Array,
    lookups: Array,
    scratch: Array,
    columns: tuple[Array, ...],
    indices: tuple[Array, ...],
    signs: Array,
) -> tuple[int, int, int]:
    """`arguments` is [M, 4]: a kind and three more. Position b has those from `starts[b]` on.

    `beliefs` [B or 0, seats, deck] is read if `scratch.told`, or else gets the newest guess.
    Returns how many islands, moves and entries of bags were written, or else a negative code first.
    """
    context, more_context, privileged, islands, more_islands, moves, more_moves = columns
    bag_starts, bag_islands, sources, twins = indices
    lookup, memory, size = lookups[0], scratch[0], len(observations)
    rows = written = listed = entries = 0
    for at in range(size):  # the boards' bags come before the moves'
        entries += count_islands(observations[at])
    for at in range(size):
        if len(secrets):
            copy(memory.secrets, secrets[at])
        if memory.told:
            copy(memory.given, beliefs[at])
        if not describe(
            observations[at], lookup, memory, arguments, starts[at], starts[at + 1], twins, written
        ):
            return TOO_MANY_MOVES, 0, 0
        if rows + memory.rows > len(islands) or entries + memory.changes > len(bag_islands):
            return NO_ROOM, 0, 0
        if len(beliefs) and not memory.told:
            copy(beliefs[at], memory.belief[memory.version - 1])
        copy(context[at], memory.context.first_numbers)
        copy(more_context[at], memory.context.more_numbers)
        copy(privileged[at], memory.privileged.numbers)
        for row in range(memory.rows):
            copy(islands[rows + row], memory.island_rows[row].first_numbers)
            copy(more_islands[rows + row], memory.island_rows[row].more_numbers)
        bag_starts[at] = listed
        for row in range(memory.islands):
            bag_islands[listed], signs[listed], listed = rows + row, 1, listed + 1
        for row in range(memory.moves):
            move = memory.move_rows[row]
            copy(moves[written], move.first_numbers)
            copy(more_moves[written], move.more_numbers)
            bag_starts[size + written], sources[written] = entries + move.start, move.source
            written += 1
        for row in range(memory.changes):
            change = memory.changed[row]
            bag_islands[entries], signs[entries], entries = (
                rows + change.row,
                change.sign,
                entries + 1,
            )
        rows += memory.rows
    return rows, written, entries


@inner
def count_islands(seen: Record) -> int:
    count = 0
    for island in range(1, seen.public.regions_laid + 1):
        count += seen.public.islands[SIZE, island] > 0
    return count


@inner
def describe(
    seen: Record,
    lookup: Record,
    memory: Record,
    arguments: Array,
    start: int,
    stop: int,
    twins: Array,
    first: int,
) -> bool:
    """Describe a position and its moves, whose rows count from `first`. False if they overflow."""
    survey.map_board(seen, memory, 1)
    survey.list_islands(seen, lookup, memory)
    survey.look_ahead(seen, lookup, memory)
    survey.recall_choices(seen, lookup, memory)
    rivals.read_rivals(seen, lookup, memory)
    memory.moves = memory.changes = 0
    position.describe(seen, lookup, memory)
    if seen.public.phase == TURN:
        context = memory.context.first
        for slot in range(lookup.numbers.hand):
            gain = placing.best_placing(seen, lookup, memory, seen.secrets.hand[slot])[2]
            context.best_in_hand = max(context.best_in_hand, gain)
    if stop > start:
        forget_rows(seen, lookup, memory)
    fits = True
    for move in range(start, stop):
        fits = memory.moves < MOST_MOVES and memory.rows + memory.islands + 2 < MOST_ROWS
        fits &= memory.changes + 2 * memory.islands + 6 < len(memory.changed)
        if not fits:
            break
        row = memory.move_rows[memory.moves]
        clear(row.bytes)
        row.start, row.source = memory.changes, move
        given = arguments[move]
        row.tile = describe_move(
            seen, lookup, memory, row.first, (given[0], given[1], given[2], given[3])
        )
        row.stop = memory.changes
        twin = earlier_move(memory, row) if memory.merges else memory.moves
        twins[move] = first + twin
        if twin < memory.moves:
            memory.changes = row.start
            continue
        memory.moves += 1
        if memory.version > 1:
            effects.describe_prospects(seen, lookup, memory, row)
    survey.map_board(seen, memory, 0)
    return fits


@inner
def forget_rows(seen: Record, lookup: Record, memory: Record) -> None:
    """So that a position's rows do not depend on the positions before it."""
    for table in range(len(memory.slots)):
        for slot in range(len(memory.slots[table])):
            memory.slots[table, slot] = -1
    for slot in range(len(seen.public.market)):
        placing.size_up(lookup, memory, seen.secrets.hand[slot])
        placing.size_up(lookup, memory, seen.public.market[slot])


@inner
def describe_move(
    seen: Record, lookup: Record, memory: Record, row: Record, move: tuple[int, ...]
) -> int:
    """Returns the move's tile, or 0."""
    (kind, first, second, third), tile = move, 0
    row.kind[kind] = 1
    if kind == actions.CHOOSE_CARDS:
        effects.choosing(seen, lookup, memory, row, first)
    elif kind == actions.TAKE_TILE:
        tile = wide(seen.public.market[first])
        placing.taking(seen, lookup, memory, row, tile)
    elif kind == actions.PLACE_TILE:
        tile = wide(seen.secrets.hand[first])
        placing.joining(seen, lookup, memory, row, (tile, second, third))
        placing.crowding(seen, lookup, memory, row, (tile, second, third))
    elif kind == actions.DISCARD_TILE:
        tile = wide(seen.secrets.hand[first])
    elif kind in (actions.LAND_OWN, actions.LAND_GREY):
        placing.landing(seen, lookup, memory, row, first, kind == actions.LAND_OWN)
    elif kind == actions.COVER:
        effects.covering(seen, lookup, memory, row, first, second)
    elif kind == actions.ADD_PORT:
        effects.adding_port(seen, lookup, memory, row, first, second)
    elif kind == actions.BUILD:
        effects.building(seen, lookup, memory, row, first)
    if tile:
        placing.note_tile(lookup, memory, row, tile)
    return tile


@inner
def earlier_move(memory: Record, row: Record) -> int:
    """An earlier move with the same features, tile and changes as this newest, or else itself."""
    code, length = hashed(row.words) + row.tile, row.stop - row.start
    for change in range(row.start, row.stop):
        code = code * 31 + memory.changed[change].row
    slot = slot_for(code)
    earlier = wide(memory.slots[EQUAL_MOVES, slot])
    if earlier >= 0:
        old = memory.move_rows[earlier]
        same = old.tile == row.tile and old.stop - old.start == length
        for at in range(length * same):
            same &= memory.changed[old.start + at].row == memory.changed[row.start + at].row
        if same and equal(old.words, row.words):
            return earlier
    memory.slots[EQUAL_MOVES, slot] = memory.moves
    return wide(memory.moves)
