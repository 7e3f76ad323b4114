"""From a recipe to a finished run folder."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch

from small_islands_agents.fingerprints import Identity
from small_islands_agents.loading import identify
from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks, files
from small_islands_train.runs import resuming
from small_islands_train.runs.checkpoint import Header, Tensors
from small_islands_train.runs.evaluation import Outcome
from small_islands_train.runs.folder import RunFolder
from small_islands_train.runs.recipe import Recipe
from small_islands_train.runs.recipe_files import Content, RecipeFile, plain_keys
from small_islands_train.runs.run import Callback, Run
from small_islands_train.runs.team import torch_threads

_ONLY_AT_THE_START = ("start_from", "observer")


def train(
    recipe: files.PathLike,
    out: files.PathLike | None = None,
    changes: Mapping[str, Any] | None = None,
    *,
    resume: bool = False,
    overwrite: bool = False,
    quiet: bool = False,
    callback: Callback | None = None,
) -> Outcome:
    """Run a recipe, given by name or path, and play the new agent against random and greedy.

    out: the run folder; by default a new one under runs/.
    changes: keys of the recipe to replace.
    resume: go on from the folder's last checkpoint.
    overwrite: replace the run in the folder.
    callback: gets a dict of each iteration's figures. If it returns True, the run saves and stops.
    """
    named, changes = RecipeFile.read(recipe), plain_keys(changes or {})
    return train_from(named, out, changes, {}, resume, overwrite, quiet, callback)


def train_from(
    named: RecipeFile,
    out: files.PathLike | None,
    changes: Content,
    defaults: Content,
    resume: bool,
    overwrite: bool,
    quiet: bool,
    callback: Callback | None = None,
) -> Outcome:
    if resume and overwrite:
        raise InvalidInput("resume and overwrite exclude each other")
    if callback is not None and not callable(callback):
        raise InvalidInput(f"callback: must be a function, not {checks.show(callback)}")
    name, is_new = Path(named.name).stem, out is None and not (resume or overwrite)
    folder = RunFolder.latest(name) if out is None else RunFolder(Path(out).expanduser())
    if not is_new:
        folder.check_usable(reuse=resume or overwrite)
    with ExitStack() as stack:
        if is_run := not is_new and folder.recipe.exists():
            stack.enter_context(folder.locked())
        header, restored = _checkpoint(folder) if resume else (Header(), {})
        recipe, origin = _chosen(named, changes, defaults, folder, header, resume and is_run)
        _check_device(recipe.device)
        if not restored and not is_new:
            folder.check_not_an_input(recipe)
        recipe = recipe.settled(fresh=not restored)
        agents = agents_of(recipe)
        header = header.model_copy(update={"origin": origin, "agents": _same(agents, header)})
        recipe.check_needs(fresh=not restored)
        if not is_run:
            existed = not is_new and folder.path.exists()
            folder = RunFolder.claim(name) if is_new else folder
            stack.enter_context(folder.locked())
            if not existed:
                stack.callback(folder.remove_if_unused)
            folder.check_usable(reuse=False)  # another process may have come first
        stack.enter_context(torch_threads(recipe.threads))
        met = [agent for each in agents.values() for agent in each]
        return Run(recipe, folder, header, restored, met, callback)._carry_out(quiet)


def agents_of(recipe: Recipe) -> dict[str, list[Identity]]:
    """Those that the learner meets, by key. Each is loaded, so that a mistake shows at once."""
    agents = {}
    for key, specs in recipe.inputs.items():
        if specs and key not in (*_ONLY_AT_THE_START, *recipe.ignored):
            with files.naming(key):
                agents[key] = [identify(spec, recipe.setups[0]) for spec in specs]
    return agents


def _checkpoint(folder: RunFolder) -> tuple[Header, Tensors]:
    folder.check_resumable()
    try:
        return Header.read(folder.checkpoint) if folder.checkpoint.exists() else (Header(), {})
    except InvalidInput as error:
        raise InvalidInput(f"{error}; {folder.advice_without_checkpoint}") from None


def _chosen(
    named: RecipeFile,
    changes: Content,
    defaults: Content,
    folder: RunFolder,
    header: Header,
    resumes: bool,
) -> tuple[Recipe, Content]:
    """The recipe, and its origin for the checkpoint."""
    if not resumes:
        return named.recipe(changes, defaults), resuming.origin_of(named)
    stored = RecipeFile.read(folder.recipe)
    resuming.check_code_is_named(stored, named, changes)
    if not folder.checkpoint.exists():  # nothing was learned, but `--set` still holds
        overridden = stored.content.get("overridden", ())
        kept = {key: value for key, value in stored.content.items() if key in overridden}
        return named.changed(kept | dict(changes), defaults), resuming.origin_of(named)
    return resuming.continued(stored, header.origin, named, changes)


def _same(agents: Mapping[str, list[Identity]], header: Header) -> dict[str, list[dict[str, str]]]:
    """Their names and fingerprints, if they are still the checkpoint's."""
    for key, each in agents.items():
        for agent, before in zip(each, header.agents.get(key, ()), strict=False):
            if agent.fingerprint != before.get("fingerprint"):
                raise InvalidInput(
                    f"{key}: {checks.show(agent.name)} has changed since the run began. Put it "
                    "back, or train on in another --out with --set start_from= this run"
                )
    return {
        key: [{"name": agent.name, "fingerprint": agent.fingerprint} for agent in each]
        for key, each in agents.items()
    }


def _check_device(device: str) -> None:
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise InvalidInput(f"device: {checks.show(device)} cannot be used here: {cause}") from None
