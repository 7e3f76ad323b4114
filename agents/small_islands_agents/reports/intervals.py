"""95% intervals over deals. The games of one deal are not independent, so a deal is one sample."""

from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist

import numpy as np

from small_islands_env.typing import Array

ERROR_RATE = 0.05
LEAST_SAMPLES = 4  # with fewer, an interval that rests on their spread is left out
_Z = NormalDist().inv_cdf(1 - ERROR_RATE / 2)


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% interval."""

    mean: float
    low: float
    high: float


def share_estimate(shares: Array) -> Estimate:
    """Wilson's interval for shares [deals] from 0 to 1, with as many trials as they are worth.

    Rotating the seats cancels luck, so a deal is worth more than one trial. The spread that shows
    how much more is pooled with one deal of the widest spread possible, which keeps the interval
    honest for few deals, at 0% and at 100%.
    """
    deals, mean = len(shares), float(shares.mean())
    widest = mean * (1 - mean)
    trials = deals * widest / (float(shares.var()) + widest / deals) if widest > 0 else deals
    return wilson(mean, max(trials, deals))


def wilson(mean: float, trials: float) -> Estimate:
    centre = (trials * mean + _Z**2 / 2) / (trials + _Z**2)
    reach = _Z * sqrt(trials * mean * (1 - mean) + _Z**2 / 4) / (trials + _Z**2)
    return Estimate(mean, min(mean, max(0.0, centre - reach)), max(mean, min(1.0, centre + reach)))


def mean_estimate(values: Array) -> Estimate:
    """Student's interval for values [deals]. Too few bound nothing."""
    from scipy.special import stdtrit  # here, so that importing the agents stays quick

    deals, mean = len(values), float(values.mean())
    if deals < LEAST_SAMPLES:
        return Estimate(mean, -np.inf, np.inf)
    reach = float(stdtrit(deals - 1, 1 - ERROR_RATE / 2) * values.std(ddof=1)) / sqrt(deals)
    return Estimate(mean, mean - reach, mean + reach)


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
