"""Finding the n-th legal action of many masks."""

import numpy as np

from small_islands_env.engine.constants import Array, Bools, Index


def pick(masks: Bools, shares: Array) -> Index:
    """[B] The legal action at each share [B] of the way through its mask; -1 if there is none."""
    starts = np.arange(len(masks) + 1) * masks.shape[1]
    legal = np.append(np.flatnonzero(masks), 0)
    bounds = legal[:-1].searchsorted(starts)
    counts = np.diff(bounds)
    actions = legal[bounds[:-1] + (shares * counts).astype(np.intp)] - starts[:-1]
    return np.where(counts > 0, actions, -1)
