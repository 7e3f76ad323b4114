"""Bradley–Terry ratings on the Elo scale, and the Nash mixture of a cross-table."""

from dataclasses import dataclass
from itertools import permutations
from typing import Self

import numpy as np

from small_islands_agents.reports.intervals import Estimate, student
from small_islands_env.typing import Array, Index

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

    The standard errors are the sandwich estimate over deals. The prior's wins count as uncertain
    too, or the rating after a clean sweep would be certain.
    """
    import choix  # here, so that importing the agents stays quick

    pair = meetings.agent * agents + meetings.rival
    prior = _PRIOR_WINS * (np.bincount(pair, minlength=agents**2) > 0).reshape(agents, agents)
    wins = np.bincount(pair, meetings.outcome, agents**2).reshape(agents, agents) + prior
    strengths = choix.ilsr_pairwise_dense(wins, max_iter=10_000, tol=1e-8)
    chance = 1 / (1 + np.exp(strengths - strengths[:, None]))  # that the row beats the column

    deals = int(meetings.deal.max()) + 1
    surprise = np.zeros((deals, agents))
    np.add.at(surprise, (meetings.deal, meetings.agent), meetings.outcome - chance.flat[pair])
    surprise -= surprise.mean(axis=0)
    spread = surprise.T @ surprise * deals / max(deals - 1, 1)
    spread += _laplacian(prior * (chance**2 + chance.T**2))
    effect = np.linalg.pinv(_laplacian((wins + wins.T) * chance * chance.T), 1e-12, hermitian=True)
    if anchor is not None:
        strengths, effect = strengths - strengths[anchor], effect - effect[anchor]
    errors = np.sqrt(np.diag(effect @ spread @ effect.T).clip(0))
    pairs = zip((_ELO * strengths).tolist(), (_ELO * errors).tolist(), strict=True)
    return [student(rating, error, deals) for rating, error in pairs]


def nash_mixture(ahead: Array) -> Array:
    """[agents] Weights with which nobody is ahead of the mixture more often than behind it.

    ahead: [agents, agents] How often the row scores more than the column, with half of the ties.
    """
    from scipy.optimize import linprog

    zeros, ones = np.zeros(len(ahead)), np.ones((1, len(ahead)))
    weights: Array = linprog(zeros, ahead - ahead.T, zeros, ones, [1]).x
    return weights


def _laplacian(weights: Array) -> Array:
    laplacian: Array = np.diag(weights.sum(axis=1)) - weights
    return laplacian
