"""From a study's name to its report."""

import importlib
from pathlib import Path
from typing import Any

from small_islands_agents import Spec
from small_islands_agents.toolkit import enter
from small_islands_env import InvalidInput, Rules
from small_islands_env.toolkit import checks, extras, files
from small_islands_train.beliefs.training import LEAST_GAMES, MOST_GAMES, check_rivals
from small_islands_train.runs.recipe import TRAINING_SEEDS
from small_islands_train.runtime.process import tuned
from small_islands_train.runtime.progress import Pace, progress_bar
from small_islands_train.studies.job import Job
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
    **options: Any,
) -> Report:
    """Run one of `STUDIES` on games of an agent against itself.

    out: a folder that gets the tables and the figure, and the agents that a study trains.
    minutes: with a slow agent, fewer games are played to stay within these; 0 for no limit.
    options: `beliefs` for "leakage", and `steps` for "information".
    """
    name = checks.word(name, "study", STUDIES)
    extras.require("train", "A study", "matplotlib")
    run = importlib.import_module(f"small_islands_train.studies.{name}").run
    for key in options.keys() - set(run.__kwdefaults__ or ()):
        raise InvalidInput(f"{key}: is no option of the study {name!r}")
    check_rivals(rules := checks.instance(rules or Rules(), "rules", Rules))
    games = checks.whole(games, "games", LEAST_GAMES, MOST_GAMES // 2)
    seed = checks.whole(seed, "seed", 0, TRAINING_SEEDS - 1)
    minutes = checks.number(minutes, "minutes", 0, 10**6)
    folder = None if out is None else Path(out).expanduser()
    if folder:
        files.check_writable(folder / f"{name}.json")
    player = enter(agent, rules, seed)
    with tuned(), progress_bar(quiet) as bar:
        job = Job(agent, player, rules, games, seed, Pace(bar, minutes), folder)
        tables, figure = run(job, **options)
    report = Report(name, player.name, rules, seed, tables, figure, tuple(job.pace.cut_short))
    if folder:
        report.save(folder)
    return report
