"""The runs of a sweep, and the file by which a sweep is known again."""

import hashlib
import itertools
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field

from small_islands_agents import factories, fingerprints
from small_islands_agents.fingerprints import Identity
from small_islands_agents.loading import CHAMPIONS, files_of
from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks, files
from small_islands_env._plumbing.validation import Table, validate
from small_islands_train.runs import resuming
from small_islands_train.runs.recipe import Recipe
from small_islands_train.runs.recipe_files import Content, RecipeFile, plain, plain_keys
from small_islands_train.runs.training import agents_of

SWEEP_FORMAT = 2
MAX_SETTINGS, MAX_SEEDS = 200, 1_000
_NO_BEARING = {"backend", "device", "threads", "address", "checkpoint_seconds", "overridden"}
_MANIFEST = "sweep.json"
_FILE_KEYS = (*resuming.CODE_KEYS, "start_from", "observer")


@dataclass(frozen=True)
class Setting:
    name: str  # as "clip=0.1, games=32"
    folder: Path
    source: RecipeFile
    changes: Content
    recipe: Recipe

    def inputs(self) -> list[Identity]:
        """The agents, code and weights that its runs load. What they would refuse is raised."""
        self.recipe.settled(fresh=True)
        found = [agent for each in agents_of(self.recipe).values() for agent in each]
        for key in _FILE_KEYS:
            if text := getattr(self.recipe, key, ""):
                with files.naming(key):
                    found += [fingerprints.of(CHAMPIONS.get(text, text), partial(_note, text))]
        return found


class Manifest(Table):
    format: int = SWEEP_FORMAT
    release: str = ""  # in which the sweep began
    champion: str = "champion-2"  # whom that name meant then
    settings: dict[str, dict[str, Any]]  # by folder: the recipe
    inputs: dict[str, str] = Field(default={})  # fingerprints, by name

    @classmethod
    def of(cls, out: Path) -> "Manifest":
        if out.exists() and not out.is_dir():
            raise InvalidInput(f"{out}: is a file, not a folder for a sweep")
        if not (file := out / _MANIFEST).exists():
            if any(out.glob("[!.]*")):
                raise InvalidInput(f"{out}: holds other files than a sweep; choose an empty folder")
            return cls(release=resuming.RELEASE, champion=CHAMPIONS["champion"], settings={})
        stored = files.read_json(file)
        with files.naming(file):
            checks.version(checks.mapping(stored, "sweep").get("format"), "format", SWEEP_FORMAT)
            return validate(cls, stored | {"format": SWEEP_FORMAT}, "sweep")

    def as_it_began(self, source: RecipeFile) -> RecipeFile:
        """An earlier release had other defaults, and other numbers in its shipped recipes."""
        source = replace(source, content=resuming.pinned(source.content, self.champion))
        if self.release == resuming.RELEASE or not self.settings:
            return source
        first, *others = self.settings.values()
        numbers = {key: value for key, value in first.items() if isinstance(value, int | float)}
        shared = {k: v for k, v in numbers.items() if all(each.get(k) == v for each in others)}
        kept: dict[str, Any] = {"features_version": 1, "overridden": [], **shared}
        return replace(source, content=kept | resuming.lasting(source))

    def enter(self, out: Path, settings: Sequence[Setting], inputs: Sequence[Identity]) -> None:
        """Add them to the sweep. Runs that it has begun must have the same recipe and inputs."""
        known = {name: recipe for name, recipe in self.settings.items() if (out / name).exists()}
        fingerprinted = dict(self.inputs) if known else {}
        for setting in settings:
            resolved = setting.recipe.resolved()
            now = {key: _brief(value) for key, value in resolved.items() if key not in _NO_BEARING}
            before = resuming.pinned(known.get(setting.folder.name, now), self.champion)
            for key in now:
                if before.get(key, now[key]) != now[key]:
                    raise InvalidInput(
                        f"{setting.folder}: was trained with {key} = {checks.show(before[key])}, "
                        f"not {checks.show(now[key])}; choose another --out"
                    )
            known[setting.folder.name] = now
        for each in inputs:
            if fingerprinted.setdefault(each.name, each.fingerprint) != each.fingerprint:
                raise InvalidInput(
                    f"{checks.show(each.name)} has changed since the sweep in {out} began; "
                    "put it back, or choose another --out"
                )
        content = self.model_dump() | {"settings": known, "inputs": fingerprinted}
        files.write_whole(out / _MANIFEST, json.dumps(content) + "\n")


def settings_of(
    source: RecipeFile, vary: Content, changes: Content, out: Path, champion: str
) -> list[Setting]:
    """Every combination of the varied keys' values. A wrong one is refused before any run."""
    choices = {key: _values(key, given, changes) for key, given in vary.items()}
    if (count := math.prod(map(len, choices.values()))) > MAX_SETTINGS:
        raise InvalidInput(f"vary: gives {count:,} settings; the limit is {MAX_SETTINGS}")
    settings = []
    for values in itertools.product(*choices.values()):
        varied = dict(zip(choices, values, strict=True))
        name = ", ".join(f"{key}={_text(value)}" for key, value in varied.items()) or "all"
        given = resuming.pinned({**changes, **plain_keys(varied)}, champion)
        if not source.recipe(given).steps:
            raise InvalidInput("steps: a sweep compares runs at equal steps, so --set steps=N")
        own = {"minutes": 0, **given}  # a time limit would favour a quiet machine
        settings.append(Setting(name, out / _file_name(name), source, own, source.recipe(own)))
    return settings


def _note(text: str) -> None:
    """What a script defines goes to the workers by value, so its file does not matter."""
    if not text.startswith("__main__:"):
        fingerprints.note(*files_of(text))
        if factories.is_reference(text):
            factories.find(text)


def _values(key: str, given: Any, changes: Content) -> list[Any]:
    if key == "seed":
        raise InvalidInput("vary: seed is varied by `seeds`, which count up from the recipe's")
    if key in changes:
        raise InvalidInput(f"vary: {checks.show(key)} is also set to one value")
    values: list[Any] = plain(checks.items(given, f"vary: {key}", 1, MAX_SETTINGS))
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
