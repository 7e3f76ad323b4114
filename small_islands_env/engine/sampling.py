"""Finding the n-th legal action of many masks."""

import numpy as np

from small_islands_env.engine.indexing import where_rare
from small_islands_env.typing import Array, Bools, Index


def pick(masks: Bools, shares: Array) -> Index:
    """[B] The legal action at each share [B] of the way through its mask; -1 if there is none."""
    legal = where_rare(masks)
    if not legal.size:
        return np.full(len(masks), -1)
    if len(masks) == 1:
        return legal[int(shares[0] * len(legal)), None]
    starts = np.arange(len(masks) + 1) * masks.shape[1]
    bounds = legal.searchsorted(starts)
    counts = bounds[1:] - bounds[:-1]
    chosen = legal.take(bounds[:-1] + (shares * counts).astype(np.intp), mode="clip")
    return np.where(counts, chosen - starts[:-1], -1)
