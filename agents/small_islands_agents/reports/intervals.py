"""95% intervals.

Values that are not independent, such as the games of a deal or the moves of a game, count as one
sample. `groups` [N] says which belong together; without it, each value is a sample.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, sqrt
from statistics import NormalDist

import numpy as np

from small_islands_env.typing import Array, Index

ERROR_RATE = 0.05
LEAST_SAMPLES = 4  # with fewer, an interval that rests on their spread is left out
_Z = NormalDist().inv_cdf(1 - ERROR_RATE / 2)
_RESAMPLES = 400
_BET_SIZES = 0.9 * 0.5 ** np.arange(7)  # as fractions of the wealth
_BISECTIONS = 30


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% interval."""

    mean: float
    low: float
    high: float


class Percentage(Estimate):
    """An estimate that is shown in percent."""


def mean_estimate(
    values: Array, groups: Index | None = None, *, least: int = LEAST_SAMPLES
) -> Estimate:
    """Student's interval for the mean of values [N]. Fewer than `least` samples bound nothing."""
    mean, variance, samples = _spread(values, groups)
    return student(mean, sqrt(variance * samples / max(samples - 1, 1)), samples, least=least)


def student(mean: float, error: float, samples: int, *, least: int = LEAST_SAMPLES) -> Estimate:
    """The interval around a figure whose standard error was found from so many samples."""
    from scipy.special import stdtrit  # here, so that importing the agents stays quick

    reach = float(stdtrit(samples - 1, 1 - ERROR_RATE / 2)) * error if samples >= least else inf
    return Estimate(mean, mean - reach, mean + reach)


def share_estimate(shares: Array, groups: Index | None = None) -> Estimate:
    """Wilson's interval for shares [N] from 0 to 1, with as many trials as they are worth.

    Rotating the seats cancels luck, so a deal is worth more than one trial. The spread that shows
    how much more is pooled with one sample of the widest spread possible, which keeps the interval
    honest for few samples, at 0% and at 100%.
    """
    mean, variance, samples = _spread(shares, groups)
    widest = mean * (1 - mean)
    trials = widest / (variance + widest / samples**2) if widest > 0 else samples
    return wilson(mean, max(trials, samples))


def wilson(mean: float, trials: float) -> Estimate:
    centre = (trials * mean + _Z**2 / 2) / (trials + _Z**2)
    reach = _Z * sqrt(trials * mean * (1 - mean) + _Z**2 / 4) / (trials + _Z**2)
    return Estimate(mean, min(mean, max(0.0, centre - reach)), max(mean, min(1.0, centre + reach)))


def resampled(statistic: Callable[[Array], Array], groups: Index) -> list[Estimate]:
    """Bootstrap intervals for [K] statistics, which are computed from a weight for each value [N].

    The bootstrap only finds their standard errors, as its own quantiles are too narrow with few
    groups.
    """
    distinct, which = np.unique(groups, return_inverse=True)
    rng, samples = np.random.default_rng(0), len(distinct)
    draws = [
        statistic(np.bincount(rng.integers(samples, size=samples), minlength=samples)[which])
        for _ in range(_RESAMPLES)
    ]
    errors = np.std(draws, axis=0) * sqrt(samples / max(samples - 1, 1))
    centres = statistic(np.ones(len(groups)))
    return [student(*pair, samples) for pair in zip(centres.tolist(), errors.tolist(), strict=True)]


def _spread(values: Array, groups: Index | None) -> tuple[float, float, int]:
    """The mean, its variance from sample to sample, and the number of samples."""
    mean = float(np.mean(values, dtype=np.float64))
    residuals: Array = np.asarray(values, np.float64) - mean
    if groups is not None:
        residuals = np.bincount(np.unique(groups, return_inverse=True)[1], residuals)
    return mean, float(residuals @ residuals) / len(values) ** 2, len(residuals)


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
    gaps = (ranked[:, :-1] - ranked[:, 1:] + 1) / 2
    error_rate = ERROR_RATE / (agents * (agents - 1))  # shared by all ordered pairs
    return all(exceeds(gap, 0.5, error_rate) for gap in gaps.T)


def _lower_bound(shares: Array) -> float:
    low, high = 0.0, float(shares.mean())
    for _ in range(_BISECTIONS if high > 0 else 0):
        middle = (low + high) / 2
        low, high = (middle, high) if exceeds(shares, middle, ERROR_RATE / 2) else (low, middle)
    return low
