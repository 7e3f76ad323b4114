"""The position that every game begins in."""

import numpy as np

from small_islands_env.compiled import chance, flow
from small_islands_env.compiled.jit import rule
from small_islands_env.compiled.machine import copy
from small_islands_env.compiled.records import Record
from small_islands_env.typing import Array


@rule
def start(
    game: Record,
    mask: Record,
    lookup: Record,
    first: Record,
    seed: np.uint64,
    index: np.uint64,
    resets: np.uint64,
    scratch: Array,
) -> None:
    """`first` is the game without a deal that the NumPy engine's `opening` makes."""
    copy(game.bytes, first.bytes)
    game.index, game.resets = index, resets
    chance.deal(game, lookup, seed, scratch)
    begin(game, mask, lookup)


@rule
def begin(game: Record, mask: Record, lookup: Record) -> None:
    if lookup.fixed_board:
        flow.carry_on(game, mask, lookup, flow.begin_first_round(game, lookup))
