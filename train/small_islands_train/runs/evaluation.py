"""Measuring a learner, and what came of a run. No checkpoint is chosen by these figures."""

import json
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from torch import nn

from small_islands_agents import Agent, AgentFailed, Result, combine, match
from small_islands_agents.baselines.skills import SKILLS
from small_islands_agents.exact.solving import nash_conv
from small_islands_agents.exact.tree import is_small
from small_islands_agents.fingerprints import file_hash
from small_islands_agents.loading import AGENT_FILE, names_code
from small_islands_agents.network import Network, NetworkAgent
from small_islands_agents.reports.export import heading
from small_islands_agents.specs import nested
from small_islands_agents.workers import Workers
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks
from small_islands_train.runs.recipe import Recipe

CURVE_SEED, FINAL_SEED = 2**61, 2**61 + 1  # deals that no training uses
WIN_RATE = "evaluation/win_rate_against_"
NASH_CONV = "evaluation/nash_conv"
RESULTS_FORMAT = 2


@dataclass(frozen=True)
class Outcome:
    folder: Path  # `agents.load` takes it
    rules: Rules  # of the matches
    steps: int
    seconds: float  # of training, over all parts of a resumed run
    matches: Mapping[str, Result]  # on fresh deals, by rival; the learner's standing is the first
    stopped_by: int | str | None  # a signal, or "callback", if the run was saved before its end
    out_of_time: bool  # it met the recipe's `minutes` before its `steps`
    agent: str  # for `agents.load` and commands: the folder, with the code that it needs
    curves: tuple[Mapping[str, float], ...]  # the rows of curves.csv

    def to_json(self, inputs: Mapping[str, object]) -> str:
        """inputs: the agents that the run met, by key of the recipe."""
        content = heading("run") | {
            "format": RESULTS_FORMAT,
            "status": "out of time" if self.out_of_time else "finished",
            "agent": {"name": self.agent, "sha256": file_hash(self.folder / AGENT_FILE)},
            "inputs": inputs,
            "steps": self.steps,
            "seconds": round(self.seconds, 1),
            "matches": {rival: result.to_dict() for rival, result in self.matches.items()},
        }
        return json.dumps(content, indent=1) + "\n"


def spec_of(recipe: Recipe, network: nn.Module, folder: Path) -> str:
    """An agent file imports no code, so its spec names what it needs."""
    (skills, partner), kind = recipe.learned_skills, type(network)
    named = getattr(recipe, "network", "") or f"{kind.__module__}:{kind.__qualname__}"
    spec = str(folder) + f",network={named}" * (kind is not Network)
    return spec + f",partner={nested(partner)}" * ({*skills} != {*SKILLS} and names_code(partner))


def match_figures(recipe: Recipe, network: nn.Module, pool: Workers) -> dict[str, float]:
    rival = _rival(recipe)
    own = _against(rival, recipe, network, pool, recipe.evaluation_games, CURVE_SEED).standings[0]
    return {
        WIN_RATE + rival: own.win_share.mean,
        f"evaluation/score_against_{rival}": own.score.mean,
    }


def exact_figures(recipe: Recipe, network: nn.Module) -> dict[str, float]:
    """In a game that is small enough: the NashConv of the network's mixed policy."""
    if not is_small(rules := recipe.setups[0]):
        return {}
    mixed = partial(_learner, network, *recipe.learned_skills, sample=True)
    try:
        return {NASH_CONV: nash_conv(mixed, rules)}
    except InvalidInput as error:  # as when the partner's chances cannot be read
        warnings.warn(f"the curves have no NashConv: {error}", stacklevel=2)
        return {}


def headline(recipe: Recipe, figures: dict[str, float]) -> str:
    exact = f", NashConv {figures[NASH_CONV]:.3f}" if NASH_CONV in figures else ""
    return f"wins {figures[WIN_RATE + _rival(recipe)]:.0%} against {_rival(recipe)}{exact}"


def final_matches(recipe: Recipe, network: nn.Module, pool: Workers) -> dict[str, Result]:
    """Against the recipe's rival, and a shorter one against random."""
    games = {} if recipe.setups[0].solo else {"random": recipe.final_games // 5}
    games[_rival(recipe)] = recipe.final_games
    return {r: _against(r, recipe, network, pool, n, FINAL_SEED) for r, n in games.items() if n}


def _rival(recipe: Recipe) -> str:
    return "automaton" if recipe.setups[0].solo else recipe.rival


def _learner(
    network: nn.Module,
    skills: tuple[str, ...],
    partner: str,
    rules: Rules,
    seed: int,
    sample: bool = False,
) -> Agent:
    agent = NetworkAgent(network, rules, seed, sample=sample, frozen=True)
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
