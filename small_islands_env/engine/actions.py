"""The numbering of actions: one run of numbers for each kind of move."""

from itertools import permutations
from math import prod

import numpy as np

from small_islands_env.engine.blocks import Capacity
from small_islands_env.engine.constants import HAND
from small_islands_env.typing import Array

KINDS = ("choose", "take", "place", "discard", "ship", "grey", "cover", "port", "house", "pass")
CHOOSE_CARDS, TAKE_TILE, PLACE_TILE, DISCARD_TILE = range(4)
LAND_OWN, LAND_GREY, COVER, ADD_PORT, BUILD, PASS = range(4, len(KINDS))
WAIT, DEAL = -1, -2  # in place of an action: a game stays as it is, or starts anew

_KINDS_BY_PHASE = (  # two runs of kinds, each as its first and one past its last
    ((PLACE_TILE, LAND_OWN), (0, 0)),
    ((CHOOSE_CARDS, TAKE_TILE), (0, 0)),
    ((TAKE_TILE, PLACE_TILE), (LAND_OWN, COVER)),
    ((PLACE_TILE, LAND_OWN), (0, 0)),
    ((COVER, BUILD), (PASS, PASS + 1)),
    ((BUILD, PASS + 1), (0, 0)),
    ((PASS, PASS + 1), (0, 0)),
)

# The six ordered pairs of three things: (play, keep) of a hand of cards, or (old, new) resources.
PAIRS = np.array(list(permutations(range(3), 2)))


class Actions:
    """Each kind's numbers are its arguments, flattened in the order of `shapes`."""

    def __init__(self, capacity: Capacity) -> None:
        cells, regions = capacity.cells, capacity.regions
        self.shapes: tuple[tuple[int, ...], ...] = (
            (len(PAIRS),),  # choose: pair of card slots
            (HAND,),  # take: market slot
            (HAND, 4, cells),  # place: hand slot, rotation, cell
            (HAND,),  # discard: hand slot
            (cells,),  # ship: cell
            (cells,),  # grey: cell
            (len(PAIRS), regions),  # cover: pair of resources, island
            (4, regions),  # port: token, region
            (regions,),  # house: island
            (1,),  # pass, which is also a finished game's no-op
        )
        sizes = [prod(shape) for shape in self.shapes]
        self.size = sum(sizes)
        self.starts = tuple(sum(sizes[:kind]) for kind in range(len(KINDS)))
        self.spans = tuple(slice(at, at + n) for at, n in zip(self.starts, sizes, strict=True))
        # [phases, 2, start and stop] The numbers that a phase may allow.
        self.phase_spans = np.array([*self.starts, self.size], np.uint16).take(_KINDS_BY_PHASE)
        self.kind: Array = np.repeat(np.arange(len(KINDS)), sizes)  # [A]
        self.arguments: Array = np.zeros((3, self.size), np.intp)  # [3, A], unused ones 0
        for span, shape in zip(self.spans, self.shapes, strict=True):
            self.arguments[: len(shape), span] = np.indices(shape).reshape(len(shape), -1)
        self.table = np.column_stack([self.kind, *self.arguments]).astype(np.uint8)  # [A, 4] both
