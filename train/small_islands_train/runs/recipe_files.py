"""Finding and reading recipes, and applying `--set` to them."""

import importlib
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from types import ModuleType
from typing import Any

from small_islands_env import InvalidInput
from small_islands_env.components import BUILT_IN
from small_islands_env.toolkit import checks, files
from small_islands_train.runs.recipe import RECIPE_FORMAT, Recipe

# Each is a package with `RECIPE`, a subclass of `Recipe`, and `learn(recipe, run)`.
ALGORITHMS = ("ppo", "sb3")
_WORDS = ("algorithm", "mode", "difficulty", "reveal", "backend", "skills")  # in any letter case


def shipped() -> dict[str, Path]:
    """The recipes that come with the kit: within the wheel, or at the top of a checkout."""
    package = Path(__file__).parents[1]
    home = package if (package / "configs").is_dir() else package.parents[1]
    return {file.stem: file for file in sorted(home.glob("configs/*.toml"))}


def load_recipe(source: files.PathLike, changes: Mapping[str, Any] | None = None) -> Recipe:
    """A shipped recipe by its name, or a TOML file, with some keys changed."""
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
    with files.naming(name):
        return _build({**content, **(changes or {})})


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


def _value(text: str) -> Any:
    try:
        return files.parse_toml(f"value = {text.lower() if text.istitle() else text}")["value"]
    except InvalidInput:
        if text.startswith("[") and text.endswith("]"):  # a shell has eaten the quotes
            return [_value(word.strip()) for word in text[1:-1].split(",")]
        return text


def _build(content: dict[str, Any]) -> Recipe:
    checks.version(content.get("format", RECIPE_FORMAT), "format", RECIPE_FORMAT)
    content = content | {key: _lower(content[key]) for key in _WORDS if key in content}
    kind: type[Recipe] = algorithm(content.get("algorithm", "ppo")).RECIPE
    return kind(**checks.keys(content, "recipe", [key.name for key in fields(kind)]))


def _lower(value: Any) -> Any:
    if isinstance(value, list):
        return [_lower(item) for item in value]
    return value.strip().lower() if isinstance(value, str) else value
