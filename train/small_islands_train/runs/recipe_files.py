"""Finding and reading recipes, and applying `--set` to them."""

import importlib
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks, files
from small_islands_env.components import BUILT_IN
from small_islands_train.runs.recipe import RECIPE_FORMAT, Recipe

# Each is a package with `RECIPE`, a subclass of `Recipe`, and `learn(recipe, run)`.
ALGORITHMS = ("ppo", "sb3")
# These are read in any letter case.
_WORDS = ("algorithm", "mode", "difficulty", "reveal", "backend", "skills", "generated")
_AGENT_KEYS = ("start_from", "rival", "partner", "opponents", "observer")
_CHAMPION = re.compile(r"(^|(?<!name)=)champion(?=,|$)", re.IGNORECASE)  # alone, or as an option


def shipped() -> dict[str, Path]:
    """The recipes that come with the kit: within the wheel, or at the top of a checkout."""
    package = Path(__file__).parents[1]
    home = package if (package / "configs").is_dir() else package.parents[1]
    return {file.stem: file for file in sorted(home.glob("configs/*.toml"))}


def load_recipe(
    source: files.PathLike,
    changes: Mapping[str, Any] | None = None,
    defaults: Mapping[str, Any] | None = None,
) -> Recipe:
    """A shipped recipe by its name, or a TOML file, with some keys changed.

    defaults: for keys that neither gives, if the recipe's algorithm has them.
    """
    name, known = str(source), shipped()
    file = known.get(name.lower(), Path(source).expanduser())
    if not file.suffix and not file.is_file():
        raise InvalidInput(f"recipe {checks.show(name)} is unknown; {checks.suggest(name, known)}")
    content = files.read_toml(file)
    if not content:
        raise InvalidInput(f"{name}: is empty; a recipe needs at least `format = {RECIPE_FORMAT}`")
    components = content.get("components")
    if isinstance(components, str) and components not in BUILT_IN:
        beside = file.parent / Path(components).expanduser()
        content["components"] = str(beside) if beside.is_file() else components
    changed = set()
    with files.naming(name):
        for dotted, value in (changes or {}).items():  # as in network_settings.width=96
            key, _, inner = str(dotted).partition(".")
            if inner:
                value = {**checks.mapping(content.get(key, {}), key), inner: value}
            content[key] = value
            changed.add(key)
        recipe = _build(content, defaults or {})
    return replace(recipe, overridden=tuple(sorted({*recipe.overridden, *changed})))


def migrations(stored: Path) -> dict[str, Any]:
    """The changes with which a run of release 0.1.0 goes on against the champion that it knew."""
    content = files.read_toml(stored)
    if "features_version" in content:  # which every later release writes
        return {}

    def first_champion(spec: Any) -> Any:
        if isinstance(spec, list):
            return [first_champion(item) for item in spec]
        return _CHAMPION.sub(r"\1champion-1", spec) if isinstance(spec, str) else spec

    named = {key: first_champion(content[key]) for key in _AGENT_KEYS if key in content}
    return {key: spec for key, spec in named.items() if spec != content[key]}


def algorithm(name: str) -> ModuleType:
    checks.one_of(name, "algorithm", ALGORITHMS)
    return importlib.import_module(f"small_islands_train.{name}")


def parse_changes(assignments: Iterable[str]) -> dict[str, Any]:
    """From `KEY=VALUE`s. A value is read as TOML, or else as plain text or a list of words."""
    changes = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not key or not equals:
            raise InvalidInput(f"--set: must be KEY=VALUE, not {checks.show(assignment)}")
        changes[key.replace("-", "_")] = _value(text)
    return changes


def parse_choices(assignments: Iterable[str]) -> dict[str, list[Any]]:
    """From `KEY=A,B`s. A comma within brackets or quotes belongs to its value."""
    choices: dict[str, list[Any]] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not key or not equals or not text:
            raise InvalidInput(f"--vary: must be KEY=A,B, not {checks.show(assignment)}")
        if (key := key.replace("-", "_")) in choices:
            raise InvalidInput(f"--vary: {checks.show(key)} appears twice")
        values, depth = [""], 0
        for token in re.findall(r""""[^"]*"|'[^']*'|.""", text):
            depth += (token in "[{") - (token in "]}")
            if token == "," and not depth:
                values.append("")
            else:
                values[-1] += token
        choices[key] = [_value(value.strip()) for value in values if value.strip()]
    return choices


def _value(text: str) -> Any:
    with suppress(InvalidInput):
        value = files.parse_toml(f"value = {text.lower() if text.istitle() else text}")["value"]
        if not re.search(r"(?<!\\)\\[btnfr]", text):  # "runs\best" is a path, with no backspace
            return value
    if text.startswith("[") and text.endswith("]"):  # a shell has eaten the quotes
        return [_value(word.strip()) for word in text[1:-1].split(",")]
    if re.fullmatch(r"\.\d+", text):
        return float(text)
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] in "\"'" else text


def _build(content: dict[str, Any], defaults: Mapping[str, Any]) -> Recipe:
    checks.version(content.get("format", RECIPE_FORMAT), "format", RECIPE_FORMAT)
    content = content | {key: _lower(content[key]) for key in _WORDS if key in content}
    kind: type[Recipe] = algorithm(content.get("algorithm", "ppo")).RECIPE
    if isinstance(network := content.get("network"), type):  # the class itself, from Python
        content["network"] = f"{network.__module__}:{network.__qualname__}"
    keys = [key.name for key in fields(kind)]
    content = {key: value for key, value in defaults.items() if key in keys} | content
    return kind(**checks.keys(content, "recipe", keys))


def _lower(value: Any) -> Any:
    if isinstance(value, list):
        return [_lower(item) for item in value]
    return value.strip().lower() if isinstance(value, str) else value
