"""Running a sweep: each run in a worker, so that one which crashes takes no other with it."""

import csv
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from small_islands_agents.fingerprints import Identity
from small_islands_agents.workers import AUTO, WorkerLost, Workers
from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks, files
from small_islands_env._plumbing.progress import progress_bar
from small_islands_train.runs.evaluation import NASH_CONV, WIN_RATE
from small_islands_train.runs.folder import RUNS, RunFolder
from small_islands_train.runs.recipe import Recipe
from small_islands_train.runs.recipe_files import RecipeFile, plain_keys
from small_islands_train.runs.training import train_from
from small_islands_train.sweeps.plan import MAX_SEEDS, Manifest, Setting, settings_of
from small_islands_train.sweeps.results import Sweep, SweepRun


def sweep(
    recipe: files.PathLike,
    vary: Mapping[str, Sequence[Any]] | None = None,
    seeds: int = 3,
    out: files.PathLike | None = None,
    changes: Mapping[str, Any] | None = None,
    *,
    workers: int | None = None,
    address: str | None = None,
    quiet: bool = False,
) -> Sweep:
    """Train every combination of the values in `vary` with several seeds, and compare them.

    out: the sweep's folder; by default runs/RECIPE-sweep. A sweep that is there is resumed.
    changes: keys of the recipe to replace in all runs.
    workers: runs at a time; by default one for each core. With 0 they run in this process.
    address: of a Ray cluster whose machines share `out`.
    """
    seeds, vary = checks.whole(seeds, "seeds", 1, MAX_SEEDS), checks.mapping(vary or {}, "vary")
    pool = Workers(AUTO if workers is None else workers, address)
    folder = Path(out or RUNS / f"{Path(recipe).stem}-sweep").expanduser()
    source = (begun := Manifest.of(folder)).as_it_began(RecipeFile.read(recipe))
    settings = settings_of(source, vary, plain_keys(changes or {}), folder, begun.champion)
    checks.whole(settings[0].recipe.seed + seeds - 1, "the last seed", 0, 2**32 - 1)
    jobs = [_Job(s, s.recipe.seed + at) for at in range(seeds) for s in settings]
    waiting = [job for job in jobs if not job.folder.results.exists()]
    unfinished = {job.setting.name: job.setting for job in waiting}
    inputs = {name: setting.inputs() for name, setting in unfinished.items()}
    waiting = [replace(job, inputs=inputs[job.setting.name]) for job in waiting]

    with pool, RunFolder(folder).locked(), progress_bar(quiet, "Sweep") as bar:
        Manifest.of(folder).enter(folder, settings, [i for each in inputs.values() for i in each])
        if workers is None:
            pool.count = max(pool.count // max(_cores_of(s.recipe) for s in settings), 1)
        task, failures = bar.add_task("", total=len(jobs), completed=len(jobs) - len(waiting)), {}
        for number, result in pool.as_completed(_Job.train, waiting):
            job = waiting[number]
            try:
                failures[job.folder] = result()
            except WorkerLost as error:
                failures[job.folder] = str(error)
            bar.update(task, advance=1, description=f"{job.setting.name}, seed {job.seed}")
        found = Sweep(folder, tuple(job.read(failures.get(job.folder, "")) for job in jobs))
        found.write()
    return found


def _cores_of(recipe: Recipe) -> int:
    return recipe.threads * (10**6 if recipe.workers == AUTO else max(int(recipe.workers), 1))


@dataclass(frozen=True)
class _Job:
    setting: Setting
    seed: int
    inputs: Sequence[Identity] = ()  # as they were when the sweep began

    @property
    def folder(self) -> RunFolder:
        return RunFolder(self.setting.folder / f"seed-{self.seed}")

    def train(self) -> str:
        """Why it failed, or nothing."""
        source, changes = self.setting.source, {**self.setting.changes, "seed": self.seed}
        try:
            for each in self.inputs:
                each.check()
            resume = self.folder.recipe.exists()
            outcome = train_from(source, self.folder.path, changes, {}, resume, False, quiet=True)
        except Exception as error:
            return str(error) if isinstance(error, InvalidInput) else repr(error)
        if outcome.stopped_by:
            raise KeyboardInterrupt
        return ""

    def read(self, failure: str) -> SweepRun:
        run = SweepRun(self.setting.name, self.seed, self.folder.path, failure=failure)
        if failure:
            return run
        try:
            results = files.read_json(self.folder.results)
            rows = list(csv.DictReader(self.folder.curves.read_text("utf-8-sig").splitlines()))
            win_shares, games = _curve(rows, WIN_RATE), self.setting.recipe.evaluation_games
            final: Any = {"win_share": [math.nan, *win_shares.values()][-1], "games": games}
            for match in results["matches"].values():  # the one against `rival` is the last
                final = match["agents"][0]
            (rival,) = results.get("inputs", {}).get("rival", [{}])
            return replace(
                run,
                win_share=final["win_share"],
                games=final["games"],
                rival=rival.get("name", ""),
                rival_fingerprint=rival.get("fingerprint", ""),
                seconds=results["seconds"],
                win_shares=win_shares,
                scores=_curve(rows, "play/score"),
                evaluation_games=games,
                nash_conv=[math.nan, *_curve(rows, NASH_CONV).values()][-1],
            )
        except (KeyError, OSError, TypeError, ValueError) as error:
            return replace(run, failure=f"its results cannot be read: {error}")


def _curve(rows: Sequence[Mapping[str, str]], column: str) -> dict[int, float]:
    """By steps. `column` is the beginning of its name."""
    cells = ((row["steps"], key, cell) for row in rows for key, cell in row.items())
    return {
        int(steps): float(cell) for steps, key, cell in cells if cell and key.startswith(column)
    }
