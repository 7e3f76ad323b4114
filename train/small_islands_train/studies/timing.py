"""When an agent lands, and what landing or waiting costs it."""

from itertools import pairwise

import numpy as np

from small_islands_agents.reports import charts
from small_islands_env import Observation
from small_islands_env.model import ROUNDS, leads
from small_islands_env.typing import Array, Bools, Index
from small_islands_train.studies import figures
from small_islands_train.studies.estimates import as_share, mean, resampled, share
from small_islands_train.studies.job import Job
from small_islands_train.studies.landings import (
    WORLDS,
    Opportunities,
    find_opportunities,
    gains_of_landing,
    remembers,
)
from small_islands_train.studies.report import Findings, Row

GAMES_PER_ROLLOUT = 3  # one chance is rolled out for so many games
BANDS = 5


def run(job: Job) -> Findings:
    turns = find_opportunities(job, 0.4)
    round_ = Observation(job.rules, turns.observations).round
    causes = {
        "lead": leads(turns.scores)[:, 0],
        "own prospects": turns.prospects[:, 0],
        "rivals' prospects": turns.prospects[:, 1:].max(axis=1),
    }
    tables = {
        "rounds": [_landings(turns, "round", n + 1, round_ == n) for n in range(ROUNDS)],
        "lead": _by_band(turns, "lead", causes["lead"]),
        "own": _by_band(turns, "own prospects", causes["own prospects"]),
        "rivals": _by_band(turns, "rivals' prospects", causes["rivals' prospects"]),
        "slopes": _slopes(turns, causes, round_),
        "regret": _regret(job, turns),
    }
    figure, (lead, own, rivals, regret) = charts.panels(
        "Landing, by the lead in points",
        "By the points that it would score",
        "By the points that a rival would",
        "What the other choice would gain",
    )
    for axes, name in ((lead, "lead"), (own, "own"), (rivals, "rivals")):
        figures.lines(axes, tables[name], "lands")
    figures.dots(regret, tables["regret"], "other choice in points", even=0)
    return tables, charts.png(figure)


def _landings(turns: Opportunities, heading: str, label: str | int, among: Bools) -> Row:
    lands = share(turns.landed, turns.game, among)
    return {heading: label, "chances": int(among.sum()), "lands": lands}


def _by_band(turns: Opportunities, heading: str, points: Array) -> list[Row]:
    """In bands of about equally many chances."""
    cuts = np.quantile(points, np.arange(BANDS) / BANDS, method="lower")
    rows = []
    for low, high in pairwise([*np.unique(cuts), points.max() + 1]):
        label = f"{low}" if high == low + 1 else f"{low} to {high - 1}"
        rows.append(_landings(turns, heading, label, (points >= low) & (points < high)))
    return rows


def _slopes(turns: Opportunities, causes: dict[str, Array], round_: Array) -> list[Row]:
    """Least squares, with the other causes and the round held equal."""
    design = np.column_stack([*causes.values(), round_[:, None] == np.arange(ROUNDS)]).astype(float)

    def slopes(weights: Array) -> Array:
        weighted = design.T * weights
        fitted: Array = np.linalg.lstsq(weighted @ design, weighted @ turns.landed)[0]
        return fitted[: len(causes)]

    return [
        {"one more point of": name, "changes the share of landings by": as_share(slope)}
        for name, slope in zip(causes, resampled(slopes, turns.game), strict=True)
    ]


def _regret(job: Job, turns: Opportunities) -> list[Row]:
    wanted = min(len(turns.game), -(-job.games // GAMES_PER_ROLLOUT))
    order = np.random.default_rng(job.seed).permutation(len(turns.game))
    gains = np.zeros((0, WORLDS, 2))
    if names := [entrant.name for entrant in job.pairing.entrants if remembers(entrant)]:
        job.notes.append(
            f"{names[0]} has memory, which imagined games cannot serve. So there is no regret, "
            "and greedy lands and builds for it in the prospects."
        )
    else:
        chunks = job.pace.chunks("rollouts", wanted, 0.5, largest=16, first=1)
        gains = np.concatenate([gains_of_landing(job, turns, order[chunk]) for chunk in chunks])
    landed, game = turns.landed[order[: len(gains)]], turns.game[order[: len(gains)]]
    other = np.where(landed, -1, 1)[:, None, None] * gains
    choices = {"landed": landed, "waited": ~landed}
    return [_regret_row(name, other[made], game[made]) for name, made in choices.items()]


def _regret_row(choice: str, gains: Array, game: Index) -> Row:
    """`gains` [N, worlds, 2] are those of the other choice.

    The better of two noisy means would flatter it. So half of the worlds say whether to switch,
    and the other half what that gains, which gives a lower bound on the regret.
    """
    halves = gains.reshape(len(gains), 2, WORLDS // 2, 2).mean(axis=2)
    switches = halves[:, ::-1, 1:] > 0
    regrets, gains = (halves * switches).mean(axis=1), gains.mean(axis=1)
    return {
        "the agent": choice,
        "chances": len(game),
        "other choice in wins": as_share(mean(gains[:, 0], game)),
        "other choice in points": mean(gains[:, 1], game),
        "regret in wins": as_share(mean(regrets[:, 0], game)),
        "regret in points": mean(regrets[:, 1], game),
    }
