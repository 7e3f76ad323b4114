"""Measuring a learner. No checkpoint is ever chosen by these figures."""

from functools import partial

from torch import nn

from small_islands_agents import SKILLS, Agent, AgentFailed, Result, combine, match
from small_islands_agents.network import NetworkAgent
from small_islands_agents.workers import Workers
from small_islands_env import Rules
from small_islands_env._plumbing import checks
from small_islands_train.runs.recipe import Recipe

CURVE_SEED, FINAL_SEED = 2**61, 2**61 + 1  # deals that no training uses
WIN_RATE = "evaluation/win_rate_against_"


def match_figures(recipe: Recipe, network: nn.Module, pool: Workers) -> dict[str, float]:
    rival = _rival(recipe)
    own = _against(rival, recipe, network, pool, recipe.evaluation_games, CURVE_SEED).standings[0]
    return {
        WIN_RATE + rival: own.win_share.mean,
        f"evaluation/score_against_{rival}": own.score.mean,
    }


def headline(recipe: Recipe, figures: dict[str, float]) -> str:
    return f"wins {figures[WIN_RATE + _rival(recipe)]:.0%} against {_rival(recipe)}"


def final_matches(recipe: Recipe, network: nn.Module, pool: Workers) -> dict[str, Result]:
    """Against the recipe's rival, and a shorter one against random."""
    games = {} if recipe.setups[0].solo else {"random": recipe.final_games // 5}
    games[_rival(recipe)] = recipe.final_games
    return {r: _against(r, recipe, network, pool, n, FINAL_SEED) for r, n in games.items() if n}


def _rival(recipe: Recipe) -> str:
    return "automaton" if recipe.setups[0].solo else recipe.rival


def _learner(
    network: nn.Module, skills: tuple[str, ...], partner: str, rules: Rules, seed: int
) -> Agent:
    agent = NetworkAgent(network, rules, seed)
    if set(skills) == set(SKILLS):
        return agent
    return combine(partner, rules, seed, **dict.fromkeys(skills, agent))


def _against(
    rival: str, recipe: Recipe, network: nn.Module, pool: Workers, games: int, seed: int
) -> Result:
    """The learner against the rival in all other seats."""
    rules, learner = recipe.setups[0], partial(_learner, network, *recipe.learned_skills)
    agents = {"learner": learner, **({} if rules.solo else {"rival": rival})}
    try:
        return match(agents, rules, games, seed, backend=recipe.backend, workers=pool)  # type: ignore[arg-type]
    except AgentFailed as error:
        error.args = (f"in a match against {checks.show(rival)}: {error}",)
        raise
