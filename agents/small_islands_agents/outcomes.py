"""What final scores come to for each seat."""

import numpy as np

from small_islands_env.engine.constants import Array
from small_islands_env.engine.scoring import win_shares

__all__ = ["margins", "win_shares"]


def margins(scores: Array) -> Array:
    """[B, seats] Each seat's score less the best of the others."""
    second, first = np.sort(scores, axis=1).T[-2:, :, None]
    leads: Array = scores - np.where(scores == first, second, first)
    return leads
