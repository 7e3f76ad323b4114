"""What goes on around a learning loop: the clock, curves, checkpoints, and being told to stop."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich.progress import Progress

from small_islands_agents.network import read_tensors, save_agent, write_tensors
from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks, files
from small_islands_train.checkpoints import Checkpointed, Tensors
from small_islands_train.runs import evaluation
from small_islands_train.runs.curves import Curves
from small_islands_train.runs.folder import RunFolder
from small_islands_train.runs.recipe import Recipe

CHECKPOINT_FORMAT = 1
_ROWS = 10  # of curves.csv, in a run without evaluations


class Run:
    """A trainer calls `begin`, loops while `running`, and calls `advance` after each iteration."""

    def __init__(self, recipe: Recipe, folder: RunFolder, bar: Progress, overwrite: bool) -> None:
        self.recipe, self.folder = recipe, folder
        self._replacing = overwrite and (folder.agent.exists() or folder.checkpoint.exists())
        self.iteration = self.steps = 0
        self.seconds = 0.0
        self.restored: Tensors = {}  # the tensors of the last checkpoint, if any
        self.stopped_by: int | None = None  # a signal
        if folder.checkpoint.exists() and not overwrite:
            self._restore()
        self.restored_steps, self._curves = self.steps, Curves(folder, self.restored)
        self._bar, self._task, self._headline = bar, bar.add_task("", total=1), ""
        bar.update(self._task, completed=self.progress)
        self._clock = self._saved_at = time.monotonic()

    @property
    def progress(self) -> float:
        """From 0 to 1, for schedules."""
        steps, minutes = self.recipe.steps, self.recipe.minutes
        return min(self.steps / steps if steps else self.seconds / (60 * minutes), 1)

    @property
    def finished(self) -> bool:
        return self.progress >= 1 or 0 < self.recipe.minutes * 60 <= self.seconds

    @property
    def running(self) -> bool:
        return not self.finished and self.stopped_by is None

    def begin(
        self,
        learner: Checkpointed,
        evaluate: Callable[[], Sequence[evaluation.Share]] | None = None,
    ) -> None:
        """The learner is ready, and restored if the run is resumed. Nothing is written before."""
        self.learner = learner
        self._evaluate = evaluate or (lambda: [evaluation.play_share(self.recipe, learner.network)])
        if not self._replacing:
            self.folder.write_recipe(self.recipe)
        if self.restored:  # these may be damaged, or older than the checkpoint
            self._save_agent(self.folder)
            self._curves.write()

    def advance(self, steps: int, curves: Mapping[str, float]) -> None:
        """Count an iteration; evaluate and save if it is time."""
        rows = self.recipe.evaluations or _ROWS
        rows_before = int(self.progress * rows)
        self.iteration, self.steps = self.iteration + 1, self.steps + steps
        curves = {**curves, "speed/steps_per_second": steps / (time.monotonic() - self._clock)}
        self._count_time()
        self._curves.add(self.steps, curves)
        reached = range(rows_before + 1, int(self.progress * rows) + 1)
        if reached and self.recipe.evaluations:
            with self.saving_on_failure():
                measured = evaluation.curves(self.recipe, self._evaluate())
            self._curves.add(self.steps, measured)
            self._headline, curves = evaluation.headline(self.recipe, measured), curves | measured
            self._count_time()
        for row in reached:
            planned = self.recipe.steps * row // rows or self.steps
            clock = {"steps": planned, "actual_steps": self.steps, "seconds": self.seconds}
            self._curves.add_row(clock | curves)
        self._bar.update(self._task, completed=self.progress, description=self._headline)
        if not self.running or self._clock - self._saved_at >= self.recipe.checkpoint_seconds:
            self.save()

    def save(self) -> None:
        """A run that is overwritten stays whole until its replacement has a checkpoint."""
        state = self.learner.state()
        if not all(tensor.isfinite().all() for tensor in state.values()):
            raise InvalidInput(f"training diverged by step {self.steps:,}; lower learning_rate")
        counters = {"iteration": self.iteration, "steps": self.steps, "seconds": self.seconds}
        header, state = {"format": CHECKPOINT_FORMAT, **counters}, {**state, **self._curves.state()}
        if self._replacing:
            new = self.folder.replacement
            new.write_recipe(self.recipe)
            self._save_agent(new)
            write_tensors(new.checkpoint, "checkpoint", header, state)
            self.folder.adopt_replacement()
            self._replacing = False
        else:  # the checkpoint comes first, as the rest can be written again from it
            write_tensors(self.folder.checkpoint, "checkpoint", header, state)
            self._save_agent(self.folder)
        self._curves.write()
        self._saved_at = time.monotonic()

    @contextmanager
    def saving_on_failure(self) -> Iterator[None]:
        """For work that leaves the learner as it was if it fails, as when an opponent raises."""
        try:
            yield
        except (Exception, KeyboardInterrupt):
            if self.iteration and not self._replacing:
                self.save()
            raise

    @contextmanager
    def handling_signals(self) -> Iterator[None]:
        """In here, Ctrl-C and SIGTERM let the iteration end and be saved. A second one does not."""
        on_main_thread = threading.current_thread() is threading.main_thread()
        signals = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
        previous = {number: signal.signal(number, self._stop) for number in signals}
        try:
            yield
        finally:
            self._curves.close()
            for number, handler in previous.items():
                signal.signal(number, handler)

    def _save_agent(self, folder: RunFolder) -> None:
        skills, partner = self.recipe.learned_skills
        save_agent(
            folder.agent,
            self.learner.network,
            self.recipe.setups,
            skills=skills,
            partner=partner,
            any_components=self.recipe.any_components,
        )

    def _count_time(self) -> None:
        now = time.monotonic()
        self.seconds, self._clock = self.seconds + now - self._clock, now

    def _stop(self, number: int, _: Any) -> None:
        if self.stopped_by is not None:
            raise KeyboardInterrupt
        self.stopped_by = number
        self._bar.update(self._task, description="stopping after this iteration; Ctrl-C stops now")

    def _restore(self) -> None:
        try:
            header, self.restored = read_tensors(self.folder.checkpoint, "checkpoint")
        except InvalidInput as error:
            raise InvalidInput(f"{error}; {self.folder.ways_on}") from None
        with files.naming(self.folder.checkpoint):
            checks.version(header.get("format"), "format", CHECKPOINT_FORMAT)
            checks.keys(header, "header", header, ("iteration", "steps", "seconds"))
            self.iteration = checks.whole(header["iteration"], "iteration", 0, 2**62)
            self.steps = checks.whole(header["steps"], "steps", 0, 2**62)
            self.seconds = checks.number(header["seconds"], "seconds", 0, 1e12)
