"""Run folders: what they hold, and when one may be written to."""

import itertools
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import filelock
import tomli_w

from small_islands_agents.loading import files_of
from small_islands_agents.network import AGENT_FILE
from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks, files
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
    def curves(self) -> Path:
        return self.path / "curves.csv"

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    @property
    def replacement(self) -> "RunFolder":
        """Where a run that overwrites this one puts its first checkpoint."""
        return RunFolder(self.path / ".replacement")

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

    def check_resumable(self) -> None:
        """Without a checkpoint a run starts again, which must not cost a trained agent."""
        if self.agent.exists() and not self.checkpoint.exists():
            raise InvalidInput(f"{self.path}: has no {self.checkpoint.name}; {self.ways_on}")

    @property
    def ways_on(self) -> str:
        return (
            f"to train on from its agent, choose another --out and --set start_from={self.path}; "
            "to start again, use --overwrite"
        )

    def check_not_an_input(self, recipe: Recipe) -> None:
        own = {file.resolve() for file in (self.agent, self.checkpoint)}
        for key, specs in recipe.inputs.items():
            for spec in specs:
                # As an agent's name, a folder comes before a built-in agent.
                if Path(spec) == self.path or own & {file.resolve() for file in files_of(spec)}:
                    raise InvalidInput(
                        f"{key}: {checks.show(spec)} reads {self.path}, which this run would "
                        "write to; choose another --out"
                    )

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
            self.adopt_replacement()
            yield
        finally:
            lock.release()

    def adopt_replacement(self) -> None:
        """Swap it in if it is whole, or drop it. A process that was killed may have begun this."""
        new = self.replacement
        if new.checkpoint.exists():
            for stale in (self.results, self.curves, *self.logs.glob("events.out.tfevents.*")):
                stale.unlink(missing_ok=True)
            for file in (new.recipe, new.agent, new.checkpoint):
                if file.exists():
                    file.replace(self.path / file.name)
        shutil.rmtree(new.path, ignore_errors=True)

    def write_recipe(self, recipe: Recipe) -> None:
        self.logs.mkdir(parents=True, exist_ok=True)
        files.write_whole(self.recipe, tomli_w.dumps(recipe.resolved()))
