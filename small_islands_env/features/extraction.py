"""From observations and masks to features."""

from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env._plumbing.jit import without_bools
from small_islands_env.components.model import MAX_DECK
from small_islands_env.engine.actions import KINDS
from small_islands_env.engine.constants import MAX_SEATS
from small_islands_env.engine.fields import MAX_CARDS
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
from small_islands_env.features.kernel import NO_ROOM, TOO_MANY_MOVES, describe_all
from small_islands_env.features.lookup import feature_lookup
from small_islands_env.features.scratch import scratch
from small_islands_env.imagine.cards import check_beliefs
from small_islands_env.model import cards, legal_moves
from small_islands_env.observation import Observation, check_bounds
from small_islands_env.rules import Rules
from small_islands_env.typing import Array, Index

_COLUMNS = CONTEXT, MORE_CONTEXT, PRIVILEGED, ISLAND, MORE_ISLAND, MOVE, MORE_MOVE
_SINCE = 1, 2, 1, 1, 2, 1, 2  # the version that brought each
_WIDTHS = {
    version: [
        width(part) * (version >= since) for part, since in zip(_COLUMNS, _SINCE, strict=True)
    ]
    for version in range(1, FEATURES_VERSION + 1)
}
_NO_BELIEFS = np.zeros((0, MAX_SEATS, MAX_DECK), np.float32)
_NO_SECRETS = np.zeros((0, 3, 2, 2), np.uint8)
# A policy that begins by spending every token at once never learns what one is worth later.
_KIND_WEIGHTS = np.array([{"pass": 12, "house": 24, "take": 3}.get(k, 1) for k in KINDS], "f4")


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
    starter: Array = field(default_factory=_no_columns)  # [B, 4] one-hot; since version 3


def extract(
    rules: Rules,
    observations: Array,
    masks: Array,
    privileged_cards: Array | None = None,
    *,
    version: int = FEATURES_VERSION,
    beliefs: ArrayLike | None = None,
) -> Features:
    """The features of observations [B, O] and of the moves that their masks [B, A] allow.

    Only `rules.components` matters, so player counts and modes can be mixed. For a critic,
    `privileged_cards` [B, 3 rivals, played or kept, deck] has the rivals' true cards.
    An older `version` leaves the newer arrays without columns, and version 1 is faster.
    `beliefs` [B, rivals, card numbers] replaces `built_in_beliefs` as the guess of each rival's
    mission. A card that is shown, or that the observer holds, is still known for what it is.
    """
    moves = legal_moves(seen := Observation(rules, observations), masks)
    given = seen.rows, moves.row, moves.action, privileged_cards
    return extract_moves(rules, *given, version=version, beliefs=beliefs)


def extract_moves(
    rules: Rules,
    observations: Array,
    position: Index,
    action: Index,
    privileged_cards: Array | None = None,
    *,
    version: int = FEATURES_VERSION,
    beliefs: ArrayLike | None = None,
) -> Features:
    """Like `extract`, for a list of legal moves [M] whose positions rise.

    A position without moves costs far less, and has all that its value needs.
    """
    seen = Observation(rules, observations)
    missions = _by_mission(seen, beliefs)
    return _extract(seen, position, action, privileged_cards, version, missions)[0]


def extract_distinct(
    rules: Rules,
    observations: Array,
    position: Index,
    action: Index,
    privileged_cards: Array | None = None,
    *,
    version: int = FEATURES_VERSION,
    beliefs: ArrayLike | None = None,
) -> tuple[Features, Index]:
    """Like `extract_moves`, but moves with equal features share a row, which about halves them.

    Also returns each given move's row [M]. A row has its first move's action, and all their prior.
    """
    seen = Observation(rules, observations)
    missions = _by_mission(seen, beliefs)
    return _extract(seen, position, action, privileged_cards, version, missions, merges=True)


def built_in_beliefs(
    rules: Rules, observations: Array, *, version: int = FEATURES_VERSION
) -> Array:
    """[B, rivals, card numbers] The features' own guess of the card that each rival plays.

    It is a softmax over missions, with fixed weights on how well the rival's moves of this round
    served each. In advanced mode, all rewards that the observer does not hold are equally likely.
    The columns of version 1 keep that version's guess, also when they are part of version 2.
    """
    seen, none = Observation(rules, observations), np.zeros(0, np.intp)
    guesses = np.zeros((len(seen), MAX_SEATS, MAX_DECK), np.float32)
    _extract(seen, none, none, None, version, guesses, told=False)
    decks, rows = cards(rules).decks, np.arange(len(seen))
    beliefs = np.zeros((len(seen), rules.players - 1, len(cards(rules).names)))
    beliefs[..., decks[0]] = guesses[:, 1 : rules.players, : len(decks[0])]
    if rules.mode == "advanced":
        shown = seen.revealed[rows, 1 : rules.players, seen.round, 1, None]
        free = (seen.cards[:, 1, :, None] != decks[1]).all(axis=1)[:, None]
        possible = np.where(shown, shown == decks[1], free)
        beliefs[..., decks[1]] = possible / possible.sum(axis=2, keepdims=True)
    return beliefs


