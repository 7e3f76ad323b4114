"""Giving one row to equal islands, and to equal moves, within a position."""

import numpy as np

from small_islands_env.features.jit import Record, inner, wide
from small_islands_env.features.scratch import SLOTS
from small_islands_env.typing import Array


@inner
def forget(memory: Record) -> None:
    """So that a position's rows do not depend on the positions before it."""
    for slot in range(SLOTS * memory.merges):
        memory.island_slots[slot] = memory.move_slots[slot] = -1


@inner
def slot_for(words: Array, salt: int) -> int:
    """A place in a table that keeps only the latest entry: a clash merely costs a row."""
    mixed = salt
    for at in range(len(words)):
        mixed += wide(words[at]) * (2 * at * at + 1)
    return wide(np.uint64(mixed) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)) % SLOTS


@inner
def equal(words: Array, others: Array) -> bool:
    differences = 0
    for at in range(len(words)):
        differences |= words[at] ^ others[at]
    return differences == 0


@inner
def earlier_island(memory: Record, out: Record) -> int:
    """The row of an island like the one just recorded for the next row, or else that row."""
    words, new = out.record_words, memory.rows - memory.first_row
    slot = slot_for(words[new], wide(0))
    old = memory.island_slots[slot]
    if memory.islands <= old < new and equal(words[old], words[new]):
        return wide(memory.first_row + old)
    memory.island_slots[slot] = new
    return wide(memory.rows)


@inner
def earlier_move(memory: Record, out: Record, first: int, new: int) -> int:
    """A move from `first` on with the same features, tile and changes as `new`, or else `new`."""
    start, salt = out.change_starts[new], out.tiles[new]
    for change in range(start, memory.changes):
        salt = salt * 31 + out.changes[change] - memory.first_row
    slot = slot_for(out.move_words[new], salt)
    old = first + memory.move_slots[slot]
    if first <= old and out.tiles[old] == out.tiles[new]:
        begin, end = out.change_starts[old], out.change_starts[old + 1]
        same = end - begin == memory.changes - start
        for at in range((end - begin) * same):
            same &= out.changes[begin + at] == out.changes[start + at]
        if same and equal(out.move_words[old], out.move_words[new]):
            return wide(old)
    memory.move_slots[slot] = new - first
    return new
