"""The runs of a sweep, and the file by which a sweep is known again."""

import hashlib
import itertools
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks, files
from small_islands_train.runs.recipe import Recipe
from small_islands_train.runs.recipe_files import load_recipe

SWEEP_FORMAT = 1
MAX_SETTINGS, MAX_SEEDS = 200, 1_000
_MANIFEST = "sweep.json"
NO_BEARING = {"backend", "device", "threads", "address", "checkpoint_seconds", "overridden"}


@dataclass(frozen=True)
class Setting:
    name: str  # as "clip=0.1, games=32"
    folder: Path
    changes: Mapping[str, Any]  # to the sweep's recipe
    recipe: Recipe


def plan(
    recipe: files.PathLike, vary: Mapping[str, Any], changes: Mapping[str, Any], out: Path
) -> list[Setting]:
    """Every combination of the varied keys' values. A wrong one is refused before any run."""
    choices = {key: _values(key, given, changes) for key, given in vary.items()}
    if (count := math.prod(map(len, choices.values()))) > MAX_SETTINGS:
        raise InvalidInput(f"vary: gives {count:,} settings; the limit is {MAX_SETTINGS}")
    settings = []
    for values in itertools.product(*choices.values()):
        varied = dict(zip(choices, values, strict=True))
        name = ", ".join(f"{key}={_text(value)}" for key, value in varied.items()) or "all"
        own = {"minutes": 0, **changes, **varied}  # a time limit would favour a quiet machine
        if not load_recipe(recipe, {**changes, **varied}).steps:
            raise InvalidInput("steps: a sweep compares runs at equal steps, so --set steps=N")
        settings.append(Setting(name, out / _file_name(name), own, load_recipe(recipe, own)))
    return settings


def check_folder(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise InvalidInput(f"{out}: is a file, not a folder for a sweep")
    if not (out / _MANIFEST).exists() and any(out.glob("[!.]*")):
        raise InvalidInput(f"{out}: holds other files than a sweep; choose an empty folder")


def enter_settings(out: Path, settings: Sequence[Setting]) -> None:
    """Add them to the folder's sweep. Runs that it has begun must still have the same recipe."""
    file, known = out / _MANIFEST, dict[str, Any]()
    if file.exists():
        stored = files.read_json(file)
        with files.naming(file):
            checks.version(checks.mapping(stored, "sweep").get("format"), "format", SWEEP_FORMAT)
            known |= checks.mapping(stored.get("settings"), "settings")
    for setting in settings:
        now = {k: _brief(v) for k, v in setting.recipe.resolved().items() if k not in NO_BEARING}
        before = checks.mapping(known.get(setting.folder.name, now), f"{file}: settings")
        for key in now if setting.folder.exists() else ():
            if before.get(key, now[key]) != now[key]:
                raise InvalidInput(
                    f"{setting.folder}: was trained with {key} = {checks.show(before[key])}, not "
                    f"{checks.show(now[key])}; choose another --out"
                )
        known[setting.folder.name] = now
    files.write_whole(file, json.dumps({"format": SWEEP_FORMAT, "settings": known}) + "\n")


def _values(key: str, given: Any, changes: Mapping[str, Any]) -> list[Any]:
    if key == "seed":
        raise InvalidInput("vary: seed is varied by `seeds`, which count up from the recipe's")
    if key in changes:
        raise InvalidInput(f"vary: {checks.show(key)} is also set to one value")
    listed = np.asarray(given).tolist() if isinstance(given, np.ndarray | range) else given
    values = list(checks.items(listed, f"vary: {key}", 1, MAX_SETTINGS))
    if len({_text(value) for value in values}) < len(values):
        raise InvalidInput(f"vary: {key}: a value appears twice")
    return values


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, default=str)


def _brief(value: Any) -> Any:
    """As JSON gives it back; a whole component set only by its hash."""
    text = json.dumps(value, default=str)
    return json.loads(text) if len(text) < 1_000 else _digest(text)


def _file_name(name: str) -> str:
    """Plain on every file system, and as an agent's name in a command."""
    readable = name.replace("=", "-").replace(", ", "+")
    plain = re.sub(r"[^a-z0-9_.+-]+", "_", readable.lower())[:80].rstrip(".")
    return plain if plain == readable else f"{plain}-{_digest(name)[:8]}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
