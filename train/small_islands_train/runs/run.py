"""What goes on around a learning loop: the clock, curves, checkpoints, and being told to stop."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rich.progress import Progress
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from small_islands_agents.network import Network, read_tensors, save_agent, write_tensors
from small_islands_env.toolkit import checks, files
from small_islands_train.runs import evaluation
from small_islands_train.runs.folder import RunFolder
from small_islands_train.runs.recipe import Recipe

CHECKPOINT_FORMAT = 1

Tensors = Mapping[str, Tensor]


class Run:
    """A trainer loops while `running`, and calls `advance` after each iteration."""

    def __init__(self, recipe: Recipe, folder: RunFolder, bar: Progress) -> None:
        self.recipe, self.folder = recipe, folder
        self.iteration = self.steps = 0
        self.seconds = 0.0
        self.restored: Tensors = {}  # the trainer's tensors from the last checkpoint, if any
        self.stopped_by: int | None = None  # a signal
        if folder.checkpoint.exists():
            self._restore()
        folder.write_recipe(recipe)
        self._writer = SummaryWriter(str(folder.logs), purge_step=self.steps + 1)
        warning = "" if self.restored else "the first run compiles for a minute"
        self._bar, self._task = bar, bar.add_task(warning, total=1)
        bar.update(self._task, completed=self.progress)
        self._headline = ""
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

    def advance(
        self,
        steps: int,
        curves: Mapping[str, float],
        network: Network,
        state: Callable[[], Tensors],
    ) -> None:
        """Count an iteration. `state` gives all that the trainer needs to go on from here."""
        matches_before = int(self.progress * self.recipe.evaluations)
        self.iteration, self.steps = self.iteration + 1, self.steps + steps
        curves = {**curves, "speed/steps_per_second": steps / (time.monotonic() - self._clock)}
        self._count_time()
        if int(self.progress * self.recipe.evaluations) > matches_before and not self.stopped_by:
            curves |= evaluation.curves(self.recipe, network)
            self._headline = evaluation.headline(self.recipe, curves)
            self._count_time()
        for name, value in curves.items():
            if math.isfinite(value):
                self._writer.add_scalar(name, value, self.steps)
        self._bar.update(self._task, completed=self.progress, description=self._headline)
        if not self.running or self._clock - self._saved_at >= self.recipe.checkpoint_seconds:
            self.save(network, state())

    def save(self, network: Network, state: Tensors) -> None:
        """The agent comes first, so that a finished checkpoint always has its agent file."""
        skills, partner = self.recipe.learned_skills
        save_agent(self.folder.agent, network, self.recipe.setups, skills=skills, partner=partner)
        counters = {"iteration": self.iteration, "steps": self.steps, "seconds": self.seconds}
        header = {"format": CHECKPOINT_FORMAT, **counters}
        self._writer.flush()
        write_tensors(self.folder.checkpoint, "checkpoint", header, state)
        self._saved_at = time.monotonic()

    @contextmanager
    def handling_signals(self) -> Iterator[None]:
        """In here, Ctrl-C and SIGTERM let the iteration end and be saved. A second one does not."""
        on_main_thread = threading.current_thread() is threading.main_thread()
        signals = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
        previous = {number: signal.signal(number, self._stop) for number in signals}
        try:
            yield
        finally:
            self._writer.close()
            for number, handler in previous.items():
                signal.signal(number, handler)

    def _count_time(self) -> None:
        now = time.monotonic()
        self.seconds, self._clock = self.seconds + now - self._clock, now

    def _stop(self, number: int, _: Any) -> None:
        if self.stopped_by is not None:
            raise KeyboardInterrupt
        self.stopped_by = number

    def _restore(self) -> None:
        header, self.restored = read_tensors(self.folder.checkpoint, "checkpoint")
        with files.naming(self.folder.checkpoint):
            checks.version(header.get("format"), "format", CHECKPOINT_FORMAT)
            checks.keys(header, "header", header, ("iteration", "steps", "seconds"))
            self.iteration = checks.whole(header["iteration"], "iteration", 0, 2**62)
            self.steps = checks.whole(header["steps"], "steps", 0, 2**62)
            self.seconds = checks.number(header["seconds"], "seconds", 0, 1e12)
