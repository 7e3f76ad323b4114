"""Working memory. A position is described here, and its rows are then copied out."""

import threading
from typing import Any, cast

import numpy as np

from small_islands_env.components.model import MAX_DECK
from small_islands_env.engine.blocks import LARGEST
from small_islands_env.engine.constants import MAX_SEATS
from small_islands_env.features import columns
from small_islands_env.typing import Array

EVIDENCE_KINDS = 16
SLOTS = 512  # of the tables that find equal islands and moves
MOST_MOVES = 4_500  # in a position: more than there are actions
MOST_ROWS = 2 * MOST_MOVES + 7 * LARGEST.regions  # a choice of cards sees every island anew
_LANES = LARGEST.regions + 16  # with room for a last, partly empty vector


def _record(*fields: tuple[Any, ...], **aliases: tuple[Any, int]) -> np.dtype[np.void]:
    """Aliases, each a type and an offset, give some of the fields' memory another name.

    One is `bytes`, for `copy`: Numba would assign a record byte by byte.
    """
    plain: Any = np.dtype(list(fields), align=True)
    named = {**plain.fields, **aliases, "bytes": ((np.uint8, plain.itemsize), 0)}
    formats, offsets = zip(*named.values(), strict=True)
    whole: Any = {"names": list(named), "formats": formats, "offsets": offsets}
    return cast(np.dtype[np.void], np.dtype(whole | {"itemsize": plain.itemsize}, align=True))


def _row(first: np.dtype[np.void], more: np.dtype[np.void], *rest: Any) -> np.dtype[np.void]:
    """The columns of version 1 and of version 2: by name, and as plain numbers."""
    return _record(
        ("first", first),
        ("more", more),
        *rest,
        first_numbers=((np.float32, columns.width(first)), 0),
        more_numbers=((np.float32, columns.width(more)), first.itemsize),
        words=((np.int32, columns.width(first)), 0),
    )


