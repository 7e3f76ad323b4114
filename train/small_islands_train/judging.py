"""Matches that measure a learner. No checkpoint is ever chosen by them."""

from collections.abc import Mapping

from small_islands_agents import Agent, Result, combine, match
from small_islands_agents.network import Network, NetworkAgent
from small_islands_train.recipe import Recipe

CURVE_SEED, FINAL_SEED = 2**61, 2**61 + 1  # deals that no training uses


def curves(recipe: Recipe, network: Network) -> dict[str, float]:
    rules, (skills, partner) = recipe.setups[0], recipe.learned_skills
    learner = combine(partner, rules, **dict.fromkeys(skills, NetworkAgent(network, rules)))
    standing = against("greedy", learner, recipe, recipe.evaluation_games, CURVE_SEED).standings[0]
    rival = "automaton" if rules.solo else "greedy"
    return {
        f"evaluation/win_rate_against_{rival}": standing.win_share.mean,
        f"evaluation/score_against_{rival}": standing.score.mean,
    }


def headline(curves: Mapping[str, float]) -> str:
    name = next(name for name in curves if name.startswith("evaluation/win_rate"))
    return f"wins {curves[name]:.0%} against {name.rpartition('_')[2]}"


def against(rival: str, learner: Agent, recipe: Recipe, games: int, seed: int) -> Result:
    """The learner against the rival in all other seats; in a solo game, against the automaton."""
    rules = recipe.setups[0]
    agents = {"learner": learner} | ({} if rules.solo else {rival: rival})
    return match(agents, rules, games=games, seed=seed, backend=recipe.backend)
