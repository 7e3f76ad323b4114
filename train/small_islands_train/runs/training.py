"""From a recipe to a finished run folder."""

import json
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from small_islands_agents import Result
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks, files
from small_islands_env._plumbing.progress import progress_bar
from small_islands_train.process import tuned
from small_islands_train.runs import evaluation
from small_islands_train.runs.folder import RunFolder
from small_islands_train.runs.recipe import Recipe
from small_islands_train.runs.recipe_files import algorithm, load_recipe, migrations
from small_islands_train.runs.run import Run

RESULTS_FORMAT = 1


@dataclass(frozen=True)
class Outcome:
    folder: Path  # `agents.load` takes it
    rules: Rules  # of the matches
    steps: int
    seconds: float  # of training, over all parts of a resumed run
    matches: Mapping[str, Result]  # on fresh deals, by rival; the learner's standing is the first
    stopped_by: int | None  # the signal, if the run was saved before its end
    out_of_time: bool  # it met the recipe's `minutes` before its `steps`
    agent: str = ""  # for `agents.load` and commands: the folder, and the class of an own network


def train(
    recipe: files.PathLike,
    out: files.PathLike | None = None,
    changes: Mapping[str, Any] | None = None,
    *,
    resume: bool = False,
    overwrite: bool = False,
    quiet: bool = False,
) -> Outcome:
    """Run a recipe, given by name or path, and play the new agent against random and greedy.

    out: the run folder; by default a new one under runs/.
    changes: keys of the recipe to replace.
    resume: go on from the folder's last checkpoint, with the folder's own recipe.
    overwrite: replace the run in the folder.
    """
    return train_with_defaults(recipe, out, changes, {}, resume, overwrite, quiet)


def train_with_defaults(
    recipe: files.PathLike,
    out: files.PathLike | None,
    changes: Mapping[str, Any] | None,
    defaults: Mapping[str, Any],
    resume: bool,
    overwrite: bool,
    quiet: bool,
) -> Outcome:
    if resume and overwrite:
        raise InvalidInput("resume and overwrite exclude each other")
    if out is None:
        folder = RunFolder.named_after(Path(recipe).stem, existing=resume or overwrite)
    else:
        folder = RunFolder(Path(out).expanduser())
    folder.check_usable(reuse=resume or overwrite)
    with ExitStack() as stack:
        if is_run := folder.recipe.exists():
            stack.enter_context(folder.locked())
        if resume and is_run:
            folder.check_resumable()
            chosen = _continued(folder, changes)
            _compare(chosen, recipe, folder)
        else:
            chosen = load_recipe(recipe, changes, defaults)
        _check_device(chosen.device)
        fresh = not (resume and folder.checkpoint.exists())
        if fresh:
            folder.check_not_an_input(chosen)
        chosen = chosen.settled(fresh=fresh)
        chosen.check_needs(fresh=fresh)
        if not is_run:
            stack.enter_context(folder.locked())
            folder.check_usable(reuse=False)  # another process may have come first

        stack.enter_context(tuned(chosen.threads))
        bar = stack.enter_context(progress_bar(quiet, "Training"))
        run = Run(chosen, folder, bar, overwrite)
        with run.handling_signals():
            algorithm(chosen.algorithm).learn(chosen, run)
        bar.stop()
        matches = _final_matches(chosen, run) if run.finished else {}
    out_of_time = run.finished and run.progress < 1
    stopped_by = None if run.finished else run.stopped_by
    network = getattr(chosen, "network", "")
    agent = str(folder.path) + f",network={network}" * bool(network)
    ended = matches, stopped_by, out_of_time, agent
    return Outcome(folder.path, chosen.setups[0], run.steps, run.seconds, *ended)


def _continued(folder: RunFolder, changes: Mapping[str, Any] | None) -> Recipe:
    migrated = migrations(folder.recipe)
    before = load_recipe(folder.recipe, migrated).resolved()
    after = load_recipe(folder.recipe, migrated | dict(changes or {}))
    for key, value in after.resolved().items():
        if value != before.get(key) and key not in (*Recipe.CHANGEABLE, "overridden"):
            raise InvalidInput(
                f"{folder.path}: {key} cannot change when a run is resumed; "
                f"these can: {', '.join(Recipe.CHANGEABLE)}"
            )
    return after


def _compare(own: Recipe, named: files.PathLike, folder: RunFolder) -> None:
    """Warn if the recipe that the user named is not the one that the run goes on with."""
    try:
        theirs = load_recipe(named).resolved()
    except InvalidInput as error:
        differences = [str(error)]
    else:
        differences = [
            f"{key} is {checks.show(value)}, not {checks.show(theirs[key])}"
            for key, value in own.resolved().items()
            if theirs.get(key, value) != value
            and key not in (*own.CHANGEABLE, *own.overridden, "overridden")
        ]
    if differences:
        warnings.warn(
            f"{folder.path} goes on with its own recipe, which differs from {named}: "
            f"{'; '.join(differences[:4])}. To train {named}, leave out --resume and choose "
            "another --out",
            stacklevel=4,
        )


def _check_device(device: str) -> None:
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise InvalidInput(f"device: {checks.show(device)} cannot be used here: {cause}") from None


def _final_matches(recipe: Recipe, run: Run) -> dict[str, Result]:
    matches = evaluation.final_matches(recipe, run.learner.network)
    if not matches and run.folder.results.exists() and run.steps == run.restored_steps:
        return matches  # the results that are there still hold
    summary: dict[str, Any] = {"format": RESULTS_FORMAT, "steps": run.steps}
    summary["seconds"] = round(run.seconds, 1)
    summary["matches"] = {rival: result.to_dict() for rival, result in matches.items()}
    files.write_whole(run.folder.results, json.dumps(summary, indent=1) + "\n")
    return matches
