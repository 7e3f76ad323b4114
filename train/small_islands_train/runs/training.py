"""From a recipe to a finished run folder."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from small_islands_agents import Result
from small_islands_agents.network import load_network
from small_islands_env import InvalidInput, Rules
from small_islands_env.toolkit import files
from small_islands_train.runs import evaluation
from small_islands_train.runs.folder import RunFolder
from small_islands_train.runs.recipe import Recipe
from small_islands_train.runs.recipe_files import algorithm, load_recipe
from small_islands_train.runs.run import Run
from small_islands_train.runtime.process import tuned
from small_islands_train.runtime.progress import progress_bar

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
    if resume and overwrite:
        raise InvalidInput("resume and overwrite exclude each other")
    if out is None:
        folder = RunFolder.named_after(Path(recipe).stem, existing=resume or overwrite)
    else:
        folder = RunFolder(Path(out).expanduser())
    folder.check_usable(reuse=resume or overwrite)
    resuming = resume and folder.recipe.exists()
    chosen = _continued(folder, changes) if resuming else load_recipe(recipe, changes)
    _check_device(chosen.device)
    chosen.check_needs(fresh=not (resuming and folder.checkpoint.exists()))

    with folder.locked(), tuned(chosen.threads), progress_bar(quiet, "Training") as bar:
        if overwrite:
            folder.clear()
        run = Run(chosen, folder, bar)
        with run.handling_signals():
            algorithm(chosen.algorithm).learn(chosen, run)
        bar.stop()
        matches = _final_matches(chosen, run) if run.finished else {}
    out_of_time = run.finished and run.progress < 1
    stopped_by = None if run.finished else run.stopped_by
    return Outcome(
        folder.path, chosen.setups[0], run.steps, run.seconds, matches, stopped_by, out_of_time
    )


def _continued(folder: RunFolder, changes: Mapping[str, Any] | None) -> Recipe:
    before, after = load_recipe(folder.recipe).resolved(), load_recipe(folder.recipe, changes)
    for key, value in after.resolved().items():
        if value != before.get(key) and key not in Recipe.CHANGEABLE:
            raise InvalidInput(
                f"{folder.path}: {key} cannot change when a run is resumed; "
                f"these can: {', '.join(Recipe.CHANGEABLE)}"
            )
    return after


def _check_device(device: str) -> None:
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise InvalidInput(f"device: {device!r} cannot be used here: {cause}") from None


def _final_matches(recipe: Recipe, run: Run) -> dict[str, Result]:
    matches = evaluation.final_matches(recipe, load_network(run.folder.agent))
    summary: dict[str, Any] = {"format": RESULTS_FORMAT, "steps": run.steps}
    summary["seconds"] = round(run.seconds, 1)
    summary["matches"] = {rival: result.to_dict() for rival, result in matches.items()}
    files.write_whole(run.folder.results, json.dumps(summary, indent=1) + "\n")
    return matches
