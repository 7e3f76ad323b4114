"""Working memory for the position at hand."""

import threading

import numpy as np

from small_islands_env.components.model import MAX_DECK
from small_islands_env.engine.capacity import LARGEST
from small_islands_env.engine.constants import MAX_SEATS
from small_islands_env.typing import Array

EVIDENCE_KINDS = 16
SLOTS = 512  # of the tables that find equal islands and moves
_LANES = LARGEST.regions + 16  # with room for a last, partly empty vector

# An island as it is, or as a move would leave it.
SITE = np.dtype(
    [
        ("counts", np.float32, 8),
        ("openness", np.float32),  # over its open shores: the share of tiles that fit there
        ("my_interest", np.float32),  # tiles and tokens that the observer gave it this round
        ("rival_interest", np.float32),
        ("settled", np.int32),  # a bit for each seat with a house on it
    ]
)
# Places in their decks: -1 for none, or for a reward that is not chosen yet.
CHOICE = np.dtype([("mission", np.intp), ("reward", np.intp)])
# All that an island's row of features follows from, besides the position.
RECORD = np.dtype([("site", SITE), ("choices", CHOICE, 2), ("used_tile", np.intp)])

# The regions of the tiles that are not yet played, side by side.
SUPPLY = np.dtype(
    [
        ("counts", np.float32, (6, _LANES)),
        ("worth", np.float32, _LANES),  # of the island tried last, with each region
        ("promise", np.float32, (2, _LANES)),  # played, kept
        ("tile", np.int32, _LANES),
        ("place", np.int32, _LANES),
        ("place_of_tile", np.int32, LARGEST.tiles),
        ("of_tile", np.float32, (2, LARGEST.tiles)),  # promises
        ("size", np.intp),
        ("total", np.intp),  # the sum of `place`
    ],
    align=True,
)

SCRATCH = np.dtype(
    [
        ("lack", np.float32, MAX_DECK),  # of the site appraised last, for every card
        ("pay", np.float32, MAX_DECK),
        ("belief", np.float32, (2, MAX_SEATS, MAX_DECK)),  # by version: each seat's mission
        ("threat", np.float32, (2**MAX_SEATS, MAX_DECK)),  # by `settled`: the other rivals' beliefs
        ("evidence", np.float32, (MAX_SEATS, EVIDENCE_KINDS, MAX_DECK)),
        ("hopes", np.float32, (LARGEST.regions, MAX_DECK)),  # each island's pay, less for its lacks
        ("met", np.float32, (LARGEST.regions, MAX_DECK)),  # 1 where it lacks nothing
        ("sites", SITE, LARGEST.regions),
        ("site", SITE),
        ("choices", CHOICE, 2),  # played, kept
        ("missions", np.intp),  # positions in `lookup.decks`
        ("rewards", np.intp),
        ("row", np.intp, LARGEST.regions),  # each island's row of features
        # Would-be islands that many moves share get one row; 0 until it is written.
        ("row_with_port", np.intp, LARGEST.regions),
        ("row_alone", np.intp, (LARGEST.tiles, 2)),
        ("live", np.intp, LARGEST.regions),
        ("islands", np.intp),  # the length of `live`
        ("joined", np.intp, 4),
        ("used_tile", np.intp),  # the tile that leaves the hand with the move at hand
        ("rows", np.intp),  # island rows written so far
        ("changes", np.intp),  # entries of `changes` written so far
        ("harbour", np.intp),  # the most ports around a cell that a ship fits
        ("first_row", np.intp),  # of this position's islands
        ("merges", np.intp),  # whether equal islands and moves share a row
        ("island_slots", np.int16, SLOTS),
        ("move_slots", np.int16, SLOTS),
        ("supply", SUPPLY),
        ("unseen", np.float32, 6),  # the mean symbols and spots of an unseen region
        ("rounds_left", np.intp),  # after this one, at most
        ("spare_tiles", np.intp),  # the turns that may be added without losing one of them
        ("leader", np.intp),  # the rival with the most points
        ("standings", np.float32, MAX_SEATS),
        ("best_sites", np.float32, (MAX_SEATS, MAX_DECK, 4)),  # by mission: the best pays, falling
        ("best", np.float32, (2, 4)),  # the observer's best pays and worths
        ("landing", np.float32),
        ("landing_worth", np.float32),
        ("lead", np.float32),
        ("cell_at", np.uint8, 2**16),  # by position: the cell's slot, plus one
        ("ports_near", np.uint8, 2**16),  # by position: the ports on the eight cells around
    ],
    align=True,
)

_local = threading.local()


def scratch() -> Array:
    """[1] This thread's own."""
    if not hasattr(_local, "scratch"):
        _local.scratch = np.zeros(1, SCRATCH)
    memory: Array = _local.scratch
    return memory
