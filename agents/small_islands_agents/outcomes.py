"""What final scores come to for each seat."""

import numpy as np

from small_islands_env.engine.constants import Array


def win_shares(scores: Array) -> Array:
    """[B, seats] 1 for a sole win. Equal totals share it."""
    best = scores == scores.max(axis=1, keepdims=True)
    shares: Array = best / best.sum(axis=1, keepdims=True)
    return shares


def margins(scores: Array) -> Array:
    """[B, seats] Each seat's score less the best of the others."""
    second, first = np.sort(scores, axis=1).T[-2:, :, None]
    leads: Array = scores - np.where(scores == first, second, first)
    return leads
