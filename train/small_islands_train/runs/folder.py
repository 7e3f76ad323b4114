"""Run folders: what they hold, and when one may be written to."""

import itertools
import re
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import filelock
import tomli_w

from small_islands_agents.loading import AGENT_FILE, files_of
from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks, files
from small_islands_train.runs.recipe import Recipe

RUNS = Path("runs")
_LOCK = ".lock"


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def latest(cls, recipe: str) -> "RunFolder":
        """The last of runs/quick, runs/quick-2, …, or the first if there is none."""
        return cls(_numbered(recipe, _last_number(recipe)))

    @classmethod
    def claim(cls, recipe: str) -> "RunFolder":
        """Make the next of them. Of runs that start at once, only one can make each."""
        RUNS.mkdir(exist_ok=True)
        for number in itertools.count(_last_number(recipe)):
            with suppress(FileExistsError):
                (path := _numbered(recipe, number)).mkdir()
                break
        return cls(path)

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

    def kept(self, steps: int) -> Path:
        return self.path / "kept" / f"steps-{steps:09}.safetensors"

    @property
    def all_kept(self) -> list[Path]:
        return sorted(self.path.glob("kept/steps-*.safetensors"))

    @property
    def replacement(self) -> "RunFolder":
        """Where a run that overwrites this one puts its first checkpoint."""
        return RunFolder(self.path / ".replacement")

    @property
    def advice_without_checkpoint(self) -> str:
        return (
            f"to train on from its agent, choose another --out and --set start_from={self.path}; "
            "to start again, use --overwrite"
        )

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
        """A run that was killed before its first checkpoint starts again; no other does."""
        if not self.recipe.exists() and not (self.path / _LOCK).exists():
            others = [str(recipe.parent) for recipe in self.path.parent.glob("*/recipe.toml")]
            hint = f"; {checks.suggest(str(self.path), sorted(others))}" if others else ""
            raise InvalidInput(f"{self.path}: holds no run to resume{hint}")
        if self.agent.exists() and not self.checkpoint.exists():
            missing = self.checkpoint.name
            raise InvalidInput(f"{self.path}: has no {missing}; {self.advice_without_checkpoint}")

    def check_not_an_input(self, recipe: Recipe) -> None:
        own = {file.resolve() for file in (self.agent, self.checkpoint, *self.all_kept)}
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
            for draft in (*self.path.glob(".*.part"), *self.path.glob("kept/.*.part")):
                draft.unlink()  # left by a process that was killed
            self.adopt_replacement()
            yield
        finally:
            lock.release()

    def remove_if_unused(self) -> None:
        with suppress(OSError):
            if {file.name for file in self.path.iterdir()} <= {_LOCK}:
                shutil.rmtree(self.path)

    def adopt_replacement(self) -> None:
        """Swap it in if it is whole, or drop it. A process that was killed may have begun this."""
        new = self.replacement
        if new.checkpoint.exists():
            with unless_unwritable("the next checkpoint replaces it"):
                self.curves.unlink(missing_ok=True)
            for stale in (self.results, *self.all_kept, *self.logs.glob("events.out.tfevents.*")):
                stale.unlink(missing_ok=True)
            for file in (new.recipe, new.agent, new.checkpoint):
                if file.exists():
                    file.replace(self.path / file.name)
        shutil.rmtree(new.path, ignore_errors=True)

    def write_recipe(self, recipe: Recipe) -> None:
        self.logs.mkdir(parents=True, exist_ok=True)
        files.write_whole(self.recipe, tomli_w.dumps(recipe.resolved()))


@contextmanager
def unless_unwritable(remedy: str) -> Iterator[None]:
    """For a file that can be written again later. On Windows, an open one cannot be replaced."""
    try:
        yield
    except (InvalidInput, OSError) as error:
        warnings.warn(f"{error}; {remedy}", stacklevel=3)


def _numbered(recipe: str, number: int) -> Path:
    return RUNS / (recipe if number == 1 else f"{recipe}-{number}")


def _last_number(recipe: str) -> int:
    found = (re.fullmatch(rf"{re.escape(recipe)}-([1-9]\d*)", run.name) for run in RUNS.glob("*"))
    return max((int(name[1]) for name in found if name), default=1)
