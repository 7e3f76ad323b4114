"""What it is worth to know a rival's card, between agents trained for each condition."""

import json
import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from small_islands_agents.arena.playing import Contestant
from small_islands_agents.loading import files_of
from small_islands_agents.network import load_network
from small_islands_agents.reports import charts
from small_islands_env import InvalidInput, Observation
from small_islands_env._plumbing import checks, files
from small_islands_train.runs.training import train
from small_islands_train.studies.job import Columns, Job, Pairing, joined
from small_islands_train.studies.report import Findings, Row, mean, outcome

STEPS = 1_500_000
CONDITIONS = {"hidden": "none", "one-sided": "each", "open": "all"}  # the recipe's `reveal`
_START = "information-start.json"  # says which agent those in the folder were trained from


def run(job: Job, *, steps: int = STEPS) -> Findings:
    """steps: of training for each condition. Agents that the folder already has are kept."""
    if job.rules.reveal or job.rules.face_up:
        raise InvalidInput("reveal, face_up: this study sets who sees the cards in each condition")
    steps = checks.whole(steps, "steps", 1, 10**13)
    with TemporaryDirectory() as scratch:
        agents = _trained(job, job.folder or Path(scratch), steps)
        sides = {
            "neither trained for it": (job.agent, job.agent),
            "the informed seat trained": (agents["one-sided"], agents["hidden"]),
            "all seats trained": (agents["one-sided"], agents["one-sided"]),
        }
        duels = {name: job.duel(name, 0.15, *pair, informed=True) for name, pair in sides.items()}
        play = [_play(job, name, agents[name]) for name in ("hidden", "open")]
    worth = [{"one seat sees the cards": name, **outcome(games)} for name, games in duels.items()]
    figure, (wins, points) = charts.panels("The informed seat's wins", "Its margin", height=2.6)
    charts.dots(wins, worth, "win share", even=1 / job.rules.players)
    charts.dots(points, worth, "margin in points", even=0)
    points.tick_params(labelleft=False)
    rows = ({"duel": np.full(len(g["game"]), name, object), **g} for name, g in duels.items())
    return Findings({"worth": worth, "play": play}, figure, joined(rows))


def _trained(job: Job, folder: Path, steps: int) -> dict[str, Contestant]:
    if not isinstance(spec := job.agent.spec, str | os.PathLike):
        raise InvalidInput("agent: this study trains it further, so name its file or run folder")
    with files.naming('this study needs "champion", an agent file or a run folder'):
        load_network(spec)
    _claim(folder, job.agent)
    changes = job.rules.to_dict() | {"start_from": os.fspath(spec), "steps": steps}
    changes |= {"seed": job.pairing.plan.seed % 2**32, "evaluations": 0, "final_games": 0}
    agents: dict[str, Contestant] = {}
    job.bar.stop()  # training has its own
    for name, reveal in CONDITIONS.items():
        if not (quiet := job.bar.disable):
            job.bar.console.print(f"Agent {len(agents) + 1} of {len(CONDITIONS)}, for {name} cards")
        recipe, begun = changes | {"reveal": reveal}, (folder / name / "recipe.toml").exists()
        if train("reveal", folder / name, recipe, resume=begun, quiet=quiet).stopped_by:
            raise KeyboardInterrupt
        job.agent.identity.check()
        agents[name] = Contestant.of(folder / name, job.rules)
        job.identities[name] = replace(agents[name].identity, name=name)
    job.bar.start()
    return agents


def _claim(folder: Path, agent: Contestant) -> None:
    """Refuse a folder whose agents were trained from another."""
    start = {
        "format": 1,
        "resolved": agent.identity.name,
        "fingerprint": agent.identity.fingerprint,
    }
    runs = [file for name in CONDITIONS for file in (folder / name).glob("recipe.toml")]
    if runs and (folder / _START).exists():
        theirs = checks.mapping(files.read_json(folder / _START), _START)
        is_other = theirs.get("fingerprint") != start["fingerprint"]
    else:  # training checks the agent's name, and only the files' age can tell more
        own = files_of(agent.spec)
        is_other = any(file.stat().st_mtime > run.stat().st_mtime for file in own for run in runs)
    if is_other:
        raise InvalidInput(
            f"{folder}: holds agents that were trained from another agent, or from an earlier "
            f"{agent.name}; choose another folder"
        )
    if not runs:
        files.write_whole(folder / _START, json.dumps(start) + "\n")


def _play(job: Job, name: str, agent: Contestant) -> Row:
    """How the game goes between agents that were trained for it."""
    rules = replace(job.rules, reveal=CONDITIONS[name])
    pairing = job.pairing.changed(rules=rules, contestants=[agent])
    found = joined(job.map(f"games with {name} cards", job.games, 0.15, _ends, pairing, name))
    games = np.arange(len(found["points a seat"]))
    return {"cards": name, "games": len(games), **{k: mean(v, games) for k, v in found.items()}}


def _ends(deals: range, pairing: Pairing, stage: str) -> Columns:
    games = pairing.play(deals, stage)
    *_, (_, batch, _) = pairing.replay(games)
    seen = Observation(pairing.rules, batch.observe())
    return {
        "points a seat": games.scores.mean(axis=1),
        "houses a seat": seen.houses_built.sum(axis=1) / pairing.rules.players,
        "turns a round": (seen.clock - 1) / (seen.round + 1),
    }