def _by_mission(seen: Observation, beliefs: ArrayLike | None) -> Array:
    """[B or 0, seats, places in the deck]"""
    if beliefs is None:
        return _NO_BELIEFS
    given = check_beliefs(seen, beliefs)[..., cards(seen.rules).decks[0]]
    missions = np.zeros((len(seen), MAX_SEATS, MAX_DECK), np.float32)
    highest = np.maximum(given.max(axis=2, keepdims=True), np.finfo(float).tiny)
    missions[:, 1 : seen.rules.players, : given.shape[2]] = given / highest
    return missions


def _extract(
    seen: Observation,
    position: Index,
    action: Index,
    privileged_cards: Array | None,
    version: int,
    beliefs: Array,
    *,
    merges: bool = False,
    told: bool = True,
) -> tuple[Features, Index]:
    version = checks.whole(version, "version", 1, FEATURES_VERSION)
    check_bounds(seen.lookup, seen.records)  # compiled code trusts them as indices
    records = np.frombuffer(seen.rows, without_bools(seen.records.dtype))
    records.flags.writeable = False  # as some are, so that one compilation serves all
    size, arguments = len(seen), seen.lookup.actions.table.take(action, axis=0)
    starts, secrets = position.searchsorted(np.arange(size + 1)), _secrets(seen, privileged_cards)
    lookup, memory = feature_lookup(seen.rules.component_set), scratch()
    # The kernel writes the columns of the first two versions.
    memory["version"], memory["merges"], memory["secrets"] = min(version, 2), merges, 0
    memory["told"] = told and len(beliefs) > 0

    rows, room = NO_ROOM, 32 * size + 3 * len(action) // 2  # what is not used costs nothing
    while rows == NO_ROOM:
        columns, indices, signs = _arrays(size, len(action), room, version)
        given = records, starts, arguments, secrets, beliefs, lookup, memory
        rows, moves, entries = describe_all(*given, columns, indices, signs)
        room *= 4
    if rows == TOO_MANY_MOVES:
        raise InvalidInput("action: a position has more moves than there are actions")

    context, more_context, privileged, islands, more_islands, move_rows, more_moves = columns
    bag_starts, bag_islands, sources, twins = indices
    sources = sources[:moves]
    prior = move_prior(size, position, arguments[:, 0])[sources]
    if merges:
        prior += np.log(np.bincount(twins), dtype=np.float32)
    features = Features(
        context=context,
        privileged=privileged,
        islands=islands[:rows],
        moves=move_rows[:moves],
        position=position[sources],
        action=action[sources],
        prior=prior,
        bag_starts=bag_starts[: size + moves],
        bag_islands=bag_islands[:entries],
        bag_signs=signs[:entries],
        more_context=more_context,
        more_islands=more_islands[:rows],
        more_moves=more_moves[:moves],
        starter=np.eye(MAX_SEATS, MAX_SEATS * (version > 2), dtype=np.float32)[seen.starter],
    )
    return features, twins


def _arrays(
    size: int, moves: int, islands: int, version: int
) -> tuple[tuple[Array, ...], tuple[Array, ...], Array]:
    """For the kernel to fill. The large ones are one block, which the allocator keeps for reuse."""
    lengths = size, size, size, islands, islands, moves, moves
    shapes = list(zip(lengths, _WIDTHS[version], strict=True))
    ends = list(accumulate((length * width for length, width in shapes), initial=0))
    block = np.empty(ends[-1], np.float32)
    columns = tuple(block[ends[n] : ends[n + 1]].reshape(shape) for n, shape in enumerate(shapes))
    indices = tuple(np.empty(n, np.intp) for n in (size + moves, 6 * islands, moves, moves))
    return columns, indices, np.empty(6 * islands, np.float32)


def _secrets(seen: Observation, privileged_cards: Array | None) -> Array:
    if privileged_cards is None:
        return _NO_SECRETS
    secrets, shape = np.array(privileged_cards, np.uint8, order="C"), (len(seen), 3, 2, 2)
    if secrets.shape != shape or secrets.max(initial=0) > MAX_CARDS:
        raise InvalidInput(f"privileged_cards: must be card numbers of shape {list(shape)}")
    return secrets


def move_prior(size: int, position: Index, kind: Array) -> Array:
    """[M] `Features.prior`, for moves of these kinds [M] in these of `size` positions [M]."""
    groups = position * len(KINDS) + kind
    counts = np.bincount(groups, minlength=size * len(KINDS))
    totals = (counts.reshape(size, len(KINDS)) > 0) @ _KIND_WEIGHTS
    shares: Array = _KIND_WEIGHTS[kind] / (counts[groups] * totals[position])
    return np.log(shares, dtype=np.float32)