# An island as it is, or as a move would leave it.
SITE = _record(
    ("openness", np.float32),  # over its open shores: the share of tiles that fit there
    ("counts", np.float32, 8),
    ("my_interest", np.float32),  # tiles and tokens that the observer gave it this round
    ("rival_interest", np.float32),
    ("settled", np.int32),  # a bit for each seat with a house on it
)
# Places in their decks: -1 for none, or for a reward that is not chosen yet.
CHOICE = np.dtype([("mission", np.int32), ("reward", np.int32)])
# All that an island's row follows from, besides the position and its openness, as plain words.
CAUSES = np.dtype((np.int32, (SITE.itemsize + 2 * CHOICE.itemsize) // 4))

# The regions of the tiles that are not yet played, side by side.
SUPPLY = np.dtype(
    [
        ("counts", np.float32, (6, _LANES)),
        ("lack", np.float32, _LANES),  # of the island tried last, with each region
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

ISLAND_ROW = _row(columns.ISLAND, columns.MORE_ISLAND, ("causes", CAUSES), ("openness", np.float32))
# `start` and `stop` bound its changes. `source` is the first of the given moves that it stands for.
MOVE_ROW = _row(
    columns.MOVE, columns.MORE_MOVE, *((n, np.int32) for n in ("tile", "start", "stop", "source"))
)

_PRIVILEGED = _record(
    ("named", columns.PRIVILEGED), numbers=((np.float32, columns.width(columns.PRIVILEGED)), 0)
)

SCRATCH = _record(
    # The island at hand. These three come first, as `causes` spans them.
    ("site", SITE),
    ("choices", CHOICE, 2),  # played, kept
    ("used_tile", np.int32),  # the tile that leaves the hand with the move at hand
    # That island under every card.
    ("lack", np.float32, MAX_DECK),  # by mission
    ("pay", np.float32, MAX_DECK),  # by reward
    ("mission_pay", np.float32, MAX_DECK),  # what a holder of each mission may expect
    ("chance", np.float32, MAX_DECK),
    ("ready", np.float32, MAX_DECK),
    ("worth", np.float32, MAX_DECK),
    # The call.
    ("version", np.intp),
    ("merges", np.intp),  # whether equal islands and moves share a row
    ("told", np.intp),  # whether `given` replaces the guess of the rivals' missions
    ("trying", np.intp),  # whether islands are only weighed, to be taken back
    # The position.
    ("missions", np.intp),  # positions in `lookup.decks`
    ("rewards", np.intp),
    ("islands", np.intp),  # the length of `live`; their rows are the first
    ("rows", np.intp),  # how many of `island_rows`, `move_rows` and `changed` are written
    ("moves", np.intp),
    ("changes", np.intp),
    ("harbour", np.intp),  # the most ports around a cell that a ship fits
    ("rounds_left", np.intp),  # after this one, at most
    ("spare_tiles", np.intp),  # the turns that may be added without losing one of them
    ("leader", np.intp),  # the rival with the most points
    ("standings", np.float32, MAX_SEATS),
    ("landing", np.float32),
    ("landing_worth", np.float32),
    ("lead", np.float32),
    ("best", np.float32, (2, 4)),  # the observer's best pays and worths
    ("unseen", np.float32, 6),  # the mean symbols and spots of an unseen region
    ("joined", np.intp, 4),  # by edge: the island that a tile meets there
    ("tried", np.intp, 32),  # the ways in which a tile was joined already
    ("trial", MOVE_ROW),
    ("context", _row(columns.CONTEXT, columns.MORE_CONTEXT)),
    ("privileged", _PRIVILEGED),
    ("secrets", np.uint8, (MAX_SEATS - 1, 2, 2)),  # privileged: the rivals' true cards, or 0
    ("given", np.float32, (MAX_SEATS, MAX_DECK)),
    ("belief", np.float32, (2, MAX_SEATS, MAX_DECK)),  # by version: each seat's mission
    ("threat", np.float32, (2**MAX_SEATS, MAX_DECK)),  # by `settled`: the other rivals' beliefs
    ("evidence", np.float32, (MAX_SEATS, EVIDENCE_KINDS, MAX_DECK)),
    ("best_sites", np.float32, (MAX_SEATS, MAX_DECK, 4)),  # by mission: the best pays, falling
    ("likings", np.float32, (LARGEST.tiles, 2)),  # of the tiles within reach: played, kept
    ("supply", SUPPLY),
    # By island.
    ("live", np.intp, LARGEST.regions),
    ("sites", SITE, LARGEST.regions),
    ("hopes", np.float32, (LARGEST.regions, MAX_DECK)),  # its pay, less for its lacks
    ("met", np.float32, (LARGEST.regions, MAX_DECK)),  # 1 where it lacks nothing
    ("row", np.intp, LARGEST.regions),
    # Would-be islands that many moves share get one row; -1 until it is written.
    ("row_with_port", np.intp, LARGEST.regions),
    ("row_alone", np.intp, (LARGEST.tiles, 2)),
    ("slots", np.int16, (3, SLOTS)),  # rows by hash: equal islands, like islands, equal moves
    ("cell_at", np.uint8, 2**16),  # by position: the cell's slot, plus one
    ("ports_near", np.uint8, 2**16),  # by position: the ports on the eight cells around
    ("changed", [("row", np.int32), ("sign", np.float32)], 3 * MOST_ROWS),
    ("island_rows", ISLAND_ROW, MOST_ROWS),
    ("move_rows", MOVE_ROW, MOST_MOVES),
    causes=(CAUSES, SITE["openness"].itemsize),
)

_local = threading.local()


def scratch() -> Array:
    """[1] This thread's own."""
    if not hasattr(_local, "scratch"):
        _local.scratch = np.zeros(1, SCRATCH)
    memory: Array = _local.scratch
    return memory
