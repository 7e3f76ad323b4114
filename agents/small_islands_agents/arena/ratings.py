"""Bradley–Terry ratings on the Elo scale, with bootstrap intervals over deals."""

from dataclasses import dataclass
from itertools import permutations
from typing import Self

import numpy as np

from small_islands_agents.reports.intervals import ERROR_RATE, LEAST_SAMPLES, Estimate
from small_islands_env.typing import Array, Index

RESAMPLES = 500
_ELO = 400 / np.log(10)
_PRIOR_WINS = 0.5  # for each side of a pair that met, so that a clean sweep has a finite rating


@dataclass(frozen=True)
class Meetings:
    """Every ordered pair of different agents in every game."""

    deal: Index  # [M]
    agent: Index  # [M]
    rival: Index  # [M]
    outcome: Array  # [M] 1 if the agent scored more than the rival, 0.5 if as much

    @classmethod
    def of(cls, deal: Index, seating: Index, scores: Array) -> Self:
        mine, theirs = np.array(list(permutations(range(seating.shape[1]), 2))).T
        agent, rival = seating[:, mine], seating[:, theirs]
        outcome = (np.sign(scores[:, mine] - scores[:, theirs]) + 1) / 2
        met = agent != rival
        return cls(deal[met.nonzero()[0]], agent[met], rival[met], outcome[met])


def rate(meetings: Meetings, agents: int, anchor: int | None = None) -> list[Estimate]:
    """A rating for each agent. Their mean is 0, or that of the anchor is.

    The bootstrap is Bayesian: it draws weights for the deals and for the prior. Plain resampling
    would call the rating after a clean sweep certain.
    """
    import choix  # here, so that importing the agents stays quick
    from scipy.sparse import csr_array

    pair, deals = meetings.agent * agents + meetings.rival, int(meetings.deal.max()) + 1
    wins = csr_array((meetings.outcome, (pair, meetings.deal)), shape=(agents**2, deals))
    met = np.bincount(pair, minlength=agents**2) > 0

    def fit(weights: Array, prior: Array | float) -> Array:
        table = (wins @ weights + met * prior).reshape(agents, agents)
        strengths = choix.ilsr_pairwise_dense(table, max_iter=10_000, tol=1e-4)
        ratings: Array = _ELO * (strengths - (0 if anchor is None else strengths[anchor]))
        return ratings

    means = fit(np.ones(deals), _PRIOR_WINS).tolist()
    if deals < LEAST_SAMPLES:
        return [Estimate(mean, -np.inf, np.inf) for mean in means]
    rng = np.random.default_rng(0)
    draws = [
        fit(rng.exponential(size=deals), rng.gamma(_PRIOR_WINS, size=agents**2).clip(0.01))
        for _ in range(RESAMPLES)
    ]
    lows, highs = np.quantile(draws, [ERROR_RATE / 2, 1 - ERROR_RATE / 2], axis=0).tolist()
    return [Estimate(*bounds) for bounds in zip(means, lows, highs, strict=True)]
