"""Matches that measure a learner. No checkpoint is ever chosen by them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from torch import nn

from small_islands_agents import SKILLS, Agent, AgentFailed, Result, combine, match
from small_islands_agents.network import NetworkAgent
from small_islands_env._plumbing import checks
from small_islands_train.runs.recipe import Recipe

CURVE_SEED, FINAL_SEED = 2**61, 2**61 + 1  # deals that no training uses
WIN_RATE = "evaluation/win_rate_against_"


class Share(NamedTuple):
    """What one worker's part of an evaluation gave."""

    games: int
    win_share: float
    score: float


def play_share(recipe: Recipe, network: nn.Module, rank: int = 0, workers: int = 1) -> Share:
    games = len(range(rank, recipe.evaluation_games, workers))
    if not games:
        return Share(0, 0, 0)
    own = _against(_rival(recipe), network, recipe, games, CURVE_SEED + 2 * rank).standings[0]
    return Share(own.games, own.win_share.mean, own.score.mean)


def curves(recipe: Recipe, shares: Sequence[Share]) -> dict[str, float]:
    games, *figures = zip(*shares, strict=True)
    win_share, score = np.average(figures, axis=1, weights=games).tolist()
    rival = _rival(recipe)
    return {WIN_RATE + rival: win_share, f"evaluation/score_against_{rival}": score}


def headline(recipe: Recipe, curves: Mapping[str, float]) -> str:
    return f"wins {curves[WIN_RATE + _rival(recipe)]:.0%} against {_rival(recipe)}"


def final_matches(recipe: Recipe, network: nn.Module) -> dict[str, Result]:
    """Against the recipe's rival, and a shorter one against random."""
    games = {} if recipe.setups[0].solo else {"random": recipe.final_games // 5}
    games[_rival(recipe)] = recipe.final_games
    return {r: _against(r, network, recipe, n, FINAL_SEED) for r, n in games.items() if n}


def _rival(recipe: Recipe) -> str:
    return "automaton" if recipe.setups[0].solo else recipe.rival


def _against(rival: str, network: nn.Module, recipe: Recipe, games: int, seed: int) -> Result:
    """The learner against the rival in all other seats."""
    rules, (skills, partner) = recipe.setups[0], recipe.learned_skills
    learner: Agent = NetworkAgent(network, rules)
    if set(skills) != set(SKILLS):
        learner = combine(partner, rules, seed, **dict.fromkeys(skills, learner))
    agents = {"learner": learner, **({} if rules.solo else {"rival": rival})}
    try:
        return match(agents, rules, games=games, seed=seed, backend=recipe.backend)  # type: ignore[arg-type]
    except AgentFailed as error:
        error.args = (f"in a match against {checks.show(rival)}: {error}",)
        raise
