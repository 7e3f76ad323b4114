"""From observations and masks to features."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from small_islands_env._plumbing import checks
from small_islands_env.compiled.records import without_bools
from small_islands_env.engine.actions import CHOOSE_CARDS, KINDS
from small_islands_env.engine.lookup import lookup_for
from small_islands_env.features.columns import (
    CONTEXT,
    FEATURES_VERSION,
    ISLAND,
    MORE_CONTEXT,
    MORE_ISLAND,
    MORE_MOVE,
    MOVE,
    PRIVILEGED,
    width,
)
from small_islands_env.features.kernel import describe_all
from small_islands_env.features.lookup import feature_lookup
from small_islands_env.features.scratch import RECORD, scratch
from small_islands_env.model.moves import legal_moves
from small_islands_env.observation import Observation, check_bounds, records_of
from small_islands_env.rules import Rules
from small_islands_env.typing import Array, Index

_NO_SECRETS = np.zeros((0, 3, 2, 2), np.uint8)
# A policy that begins by spending every token at once never learns what one is worth later.
_KIND_WEIGHTS = np.array([{"pass": 12, "house": 24, "take": 3}.get(k, 1) for k in KINDS], "f4")
_TRIAL_ROOM = 8  # rows and changes that a trial placing writes and takes back


def _no_columns() -> Array:
    return np.zeros((0, 0), np.float32)


@dataclass(frozen=True)
class Features:
    """B positions with M moves in all, position by position, and N islands, real or would-be.

    A bag is a signed sum of islands. Bag b < B is the board of position b. Bag B + m is what move m
    changes: the islands that it makes, less those that it removes.
    """

    context: Array  # [B, CONTEXT]
    privileged: Array  # [B, PRIVILEGED] zero unless the rivals' cards were given
    islands: Array  # [N, ISLAND]
    moves: Array  # [M, MOVE]
    position: Index  # [M] each move's position
    action: Index  # [M] each move's action number
    prior: Array  # [M] log-probabilities of an untrained policy: by kind, then evenly
    bag_starts: Index  # [B + M] into `bag_islands`
    bag_islands: Index
    bag_signs: Array
    more_context: Array = field(default_factory=_no_columns)  # [B, MORE_CONTEXT] since version 2
    more_islands: Array = field(default_factory=_no_columns)  # [N, MORE_ISLAND]
    more_moves: Array = field(default_factory=_no_columns)  # [M, MORE_MOVE]


class _Out(NamedTuple):
    context: Array
    privileged: Array
    islands: Array
    moves: Array
    more_context: Array
    more_islands: Array
    more_moves: Array
    board_starts: Array
    board: Array
    change_starts: Array
    changes: Array
    signs: Array
    tiles: Array  # by row of moves
    twins: Array  # each given move's row
    sources: Array  # each row's first move
    records: Array  # of one position's rows of islands
    record_words: Array  # `records` and `moves` again, as plain numbers to compare
    move_words: Array


def extract(
    rules: Rules,
    observations: Array,
    masks: Array,
    privileged_cards: Array | None = None,
    *,
    version: int = FEATURES_VERSION,
) -> Features:
    """The features of observations [B, O] and of the moves that their masks [B, A] allow.

    Only `rules.components` matters, so player counts and modes can be mixed. For a critic,
    `privileged_cards` [B, 3 rivals, played or kept, deck] has the rivals' true cards.
    `version=1` is faster, and leaves the arrays `more_…` without columns.
    """
    moves = legal_moves(seen := Observation(rules, observations), masks)
    return _extract(rules, seen.rows, moves.row, moves.action, privileged_cards, version, False)[0]


def extract_moves(
    rules: Rules,
    observations: Array,
    position: Index,
    action: Index,
    privileged_cards: Array | None = None,
    *,
    version: int = FEATURES_VERSION,
) -> Features:
    """Like `extract`, for a list of legal moves [M] whose positions rise."""
    return _extract(rules, observations, position, action, privileged_cards, version, False)[0]


def extract_distinct(
    rules: Rules,
    observations: Array,
    position: Index,
    action: Index,
    privileged_cards: Array | None = None,
    *,
    version: int = FEATURES_VERSION,
) -> tuple[Features, Index]:
    """Like `extract_moves`, but moves with equal features share a row, which about halves them.

    Also returns each given move's row [M]. A row has its first move's action, and all their prior.
    """
    return _extract(rules, observations, position, action, privileged_cards, version, True)


def _extract(
    rules: Rules,
    observations: Array,
    position: Index,
    action: Index,
    privileged_cards: Array | None,
    version: int,
    merges: bool,
) -> tuple[Features, Index]:
    version = checks.whole(version, "version", 1, FEATURES_VERSION)
    lookup = lookup_for(rules.component_set)
    seen = records_of(lookup.capacity, observations)
    check_bounds(lookup, seen)  # compiled code trusts them as indices
    size, kind, memory = len(seen), lookup.actions.kind[action], scratch()
    out = _room(seen["public"]["regions_laid"].astype(np.intp), position, kind, version)
    memory["merges"] = merges
    moves = describe_all(
        seen.view(without_bools(seen.dtype)),
        position.searchsorted(np.arange(size + 1)),
        np.column_stack([kind, *lookup.actions.arguments[:, action]]),
        np.ascontiguousarray(_NO_SECRETS if privileged_cards is None else privileged_cards, "u1"),
        feature_lookup(rules.component_set),
        memory,
        out,
        version,
    )
    rows, changes, sources = memory["rows"][0], memory["changes"][0], out.sources[:moves]
    listed = out.board_starts[-1] + memory["islands"][0] if size else 0
    prior = move_prior(size, position, kind)[sources]
    if merges:
        prior += np.log(np.bincount(out.twins), dtype=np.float32)

    def more(records: Array, length: int) -> Array:
        return _matrix(records[:length]) if version > 1 else np.zeros((length, 0), np.float32)

    features = Features(
        context=_matrix(out.context),
        privileged=_matrix(out.privileged),
        islands=_matrix(out.islands[:rows]),
        moves=_matrix(out.moves[:moves]),
        position=position[sources],
        action=action[sources],
        prior=prior,
        bag_starts=np.concatenate([out.board_starts, out.change_starts[:moves] + listed]),
        bag_islands=np.concatenate([out.board[:listed], out.changes[:changes]]),
        bag_signs=np.concatenate([np.ones(listed, np.float32), out.signs[:changes]]),
        more_context=more(out.more_context, size),
        more_islands=more(out.more_islands, rows),
        more_moves=more(out.more_moves, moves),
    )
    return features, out.twins


def _room(regions: Index, position: Index, kind: Index, version: int) -> _Out:
    """Arrays that hold whatever the kernel writes for positions with so many regions [B]."""
    size, moves, more = len(regions), len(kind), version > 1
    redrawn = regions * np.bincount(position[kind == CHOOSE_CARDS], minlength=size)  # all islands
    each = regions + redrawn + 2 * np.bincount(position, minlength=size)
    rows, changes = each.sum() + _TRIAL_ROOM, 2 * redrawn.sum() + 6 * moves + _TRIAL_ROOM
    move_rows = np.empty(moves + 1, MOVE)
    move_rows[-1] = 0  # for trials
    records = np.empty(each.max(initial=0) + _TRIAL_ROOM, RECORD)
    return _Out(
        context=np.zeros(size, CONTEXT),
        privileged=np.zeros(size, PRIVILEGED),
        islands=np.empty(rows, ISLAND),
        moves=move_rows,
        more_context=np.zeros(size * more, MORE_CONTEXT),
        more_islands=np.empty(rows * more, MORE_ISLAND),
        more_moves=np.zeros(moves * more, MORE_MOVE),
        board_starts=np.empty(size, np.intp),
        board=np.empty(regions.sum(), np.intp),
        change_starts=np.empty(moves + 1, np.intp),
        changes=np.empty(changes, np.intp),
        signs=np.empty(changes, np.float32),
        tiles=np.empty(moves, np.intp),
        twins=np.empty(moves, np.intp),
        sources=np.empty(moves, np.intp),
        records=records,
        record_words=_matrix(records).view(np.int32),
        move_words=_matrix(move_rows).view(np.int32),
    )


def move_prior(size: int, position: Index, kind: Index) -> Array:
    """[M] `Features.prior`, for moves of these kinds [M] in these of `size` positions [M]."""
    groups = position * len(KINDS) + kind
    counts = np.bincount(groups, minlength=size * len(KINDS))
    totals = (counts.reshape(size, len(KINDS)) > 0) @ _KIND_WEIGHTS
    shares: Array = _KIND_WEIGHTS[kind] / (counts[groups] * totals[position])
    return np.log(shares, dtype=np.float32)


def _matrix(records: Array) -> Array:
    return records.view(np.float32).reshape(len(records), width(records.dtype))
