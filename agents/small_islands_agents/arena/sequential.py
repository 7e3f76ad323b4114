"""Tests and intervals that stay valid however often one looks.

These are confidence sequences by betting. A martingale bets, deal by deal, that a share is above
some level. If it is not, the chance that it ever grows k-fold is at most 1/k (Ville's inequality).
It is a mixture over fixed bet sizes, so that one of them suits a difference of any size.
"""

import numpy as np

from small_islands_agents.arena.intervals import ERROR_RATE, Estimate
from small_islands_env.typing import Array

_BET_SIZES = 0.9 * 0.5 ** np.arange(7)  # as fractions of the wealth
_BISECTIONS = 30


def exceeds(shares: Array, level: float, error_rate: float) -> bool:
    """Whether shares [deals] from 0 to 1 prove that their true mean is above the level."""
    values, counts = np.unique(shares, return_counts=True)
    log_wealth = np.log1p(np.outer(_BET_SIZES, values / level - 1)) @ counts
    return bool(np.logaddexp.reduce(log_wealth) > np.log(len(_BET_SIZES) / error_rate))


def anytime_estimate(shares: Array) -> Estimate:
    """The levels that neither a bet on more nor a bet on less has ruled out."""
    return Estimate(float(shares.mean()), _lower_bound(shares), 1 - _lower_bound(1 - shares))


def order_is_decided(shares: Array) -> bool:
    """Whether shares [deals, agents] prove each agent better than the next in the ranking.

    The chance that this ever holds for a wrong order, or for equal agents, is at most 5%.
    """
    agents = shares.shape[1]
    ranked = shares[:, np.argsort(-shares.mean(axis=0))]
    leads = (ranked[:, :-1] - ranked[:, 1:] + 1) / 2
    error_rate = ERROR_RATE / (agents * (agents - 1))  # shared by all ordered pairs
    return all(exceeds(lead, 0.5, error_rate) for lead in leads.T)


def _lower_bound(shares: Array) -> float:
    low, high = 0.0, float(shares.mean())
    for _ in range(_BISECTIONS if high > 0 else 0):
        middle = (low + high) / 2
        low, high = (middle, high) if exceeds(shares, middle, ERROR_RATE / 2) else (low, middle)
    return low
