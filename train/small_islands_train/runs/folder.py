"""Run folders: what they hold, and when one may be written to."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import filelock
import tomli_w

from small_islands_agents.network import AGENT_FILE
from small_islands_env import InvalidInput
from small_islands_env.toolkit import files
from small_islands_train.runs.recipe import Recipe

RUNS = Path("runs")
_LOCK = ".lock"


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def named_after(cls, recipe: str, *, existing: bool) -> "RunFolder":
        """The first free one of runs/quick, runs/quick-2, …; or the last that exists."""
        paths = (RUNS / (recipe if n == 1 else f"{recipe}-{n}") for n in itertools.count(1))
        taken = list(itertools.takewhile(Path.exists, paths))
        if existing and taken:
            return cls(taken[-1])
        return cls(RUNS / (f"{recipe}-{len(taken) + 1}" if taken else recipe))

    @property
    def recipe(self) -> Path:
        return self.path / "recipe.toml"

    @property
    def agent(self) -> Path:
        return self.path / AGENT_FILE

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.safetensors"

    @property
    def results(self) -> Path:
        return self.path / "results.json"

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    def check_usable(self, *, reuse: bool) -> None:
        """A run is touched only if asked, and a folder of other files never."""
        if self.path.exists() and not self.path.is_dir():
            raise InvalidInput(f"{self.path}: is a file, not a folder for a run")
        parts = self.logs, self.checkpoint, self.agent
        is_run = self.recipe.exists() and any(part.exists() for part in parts)
        if is_run and not reuse:
            raise InvalidInput(
                f"{self.path}: already holds a run; choose another --out, or add --resume to go on "
                "with it, or --overwrite to replace it"
            )
        visible = (file for file in self.path.glob("[!.]*") if file != self.logs)
        if not is_run and (any(visible) or any(self.logs.glob("*"))):
            raise InvalidInput(f"{self.path}: holds other files than a run; choose an empty folder")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock however the process ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.path / _LOCK, timeout=0)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise InvalidInput(f"{self.path}: another process is training there") from None
        try:
            for draft in self.path.glob(".*.part"):  # left by a process that was killed
                draft.unlink()
            yield
        finally:
            lock.release()

    def clear(self) -> None:
        for file in (self.checkpoint, self.agent, self.results):
            file.unlink(missing_ok=True)
        for events in self.logs.glob("events.out.tfevents.*"):
            events.unlink()

    def write_recipe(self, recipe: Recipe) -> None:
        self.logs.mkdir(exist_ok=True)
        files.write_whole(self.recipe, tomli_w.dumps(recipe.resolved()))
