"""From observations and masks to features."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from small_islands_env.compiled.records import without_bools
from small_islands_env.engine.actions import CHOOSE_CARDS, KINDS
from small_islands_env.engine.lookup import lookup_for
from small_islands_env.features.columns import CONTEXT, ISLAND, MOVE, PRIVILEGED, width
from small_islands_env.features.kernel import describe_all
from small_islands_env.features.lookup import feature_lookup
from small_islands_env.features.scratch import scratch
from small_islands_env.model.moves import legal_moves
from small_islands_env.observation import Observation, check_bounds, records_of
from small_islands_env.rules import Rules
from small_islands_env.typing import Array, Index

_NO_SECRETS = np.zeros((0, 3, 2, 2), np.uint8)
# A policy that begins by spending every token at once never learns what one is worth later.
_KIND_WEIGHTS = np.array([{"pass": 12, "house": 24, "take": 3}.get(k, 1) for k in KINDS], "f4")
_TRIAL_ROOM = 8  # rows and changes that a trial placing writes and takes back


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


class _Out(NamedTuple):
    context: Array
    privileged: Array
    islands: Array
    moves: Array
    board_starts: Array
    board: Array
    change_starts: Array
    changes: Array
    signs: Array


def extract(
    rules: Rules, observations: Array, masks: Array, privileged_cards: Array | None = None
) -> Features:
    """The features of observations [B, O] and of the moves that their masks [B, A] allow.

    Only `rules.components` matters, so player counts and modes can be mixed. For a critic,
    `privileged_cards` [B, 3 rivals, played or kept, deck] has the rivals' true cards.
    """
    moves = legal_moves(seen := Observation(rules, observations), masks)
    return extract_moves(rules, seen.rows, moves.row, moves.action, privileged_cards)


def extract_moves(
    rules: Rules,
    observations: Array,
    position: Index,
    action: Index,
    privileged_cards: Array | None = None,
) -> Features:
    """Like `extract`, for a list of legal moves [M] whose positions rise."""
    lookup = lookup_for(rules.component_set)
    seen = records_of(lookup.capacity, observations)
    check_bounds(lookup.capacity, seen)  # compiled code trusts them as indices
    size, kind = len(seen), lookup.actions.kind[action]
    regions = seen["public"]["regions_laid"].astype(np.intp)
    redrawn = regions[position[kind == CHOOSE_CARDS]].sum()  # a choice of cards changes all islands
    rows = regions.sum() + redrawn + 2 * len(action) + _TRIAL_ROOM
    changes = 2 * redrawn + 6 * len(action) + _TRIAL_ROOM
    out = _Out(
        context=np.zeros(size, CONTEXT),
        privileged=np.zeros(size, PRIVILEGED),
        islands=np.empty(rows, ISLAND),
        moves=np.zeros(len(action) + 1, MOVE),  # the last is for trials
        board_starts=np.empty(size, np.intp),
        board=np.empty(regions.sum(), np.intp),
        change_starts=np.empty(len(action), np.intp),
        changes=np.empty(changes, np.intp),
        signs=np.empty(changes, np.float32),
    )
    memory = scratch()
    describe_all(
        seen.view(without_bools(seen.dtype)),
        position.searchsorted(np.arange(size + 1)),
        np.column_stack([kind, *lookup.actions.arguments[:, action]]),
        np.ascontiguousarray(_NO_SECRETS if privileged_cards is None else privileged_cards, "u1"),
        feature_lookup(rules.component_set),
        memory,
        out,
    )
    rows, changes = memory["rows"][0], memory["changes"][0]
    listed = out.board_starts[-1] + memory["islands"][0] if size else 0
    return Features(
        context=_matrix(out.context),
        privileged=_matrix(out.privileged),
        islands=_matrix(out.islands[:rows]),
        moves=_matrix(out.moves[:-1]),
        position=position,
        action=action,
        prior=move_prior(size, position, kind),
        bag_starts=np.concatenate([out.board_starts, out.change_starts + listed]),
        bag_islands=np.concatenate([out.board[:listed], out.changes[:changes]]),
        bag_signs=np.concatenate([np.ones(listed, np.float32), out.signs[:changes]]),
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
