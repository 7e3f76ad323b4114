"""Features kept from the rollout, so that the update need not compute them again."""

from collections.abc import Sequence

import numpy as np

from small_islands_env.features import Features
from small_islands_env.typing import Index


def runs(starts: Index, counts: Index) -> Index:
    """The numbers from each start on, as many as its count, all in one array."""
    numbers: Index = np.repeat(starts - (counts.cumsum() - counts), counts)
    return numbers + np.arange(len(numbers))


def select(features: Features, positions: Index, moves: Index, position: Index) -> Features:
    """These positions and moves, with their islands. `position` is each move's new one."""
    bags = np.concatenate([positions, len(features.context) + moves])
    starts, is_last = features.bag_starts, bags + 1 == len(features.bag_starts)
    ends = np.where(is_last, len(features.bag_islands), starts.take(bags + 1, mode="clip"))
    counts = ends - starts[bags]
    entries = runs(starts[bags], counts)
    islands, bag_islands = np.unique(features.bag_islands[entries], return_inverse=True)
    return Features(
        context=features.context.take(positions, axis=0),
        privileged=features.privileged.take(positions, axis=0),
        islands=features.islands.take(islands, axis=0),
        moves=features.moves.take(moves, axis=0),
        position=position,
        action=features.action[moves],
        prior=features.prior[moves],
        bag_starts=counts.cumsum() - counts,
        bag_islands=bag_islands,
        bag_signs=features.bag_signs[entries],
        more_context=features.more_context.take(positions, axis=0),
        more_islands=features.more_islands.take(islands, axis=0),
        more_moves=features.more_moves.take(moves, axis=0),
    )


def joined(parts: Sequence[Features]) -> Features:
    boards, changes, places, positions, islands = [], [], [], 0, 0
    for part in parts:
        size, counts = len(part.context), np.diff(part.bag_starts, append=len(part.bag_islands))
        cut, members = counts[:size].sum(), part.bag_islands + islands
        boards.append((counts[:size], members[:cut], part.bag_signs[:cut]))
        changes.append((counts[size:], members[cut:], part.bag_signs[cut:]))
        places.append(part.position + positions)
        positions, islands = positions + size, islands + len(part.islands)
    counts, members, signs = map(np.concatenate, zip(*boards, *changes, strict=True))
    rows: tuple[str, ...] = ("context", "privileged", "islands", "moves", "action", "prior")
    rows += ("more_context", "more_islands", "more_moves")
    return Features(
        **{name: np.concatenate([getattr(part, name) for part in parts]) for name in rows},
        position=np.concatenate(places),
        bag_starts=counts.cumsum() - counts,
        bag_islands=members,
        bag_signs=signs,
    )
