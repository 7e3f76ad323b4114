"""Running a sweep: each run in a worker, so that one which crashes takes no other with it."""

import csv
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from threading import Lock
from typing import Any

from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks, files
from small_islands_env._plumbing.progress import progress_bar
from small_islands_train.parallel.workers import Worker, WorkerLost, cluster, start_worker
from small_islands_train.process import usable_cores
from small_islands_train.runs.evaluation import WIN_RATE
from small_islands_train.runs.folder import RUNS, RunFolder
from small_islands_train.runs.training import train
from small_islands_train.sweeps import plan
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
    seeds = checks.whole(seeds, "seeds", 1, plan.MAX_SEEDS)
    workers = None if workers is None else checks.whole(workers, "workers", 0, 1_024)
    folder = Path(out or RUNS / f"{Path(recipe).stem}-sweep").expanduser()
    plan.check_folder(folder)
    settings = plan.plan(recipe, checks.mapping(vary or {}, "vary"), changes or {}, folder)
    checks.whole(settings[0].recipe.seed + seeds - 1, "the last seed", 0, 2**32 - 1)
    jobs = [_Job(recipe, s, s.recipe.seed + at) for at in range(seeds) for s in settings]
    with (
        cluster(workers or 0, address or "") as cpus,
        RunFolder(folder).locked(),
        progress_bar(quiet, "Sweep") as bar,
    ):
        plan.enter_settings(folder, settings)
        waiting = [job for job in jobs if not job.folder.results.exists()]
        task = bar.add_task("", total=len(jobs), completed=len(jobs) - len(waiting))
        if workers is None or (cpus and not workers):
            workers = max((cpus or usable_cores()) // max(map(_cores_of, settings)), 1)
        failures = {}
        with _Pool(min(workers, len(waiting)), cpus) as pool:
            for job, failure in pool.run(waiting):
                failures[job.folder] = failure
                bar.update(task, advance=1, description=f"{job.setting.name}, seed {job.seed}")
        found = Sweep(folder, tuple(job.read(failures.get(job.folder, "")) for job in jobs))
        found.write()
    return found


def _cores_of(setting: plan.Setting) -> int:
    workers = getattr(setting.recipe, "workers", 1)
    return setting.recipe.threads * (max(workers, 1) if isinstance(workers, int) else 10**6)


@dataclass(frozen=True)
class _Job:
    recipe: files.PathLike
    setting: plan.Setting
    seed: int

    @property
    def folder(self) -> RunFolder:
        return RunFolder(self.setting.folder / f"seed-{self.seed}")

    def train(self) -> str:
        """Why it failed, or nothing."""
        changes = {**self.setting.changes, "seed": self.seed}
        if self.folder.recipe.exists():  # `enter_settings` has compared the other keys
            changes = {key: changes[key] for key in changes.keys() & plan.NO_BEARING}
        try:
            with warnings.catch_warnings(action="ignore"):
                outcome = train(self.recipe, self.folder.path, changes, resume=True, quiet=True)
        except Exception as error:
            return str(error) if isinstance(error, InvalidInput) else repr(error)
        if outcome.stopped_by:
            raise KeyboardInterrupt
        return ""

    def read(self, failure: str) -> SweepRun:
        run = self.setting.name, self.seed, self.folder.path
        if failure:
            return SweepRun(*run, failure=failure)
        try:
            results = files.read_json(self.folder.results)
            rows = list(csv.DictReader(self.folder.curves.read_text("utf-8-sig").splitlines()))
            curve = {int(row["steps"]): _win_share(row) for row in rows}
            games, final = self.setting.recipe.evaluation_games, math.nan
            for match in results["matches"].values():  # the one against `rival` is the last
                final, games = (match["agents"][0][key] for key in ("win_share", "games"))
            if math.isnan(final) and curve:
                final = curve[max(curve)]
            scores = {int(row["steps"]): float(row.get("play/score") or "nan") for row in rows}
            curves = curve, scores, self.setting.recipe.evaluation_games
            return SweepRun(*run, final, games, results["seconds"], *curves)
        except (KeyError, OSError, TypeError, ValueError) as error:
            return SweepRun(*run, failure=f"its results cannot be read: {error}")


def _win_share(row: Mapping[str, str]) -> float:
    return next((float(v) for key, v in row.items() if key.startswith(WIN_RATE) and v), math.nan)


class _Pool:
    """A thread waits on each worker. With no workers, jobs run in this process."""

    def __init__(self, count: int, cluster_cpus: int) -> None:
        self._count, self._cpus = count, cluster_cpus
        self._threads = ThreadPoolExecutor(max(count, 1))
        self._idle: SimpleQueue[Worker | None] = SimpleQueue()
        self._started: list[Worker] = []
        self._lock, self._closed = Lock(), False
        for _ in range(count):
            self._idle.put(None)

    def __enter__(self) -> "_Pool":
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._started:
            worker.stop()
        self._threads.shutdown()

    def run(self, jobs: Sequence[_Job]) -> Iterator[tuple[_Job, str]]:
        if not self._count:
            return ((job, job.train()) for job in jobs)
        futures = {self._threads.submit(self._train, job): job for job in jobs}
        return ((futures[done], done.result()) for done in as_completed(futures))

    def _train(self, job: _Job, tries: int = 2) -> str:
        """A run whose worker dies is resumed once, in a new one."""
        worker = self._idle.get()
        try:
            with self._lock:
                if self._closed:
                    return "stopped"
                if worker is None:
                    self._started.append(worker := start_worker(self._count, self._cpus))
            worker.submit(job.train)
            return str(worker.result())
        except WorkerLost as error:
            worker, failure = None, str(error)
        except (InvalidInput, RuntimeError) as error:
            return str(error)
        finally:
            self._idle.put(worker)
        return self._train(job, tries - 1) if tries > 1 else failure
