"""Random legal play."""

import numpy as np

from small_islands_env.engine.constants import Array, Index
from small_islands_env.errors import InvalidInput


def legal_actions(masks: Array) -> tuple[Index, Index]:
    """The row and the action of every legal move in masks [B, A], row by row."""
    rows, actions = np.divmod(np.flatnonzero(masks.astype(np.bool_, copy=False)), masks.shape[1])
    return rows, actions


def random_actions(masks: Array, rng: np.random.Generator) -> Index:
    """[B] For each mask [B, A], one of its legal actions, all equally likely."""
    rows, actions = legal_actions(masks)
    counts = np.bincount(rows, minlength=len(masks))
    if not counts.all():
        raise InvalidInput(
            f"masks: row {counts.argmin()} allows no action; its seat is not to move"
        )
    chosen: Index = actions[counts.cumsum() - counts + rng.integers(counts)]
    return chosen
