"""95% intervals for things that happen several times in a game. Only games are independent."""

from collections.abc import Callable
from math import inf, isinf, sqrt

import numpy as np
from scipy.special import stdtrit

from small_islands_agents import Estimate
from small_islands_agents.reports.intervals import ERROR_RATE, LEAST_SAMPLES, wilson
from small_islands_env.typing import Array, Bools, Index

RESAMPLES = 400


class Share(Estimate):
    """An estimate that is shown in percent."""


Cell = str | int | Estimate | None  # None where nothing was seen


def mean(values: Array, games: Index, among: Bools | None = None) -> Estimate | None:
    """Of the values [N] from these games [N], or of those `among` them.

    Too few games, or values that are all the same, give infinite bounds.
    """
    if (spread := _spread(values, games, among)) is None:
        return None
    centre, error, count = spread
    has_spread = count >= LEAST_SAMPLES and error > 1e-9
    reach = float(stdtrit(count - 1, 1 - ERROR_RATE / 2)) * error if has_spread else inf
    return Estimate(centre, centre - reach, centre + reach)


def share(values: Array, games: Index, among: Bools | None = None) -> Share | None:
    """Like `mean`, for values from 0 to 1. The interval is honest at 0% and at 100% too."""
    if (spread := _spread(values, games, among)) is None:
        return None
    centre, error, count = spread
    widest = centre * (1 - centre)
    trials = widest / (error**2 + widest / count**2) if widest > 0 else count
    return as_share(wilson(centre, max(trials, count)))


def as_share(estimate: Estimate | None, least: float = -1) -> Share | None:
    """Shown in percent, with bounds that a share, or by default a change in one, can have."""
    if estimate is None:
        return None
    if isinf(estimate.low):
        return Share(estimate.mean, -inf, inf)
    low, high = max(estimate.low, least), min(estimate.high, 1)
    return Share(estimate.mean, min(low, estimate.mean), max(high, estimate.mean))


def resampled(statistic: Callable[[Array], Array], games: Index) -> list[Estimate]:
    """Bootstrap intervals for [K] statistics, computed from a weight for each item [N]."""
    distinct, which = np.unique(games, return_inverse=True)
    rng, count = np.random.default_rng(0), len(distinct)
    centres = statistic(np.ones(len(games)))
    if count < LEAST_SAMPLES:
        return [Estimate(centre, -inf, inf) for centre in centres.tolist()]
    draws = [
        statistic(np.bincount(rng.integers(count, size=count), minlength=count)[which])
        for _ in range(RESAMPLES)
    ]
    lows, highs = np.quantile(draws, [ERROR_RATE / 2, 1 - ERROR_RATE / 2], axis=0)
    bounds = np.column_stack([centres, np.minimum(lows, centres), np.maximum(highs, centres)])
    return [Estimate(*row) for row in bounds.tolist()]


def _spread(values: Array, games: Index, among: Bools | None) -> tuple[float, float, int] | None:
    """The mean, its standard error by games, and the number of games; None without values."""
    if among is not None:
        values, games = values[among], games[among]
    if not len(values):
        return None
    centre = float(np.mean(values, dtype=np.float64))
    residuals = np.bincount(np.unique(games, return_inverse=True)[1], values - centre)
    count = len(residuals)
    return centre, sqrt(residuals @ residuals * count / max(count - 1, 1)) / len(values), count
