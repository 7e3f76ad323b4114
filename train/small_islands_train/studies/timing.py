"""When an agent lands, and what landing or waiting costs it."""

from itertools import pairwise

import numpy as np

from small_islands_env import Observation
from small_islands_env.engine.constants import ROUNDS
from small_islands_env.model import leads
from small_islands_env.typing import Array, Bools, Index
from small_islands_train.studies import figures
from small_islands_train.studies.bench import Bench
from small_islands_train.studies.chances import WORLDS, Chances, find_chances, gains_of_landing
from small_islands_train.studies.estimates import as_share, mean, resampled, share
from small_islands_train.studies.report import Findings, Row

GAMES_PER_ROLLOUT = 3  # one chance is rolled out for so many games
BANDS = 5


def run(bench: Bench) -> Findings:
    chances = find_chances(bench, 0.4)
    round_ = Observation(bench.rules, chances.observations).round
    causes = {
        "lead": leads(chances.scores)[:, 0],
        "own prospects": chances.prospects[:, 0],
        "rivals' prospects": chances.prospects[:, 1:].max(axis=1),
    }
    tables = {
        "rounds": [_landings(chances, "round", n + 1, round_ == n) for n in range(ROUNDS)],
        "lead": _by_band(chances, "lead", causes["lead"]),
        "own": _by_band(chances, "own prospects", causes["own prospects"]),
        "rivals": _by_band(chances, "rivals' prospects", causes["rivals' prospects"]),
        "slopes": _slopes(chances, causes, round_),
        "regret": _regret(bench, chances),
    }
    figure, (lead, own, rivals, regret) = figures.panels(
        "Landing, by the lead in points",
        "By the points that it would score",
        "By the points that a rival would",
        "What the other choice would gain",
    )
    for axes, name in ((lead, "lead"), (own, "own"), (rivals, "rivals")):
        figures.lines(axes, tables[name], "lands")
    figures.dots(regret, tables["regret"], "other choice in points", even=0)
    return tables, figures.png(figure)


def _landings(chances: Chances, heading: str, label: str | int, among: Bools) -> Row:
    lands = share(chances.landed, chances.game, among)
    return {heading: label, "chances": int(among.sum()), "lands": lands}


def _by_band(chances: Chances, heading: str, points: Array) -> list[Row]:
    """In bands of about equally many chances."""
    cuts = np.quantile(points, np.arange(BANDS) / BANDS, method="lower")
    return [
        _landings(
            chances,
            heading,
            f"{low}" if high == low + 1 else f"{low} to {high - 1}",
            (points >= low) & (points < high),
        )
        for low, high in pairwise([*np.unique(cuts), points.max() + 1])
    ]


def _slopes(chances: Chances, causes: dict[str, Array], round_: Array) -> list[Row]:
    """Least squares, with the other causes and the round held equal."""
    design = np.column_stack([*causes.values(), round_[:, None] == np.arange(ROUNDS)]).astype(float)

    def slopes(weights: Array) -> Array:
        weighted = design.T * weights
        fitted: Array = np.linalg.lstsq(weighted @ design, weighted @ chances.landed)[0]
        return fitted[: len(causes)]

    return [
        {"one more point of": name, "changes the share of landings by": as_share(slope)}
        for name, slope in zip(causes, resampled(slopes, chances.game), strict=True)
    ]


def _regret(bench: Bench, chances: Chances) -> list[Row]:
    wanted = min(len(chances.game), -(-bench.games // GAMES_PER_ROLLOUT))
    order = np.random.default_rng(bench.seed).permutation(len(chances.game))
    chunks = bench.pace.chunks("rollouts", wanted, 0.5, largest=16, first=1)
    gains = np.concatenate([gains_of_landing(bench, chances, order[chunk]) for chunk in chunks])
    landed, game = chances.landed[order[: len(gains)]], chances.game[order[: len(gains)]]
    other = np.where(landed, -1, 1)[:, None, None] * gains
    return [
        _regret_row("landed", other[landed], game[landed]),
        _regret_row("waited", other[~landed], game[~landed]),
    ]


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
