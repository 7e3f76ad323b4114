"""What it is worth to know a rival's card, between agents trained for each condition."""

import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from small_islands_agents.arena.playing import enter
from small_islands_agents.network import load_network
from small_islands_agents.reports import charts
from small_islands_env import InvalidInput, Observation
from small_islands_env._plumbing import checks, files
from small_islands_env.envs import NamedAgent
from small_islands_train.runs.training import train
from small_islands_train.studies import figures
from small_islands_train.studies.estimates import mean
from small_islands_train.studies.job import Job
from small_islands_train.studies.report import Findings, Row

STEPS = 1_500_000
CONDITIONS = {"hidden": "none", "one-sided": "each", "open": "all"}  # the recipe's `reveal`


def run(job: Job, *, steps: int = STEPS) -> Findings:
    """steps: of training for each condition. Agents that the folder already has are kept."""
    if job.rules.reveal:
        raise InvalidInput("reveal: this study sets it for each condition")
    steps = checks.whole(steps, "steps", 1, 10**13)
    with TemporaryDirectory() as scratch:
        agents = _trained(job, job.folder or Path(scratch), steps)
    hidden, one_sided = agents["hidden"], agents["one-sided"]
    duels = {
        "neither trained for it": (job.agent, job.agent),
        "the informed seat trained": (one_sided, hidden),
        "all seats trained": (one_sided, one_sided),
    }
    worth: list[Row] = [
        {"one seat sees the cards": name, **job.duel(name, 0.15, *sides, informed=True)}
        for name, sides in duels.items()
    ]
    play = [_play(job, name, agents[name]) for name in ("hidden", "open")]
    figure, (wins, points) = charts.panels("The informed seat's wins", "Its lead", height=2.4)
    figures.dots(wins, worth, "win share", even=1 / job.rules.players)
    figures.dots(points, worth, "lead in points", even=0)
    points.tick_params(labelleft=False)
    return {"worth": worth, "play": play}, charts.png(figure)


def _trained(job: Job, folder: Path, steps: int) -> dict[str, NamedAgent]:
    if not isinstance(job.spec, str | os.PathLike):
        raise InvalidInput("agent: this study trains it further, so name its file or run folder")
    with files.naming('this study needs "champion", an agent file or a run folder'):
        load_network(job.spec)
    changes = job.rules.to_dict() | {"start_from": os.fspath(job.spec), "steps": steps}
    changes |= {"seed": job.seed % 2**32, "evaluations": 0, "final_games": 0}
    agents: dict[str, NamedAgent] = {}
    for name, reveal in CONDITIONS.items():
        with job.pace.paused(f"Agent {len(agents) + 1} of {len(CONDITIONS)}, for {name} cards"):
            recipe = changes | {"reveal": reveal}
            outcome = train("reveal", folder / name, recipe, resume=True, quiet=job.pace.quiet)
        if outcome.stopped_by:
            raise KeyboardInterrupt
        agents[name] = enter(outcome.folder, job.rules, job.seed)
    return agents


def _play(job: Job, name: str, agent: NamedAgent) -> Row:
    """How the game goes between agents that were trained for it."""
    rules, columns = replace(job.rules, reveal=CONDITIONS[name]), []
    job = replace(job, rules=rules, pairing=replace(job.pairing, agent=agent))
    for numbers, batch in job.batches(f"games with {name} cards", 0.15):
        list(job.steps(name, numbers, batch))
        scores = batch.scores
        seen = Observation(rules, batch.observe())
        turns = (seen.clock - 1) / (seen.round + 1)
        columns.append([scores.mean(axis=1), seen.houses_built.sum(axis=1) / rules.players, turns])
    points, houses, turns = np.concatenate(columns, axis=1)
    games = np.arange(len(points))
    return {
        "cards": name,
        "games": len(games),
        "points a seat": mean(points, games),
        "houses a seat": mean(houses, games),
        "turns a round": mean(turns, games),
    }
