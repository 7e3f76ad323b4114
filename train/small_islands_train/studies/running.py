"""From a study's name to its report."""

import importlib
import json
import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from small_islands_agents.arena.playing import AgentFailed, Contestant, Plan
from small_islands_agents.arena.store import Store, ranges_in
from small_islands_agents.fingerprints import playing
from small_islands_agents.loading import Spec
from small_islands_agents.reports.export import beside_finished
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks, extras, files
from small_islands_train.beliefs.training import LEAST_GAMES, MOST_GAMES, check_rivals, check_unread
from small_islands_train.runs.recipe import TRAINING_SEEDS
from small_islands_train.studies.job import Job, Pairing, working
from small_islands_train.studies.report import Report

# Each study's module, which has `run(job, **options)`, and its question.
STUDIES = {
    "information": ("information", "what it is worth to know a rival's card"),
    "leakage": ("leakage", "how much of its card an agent gives away, and by which moves"),
    "bluffing": ("bluffing", "whether an agent pays to mislead its rival, and what that gains"),
    "timing": ("timing", "when an agent lands, and what landing or waiting costs it"),
    "cards": ("balance", "what each card is played for and earns, and whether seats are equal"),
}
WITH_A_RIVAL = ("leakage", "bluffing", "timing")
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
    workers: int | str = 0,
    moves: bool = False,
    **options: Any,
) -> Report:
    """Study "information", "leakage", "bluffing", "timing" or "cards" in an agent's games.

    out: a folder that gets the tables and the figure, and the agents that a study trains.
    minutes: with a slow agent, fewer games are played to stay within these; 0 for no limit.
    rival: for "leakage", "bluffing" and "timing": it has the other seats, and is not measured.
    resume: go on from the games that an unfinished study saved in `out`.
    workers: processes that share the games, or "auto". They change no result.
    moves: `out` also gets the table of moves.
    options: `beliefs` for "leakage" and "bluffing"; `sampled` and `worlds` for "bluffing";
        `steps` for "information".
    """
    name = checks.word(name, "study", STUDIES)
    extras.require("train", "A study", "matplotlib")
    from small_islands_agents.reports import charts  # here, as it imports matplotlib

    module = importlib.import_module(f"small_islands_train.studies.{STUDIES[name][0]}")
    known = [*(module.run.__kwdefaults__ or ()), *["rival"] * (name in WITH_A_RIVAL)]
    for key in {*options, *["rival"] * (rival is not None)}.difference(known):
        raise InvalidInput(f"{key}: is no option of the study {name!r}")
    check_rivals(rules := checks.instance(rules or Rules(), "rules", Rules))
    games = checks.whole(games, "games", LEAST_GAMES, MOST_GAMES // 2)
    seed = checks.whole(seed, "seed", 0, TRAINING_SEEDS - 1)
    minutes = checks.number(minutes, "minutes", 0, 10**6)
    if checks.flag(resume, "resume") and out is None:
        raise InvalidInput("resume: needs the folder `out` of the unfinished study")

    specs = [agent] if rival is None else [agent, rival]
    contestants = [Contestant.of(spec, rules) for spec in specs]
    pairing = Pairing(Plan(rules, seed, contestants, backend="numba"))
    folder = None if out is None else Path(out).expanduser()
    if folder:
        files.check_writable(folder / f"{name}.json")
        written = [folder / condition for condition in getattr(module, "CONDITIONS", ())]
        check_unread([*written, *folder.glob(f"{name}[.-]*")], [*specs, options.get("beliefs")])
        pairing = _with_store(pairing, folder / name, options.get("steps"), resume)

    with playing(*specs), working(pairing, games, workers, quiet, minutes) as job:
        job.folder = folder
        for role, each in zip(("agent", "rival"), contestants, strict=False):
            job.identities[role] = each.identity
        try:
            found = module.run(job, **options)
            job.identities.get("beliefs", job.agent.identity).check()  # each chunk loaded it anew
        except (InvalidInput, KeyboardInterrupt) as error:
            _note_the_stop(name, job, error)
            raise
    who = " against ".join(each.identity.name for each in contestants)
    found.figure.suptitle(charts.plain(f"{who}: {rules.summary()}", 120), x=0.005, ha="left")
    report = replace(
        _report(name, job, "out of time" if job.cut_short else "finished"),
        tables={title: rows for title, rows in found.tables.items() if rows},
        figure=charts.png(found.figure),
        moves=found.moves,
        examples=found.examples,
    )
    if folder and (store := pairing.plan.store):
        report.save(folder, moves=moves)
        if not job.cut_short and not _holds_more(store, job):
            store.remove()
    return report


def _with_store(pairing: Pairing, stem: Path, steps: object, resume: bool) -> Pairing:
    """The command names the store's folder, just as it named a checkpoint of format 1."""
    given = [c.spec if isinstance(c.spec, str) else c.name for c in pairing.plan.contestants]
    command = {"agents": [*given, None][:2], "seed": pairing.plan.seed, "steps": str(steps)}
    rules = pairing.rules.to_dict()
    store = Store.of_command(stem, (command, rules), resume=resume)
    if resume and not store.folder.exists():
        warnings.warn("there are no saved games to resume; starting anew", stacklevel=3)
    plan = replace(pairing.plan, store=store)
    return Pairing(plan, plan.old_folder(agents=command["agents"], rules=rules))


def _report(name: str, job: Job, status: str) -> Report:
    """Without its findings."""
    plan = job.pairing.plan
    return Report(
        *(name, job.agent.name, plan.rules, plan.seed),
        rival=plan.contestants[1].name if "rival" in job.identities else None,
        identities={
            role: {"resolved": identity.name, "fingerprint": identity.fingerprint}
            for role, identity in job.identities.items()
        },
        status=status,
        cut_short=tuple(job.cut_short),
        notes=tuple(job.notes),
    )


def _holds_more(store: Store, job: Job) -> bool:
    """Whether a longer run may have saved games that this one did not need."""
    ends = [deals.stop for match in store.folder.glob("*/") for deals in ranges_in(match)]
    return max(ends, default=0) > job.most_deals or (store.folder / "checkpoint.json").exists()


def _note_the_stop(name: str, job: Job, stop: BaseException) -> None:
    """If games were saved, say whose they are and how to go on."""
    store = job.pairing.plan.store
    if job.folder and store and store.folder.exists():
        report = _report(name, job, "failed" if isinstance(stop, InvalidInput) else "interrupted")
        with suppress(InvalidInput):  # the stop itself is the news
            file = beside_finished(job.folder / f"{name}.json", stop)
            files.write_whole(file, json.dumps(report.to_dict(), indent=1) + "\n")
        if isinstance(stop, AgentFailed | KeyboardInterrupt):
            stop.add_note(f"the same command with --resume goes on from {job.folder}")
