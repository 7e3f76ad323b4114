"""Matches that measure a learner. No checkpoint is ever chosen by them."""

from collections.abc import Mapping

from small_islands_agents import Result, combine, match
from small_islands_agents.network import Network, NetworkAgent
from small_islands_train.runs.recipe import Recipe

CURVE_SEED, FINAL_SEED = 2**61, 2**61 + 1  # deals that no training uses
_WIN_RATE = "evaluation/win_rate_against_{}"


def curves(recipe: Recipe, network: Network) -> dict[str, float]:
    rival = _rival(recipe)
    standing = _against(rival, network, recipe, recipe.evaluation_games, CURVE_SEED).standings[0]
    return {
        _WIN_RATE.format(rival): standing.win_share.mean,
        f"evaluation/score_against_{rival}": standing.score.mean,
    }


def headline(recipe: Recipe, curves: Mapping[str, float]) -> str:
    return f"wins {curves[_WIN_RATE.format(_rival(recipe))]:.0%} against {_rival(recipe)}"


def final_matches(recipe: Recipe, network: Network) -> dict[str, Result]:
    """Against the recipe's rival, and a shorter one against random."""
    games = {} if recipe.setups[0].solo else {"random": recipe.final_games // 5}
    games[_rival(recipe)] = recipe.final_games
    return {r: _against(r, network, recipe, n, FINAL_SEED) for r, n in games.items() if n}


def _rival(recipe: Recipe) -> str:
    return "automaton" if recipe.setups[0].solo else recipe.rival


def _against(rival: str, network: Network, recipe: Recipe, games: int, seed: int) -> Result:
    """The learner against the rival in all other seats."""
    rules, (skills, partner) = recipe.setups[0], recipe.learned_skills
    learner = combine(partner, rules, seed, **dict.fromkeys(skills, NetworkAgent(network, rules)))
    agents = {"learner": learner, **({} if rules.solo else {"rival": rival})}
    return match(agents, rules, games=games, seed=seed, backend=recipe.backend)  # type: ignore[arg-type]
