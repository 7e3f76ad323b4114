"""From a study's name to its report."""

import importlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from small_islands_agents import Spec, name_of
from small_islands_agents.arena.checkpoints import Checkpoint
from small_islands_agents.arena.playing import enter
from small_islands_agents.interfaces.agent import derive_seed
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks, extras, files
from small_islands_env._plumbing.progress import progress_bar
from small_islands_train.beliefs.training import LEAST_GAMES, MOST_GAMES, check_rivals, check_unread
from small_islands_train.process import tuned
from small_islands_train.runs.recipe import TRAINING_SEEDS
from small_islands_train.selfplay import Pairing
from small_islands_train.studies.job import Job
from small_islands_train.studies.pace import Pace
from small_islands_train.studies.report import Report

STUDIES = {
    "information": "what it is worth to know a rival's card",
    "leakage": "how much of its card an agent gives away, and by which moves",
    "timing": "when an agent lands, and what landing or waiting costs it",
    "cards": "which cards are played and kept, what they earn, and whether seats are equal",
}
GAMES, MINUTES = 2_000, 9.0


def study(
    name: str,
    agent: Spec,
    rules: Rules | None = None,
    games: int = GAMES,
    seed: int = 0,
    *,
    out: files.PathLike | None = None,
    minutes: float = MINUTES,
    quiet: bool = False,
    rival: Spec | None = None,
    resume: bool = False,
    **options: Any,
) -> Report:
    """Run one of `STUDIES` on games of an agent against itself, or against a rival.

    out: a folder that gets the tables and the figure, and the agents that a study trains.
    minutes: with a slow agent, fewer games are played to stay within these; 0 for no limit.
    rival: for "leakage" and "timing": it has the other seats, and only the agent is measured.
    resume: go on from the games that an unfinished study saved in `out`.
    options: `beliefs` for "leakage", and `steps` for "information".
    """
    name = checks.word(name, "study", STUDIES)
    extras.require("train", "A study", "matplotlib")
    module = importlib.import_module(f"small_islands_train.studies.{name}")
    for key in options.keys() - set(module.run.__kwdefaults__ or ()):
        raise InvalidInput(f"{key}: is no option of the study {name!r}")
    check_rivals(rules := checks.instance(rules or Rules(), "rules", Rules))
    games = checks.whole(games, "games", LEAST_GAMES, MOST_GAMES // 2)
    seed = checks.whole(seed, "seed", 0, TRAINING_SEEDS - 1)
    minutes = checks.number(minutes, "minutes", 0, 10**6)
    if rival is not None and name not in ("leakage", "timing"):
        raise InvalidInput(f"rival: is no option of the study {name!r}")
    if checks.flag(resume, "resume") and out is None:
        raise InvalidInput("resume: needs the folder `out` of the unfinished study")
    pairing = Pairing(enter(agent, rules, seed))
    if rival is not None:
        pairing = replace(pairing, rival=enter(rival, rules, derive_seed(seed, "rival")))
    rival_name = pairing.rival.name if pairing.rival else None
    folder = None if out is None else Path(out).expanduser()
    if folder:
        files.check_writable(folder / f"{name}.json")
        trained = [folder / condition for condition in getattr(module, "CONDITIONS", ())]
        written = [*(folder / f"{name}.{kind}" for kind in ("json", "png")), *trained]
        written += folder.glob(f"{name}-*.csv")
        check_unread(written, [agent, rival, options.get("beliefs")])
        given = [spec if isinstance(spec, str | None) else name_of(spec) for spec in (agent, rival)]
        settings = {"agents": given, "seed": seed, "steps": str(options.get("steps"))}
        place = Checkpoint.place(folder / name, (settings, rules.to_dict()), resume=resume)
        saved = Checkpoint(place, rules, settings, [agent, rival], resume=resume)
        pairing = replace(pairing, checkpoint=saved)
    with tuned(), progress_bar(quiet) as bar:
        job = Job(agent, pairing, rules, games, seed, Pace(bar, minutes), folder)
        tables, figure = module.run(job, **options)
    remarks = tuple(job.pace.cut_short), rival_name, tuple(job.notes)
    report = Report(name, job.agent.name, rules, seed, tables, figure, *remarks)
    if folder:
        report.save(folder)
        Checkpoint.remove(place)
    return report
