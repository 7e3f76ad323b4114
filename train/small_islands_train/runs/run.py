"""What goes on around a learning loop: the clock, curves, checkpoints, and being told to stop."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numba.core import event
from torch import nn

from small_islands_agents.fingerprints import Identity
from small_islands_agents.network import Network, Shape, save_agent
from small_islands_agents.network.model import seeded
from small_islands_agents.workers import AUTO, Workers, usable_workers
from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks, files
from small_islands_env._plumbing.progress import progress_bar
from small_islands_train.runs import checkpoint, evaluation
from small_islands_train.runs.checkpoint import Header, Part, Tensors
from small_islands_train.runs.curves import PREFIX, Curves
from small_islands_train.runs.evaluation import Outcome
from small_islands_train.runs.folder import RunFolder, unless_unwritable
from small_islands_train.runs.recipe import SHAPE_KEYS, TRAINING_SEEDS, Recipe, algorithm
from small_islands_train.runs.team import Group, Learner, Team

Callback = Callable[[dict[str, float]], object]

_ROWS = 10  # of curves.csv, in a run without evaluations
_COMPILING = "numba:compiler_lock"  # the event also covers loading from the cache


class Run:
    """What an algorithm's `learn(recipe, run)` is given.

    It calls `begin` once, loops while `running`, and calls `advance` after each iteration.
    `steps` and `iteration` count what was done so far, before a resume too.
    """

    def __init__(
        self,
        recipe: Recipe,
        folder: RunFolder,
        header: Header,
        restored: Tensors,
        agents: list[Identity],
        callback: Callback | None,
    ) -> None:
        self.iteration: int = header.iteration
        self.steps: int = header.steps
        self._seconds, self._header, self._restored = header.seconds, header, restored
        self._recipe, self._folder, self._agents, self._callback = recipe, folder, agents, callback
        self._replacing = not restored and (folder.agent.exists() or folder.checkpoint.exists())
        self._curves, self._clock = Curves(folder, restored), _Clock()
        self._stopped_by: int | str | None = None
        self._pool, self._has_begun = Workers(), False
        self._saved_at, self._saved_iteration = time.monotonic(), header.iteration
        self._last_whole: tuple[Tensors, Tensors] | None = None  # a team's state, and its weights

    @property
    def progress(self) -> float:
        """From 0 to 1, for schedules."""
        steps, minutes = self._recipe.steps, self._recipe.minutes
        return min(self.steps / steps if steps else self._seconds / (60 * minutes), 1)

    @property
    def running(self) -> bool:
        """Whether to do another iteration."""
        return not self._is_finished and self._stopped_by is None

    @property
    def seed(self) -> int:
        """For deals and sampling. No match uses it, and it differs with each iteration."""
        return TRAINING_SEEDS + (self.iteration << 32) + self._recipe.seed

    def new_network(self) -> Network:
        """The kit's network in the recipe's shape, with weights that follow from its seed."""
        with seeded(self._recipe.seed):
            return Network(self._recipe.shape).to(self._recipe.device)

    def begin(self, network: nn.Module, **parts: Part) -> None:
        """Name the network to evaluate and save. If the run is resumed, all is restored here.

        parts: what else a checkpoint must hold: modules, optimizers, dicts of tensors, or lists of
            earlier versions of the network.
        """
        recipe, shape = self._recipe, getattr(network, "shape", None)
        if recipe.address or recipe.workers not in (0, 1, AUTO):
            raise InvalidInput("workers: would be ignored: this algorithm runs in one process")
        for key in SHAPE_KEYS:
            if getattr(recipe, key) not in (getattr(Shape, key), getattr(shape, key, None)):
                raise InvalidInput(f"{key}: would be ignored: the network has a shape of its own")
        parts = {"network": checks.instance(network, "network", nn.Module), **parts}
        if self._restored:
            checkpoint.restore(parts, self._restored)
        self._begin(lambda: network, partial(checkpoint.tensors_of, parts))

    def team(self, learner: Callable[[Any, Group, Tensors], Learner]) -> Team:
        """In place of `begin`: each of the recipe's workers makes a learner from the last state."""
        recipe = self._recipe
        count = 0 if recipe.workers == AUTO else int(recipe.workers)
        if recipe.workers == AUTO and not recipe.address:
            cores = usable_workers() // recipe.threads if recipe.device == "cpu" else 1
            count = max(min(cores, recipe.useful_workers), 1)
        self._pool = team = self._cleanup.enter_context(Team(count, recipe.address or None))
        self._cleanup.callback(team.disband)
        if team.count != count:  # one for each CPU of the cluster
            team.count = max(min(team.count, recipe.useful_workers), 1)
        self._recipe = recipe.changed(workers=team.count)
        state = {name: t for name, t in self._restored.items() if not name.startswith(PREFIX)}
        team.form(partial(learner, self._recipe), state)
        self._begin(lambda: team.learner.network, lambda: team.state)
        return team

    def advance(self, steps: int, figures: Mapping[str, float] | None = None) -> None:
        """Count an iteration of `steps` moves, log its figures, and evaluate and save when due."""
        if not self._has_begun:
            raise InvalidInput("algorithm: must call run.begin(network) before run.advance")
        if not all(weight.isfinite().all() for weight in self._network().parameters()):
            raise InvalidInput(f"training diverged by step {self.steps:,}; lower learning_rate")
        for agent in self._agents:
            agent.check()
        recipe, seconds = self._recipe, self._clock.lap()
        figures = {str(name): float(value) for name, value in (figures or {}).items()}
        figures["speed/steps_per_second"] = steps / max(seconds, 1e-9)
        rows, every = recipe.evaluations or _ROWS, recipe.keep_every or 2**63
        rows_before, kept_before = int(self.progress * rows), self.steps // every
        self.iteration, self.steps = self.iteration + 1, self.steps + int(steps)
        self._seconds += seconds
        if isinstance(self._pool, Team):
            self._last_whole = self._pool.state, deepcopy(self._network().state_dict())
        keep = self.steps // every > kept_before
        try:
            self._report(figures, range(rows_before + 1, int(self.progress * rows) + 1), rows)
        except BaseException:
            self._rescue(keep=keep)
            raise
        is_due = time.monotonic() - self._saved_at >= recipe.checkpoint_seconds
        if keep or is_due or not self.running:
            self._save(keep=keep)

    @property
    def _is_finished(self) -> bool:
        return self.progress >= 1 or 0 < self._recipe.minutes * 60 <= self._seconds

    def _begin(self, network: Callable[[], nn.Module], state: Callable[[], Tensors]) -> None:
        """Nothing is written before this."""
        self._network, self._state, self._has_begun = network, state, True
        if not self._replacing:
            self._folder.write_recipe(self._recipe)
        if self._restored:  # these may be damaged, or older than the checkpoint
            self._save_agent(self._folder.agent)
            self._curves.write()
        self._restored = {}
        self._clock.lap()

    def _report(self, figures: dict[str, float], reached: range, rows: int) -> None:
        recipe = self._recipe
        self._curves.add_point(self.steps, figures)
        if reached and recipe.evaluations:
            self._show(description="evaluating")
            measured = evaluation.match_figures(recipe, self._network(), self._pool)
            self._seconds += self._clock.lap()
            measured |= evaluation.exact_figures(recipe, self._network())
            self._clock.lap()  # that may take minutes, which are no part of the training
            self._curves.add_point(self.steps, measured)
            figures = figures | measured
            self._show(description=evaluation.headline(recipe, figures))
        clock = {"steps": self.steps, "seconds": self._seconds}
        for row in reached:
            planned = recipe.steps * row // rows or self.steps
            self._curves.add_row(figures | clock | {"steps": planned, "actual_steps": self.steps})
        self._show(completed=self.progress)
        answer = self._callback and self._callback(figures | clock | {"iteration": self.iteration})
        if isinstance(answer, bool | np.bool_) and answer:
            self._stopped_by = self._stopped_by or "callback"

    def _save(self, *, keep: bool = False) -> None:
        """A run that is overwritten stays whole until its replacement has a checkpoint."""
        folder, state = self._folder, self._last_whole[0] if self._last_whole else self._state()
        counters = {"iteration": self.iteration, "steps": self.steps, "seconds": self._seconds}
        header, state = self._header.model_copy(update=counters), {**state, **self._curves.state()}
        if self._replacing:
            folder.replacement.write_recipe(self._recipe)
            self._save_agent(folder.replacement.agent)
            header.write(folder.replacement.checkpoint, state)
            folder.adopt_replacement()
        if keep:
            self._save_agent(folder.kept(self.steps))
        if not self._replacing:  # the checkpoint comes first, as the rest can be written from it
            header.write(folder.checkpoint, state)
            can_wait = self.running and folder.agent.exists()
            with unless_unwritable("the run goes on") if can_wait else nullcontext():
                self._save_agent(folder.agent)
        self._curves.write()
        self._replacing = False
        self._saved_at, self._saved_iteration = time.monotonic(), self.iteration

    def _rescue(self, *, keep: bool = False) -> None:
        """Save the last whole iteration, without hiding the error that ends the run."""
        if self.iteration != self._saved_iteration and not self._replacing:
            with suppress(InvalidInput, OSError):
                if self._last_whole:
                    self._network().load_state_dict(self._last_whole[1])
                self._save(keep=keep)

    def _save_agent(self, file: Path) -> None:
        recipe, (skills, partner) = self._recipe, self._recipe.learned_skills
        save = partial(save_agent, file, self._network(), recipe.setups)
        save(skills=skills, partner=partner, any_components=recipe.any_components)

    def _carry_out(self, quiet: bool) -> Outcome:
        """Run the algorithm, and then the final matches while its workers are still there."""
        recipe, folder, steps_before = self._recipe, self._folder, self.steps
        with ExitStack() as self._cleanup, progress_bar(quiet, "Training") as bar:
            self._show = partial(bar.update, bar.add_task("", total=1))
            self._show(completed=self.progress)
            self._learn()
            stopped_by = None if self._is_finished else self._stopped_by
            matches = {}
            if not stopped_by:
                self._show(description="the final matches")
                matches = evaluation.final_matches(recipe, self._network(), self._pool)
                self._show(description="")
        outcome = Outcome(
            folder=folder.path,
            rules=recipe.setups[0],
            steps=self.steps,
            seconds=self._seconds,
            matches=matches,
            stopped_by=stopped_by,
            out_of_time=self._is_finished and self.progress < 1,
            agent=evaluation.spec_of(recipe, self._network(), folder.path),
            curves=tuple(self._curves.rows),
        )
        is_news = matches or self.steps > steps_before or not folder.results.exists()
        if is_news and not stopped_by:
            files.write_whole(folder.results, outcome.to_json(self._header.agents))
        return outcome

    def _learn(self) -> None:
        learn, _ = algorithm(self._recipe.algorithm)
        try:
            with event.install_listener(_COMPILING, self._clock), self._stopping_gently():
                learn(self._recipe, self)
        except BaseException:
            if self._last_whole:
                self._rescue()
            raise
        if not self._has_begun:
            raise InvalidInput("algorithm: ended without calling run.begin(network)")
        if self.iteration != self._saved_iteration:  # it has ended of its own accord
            self._save()

    @contextmanager
    def _stopping_gently(self) -> Iterator[None]:
        """In here, Ctrl-C and SIGTERM let the iteration end and be saved. A second one does not."""

        def stop(number: int, _: object) -> None:
            if self._stopped_by is not None:
                raise KeyboardInterrupt
            self._stopped_by = number
            self._show(description="stopping after this iteration; Ctrl-C stops now")

        with ExitStack() as undo:
            if threading.current_thread() is threading.main_thread():
                for number in (signal.SIGINT, signal.SIGTERM):
                    undo.callback(signal.signal, number, signal.signal(number, stop))
            yield


class _Clock(event.Listener):
    """Stands still while this thread compiles, or waits for another to."""

    def __init__(self) -> None:
        self._thread, self._depth, self._since = threading.get_ident(), 0, time.perf_counter()

    def lap(self) -> float:
        """The seconds since the last lap."""
        before, self._since = self._since, time.perf_counter()
        return self._since - before

    def on_start(self, _: object) -> None:
        if threading.get_ident() == self._thread:
            self._since -= 0 if self._depth else time.perf_counter()
            self._depth += 1

    def on_end(self, _: object) -> None:
        if threading.get_ident() == self._thread:
            self._depth -= 1
            self._since += 0 if self._depth else time.perf_counter()
