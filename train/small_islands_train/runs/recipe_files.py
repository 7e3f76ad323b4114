"""Finding and reading recipes, and changing their keys."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks, files
from small_islands_env.components import BUILT_IN, load_components
from small_islands_train.runs.recipe import RECIPE_FORMAT, Recipe, algorithm, build

Content = Mapping[str, Any]  # a recipe's keys, unchecked


def shipped() -> dict[str, Path]:
    """The recipes that come with the kit: within the wheel, or at the top of a checkout."""
    package = Path(__file__).parents[1]
    home = package if (package / "configs").is_dir() else package.parents[1]
    return {file.stem: file for file in sorted(home.glob("configs/*.toml"))}


def load_recipe(source: files.PathLike, changes: Content | None = None) -> Recipe:
    """A shipped recipe by its name, or a TOML file, with some keys changed."""
    return RecipeFile.read(source).recipe(plain_keys(changes or {}))


@dataclass(frozen=True)
class RecipeFile:
    """A recipe as it was when it was read, with its component set. Later edits do not reach it."""

    name: str
    content: Content
    is_shipped: bool = False

    @classmethod
    def read(cls, source: files.PathLike) -> "RecipeFile":
        name, known = str(source), shipped()
        file = known.get(name.lower(), Path(name).expanduser())
        if not file.suffix and not file.is_file():
            hint = checks.suggest(name, known)
            raise InvalidInput(f"recipe {checks.show(name)} is unknown; {hint}")
        if not (content := files.read_toml(file)):
            raise InvalidInput(f"{name}: is empty; it needs at least `format = {RECIPE_FORMAT}`")
        components = content.get("components")
        if isinstance(components, str) and components not in BUILT_IN:
            beside = file.parent / Path(components).expanduser()
            content["components"] = beside if beside.is_file() else components
        with files.naming(name):
            return cls(name, plain_keys(content), name.lower() in known)

    def recipe(self, changes: Content, defaults: Content | None = None) -> Recipe:
        """A key that was given in vain is refused. `defaults` are for keys that nobody gave."""
        recipe = self.changed(changes, defaults)
        blamed = {key.partition(".")[0] for key in changes}
        if recipe.ignored.keys() & self.content and "overridden" not in self.content:
            with suppress(InvalidInput):  # the file is not to blame for what the changes did
                blamed |= self.changed({}).ignored.keys() & self.content
        for key in sorted(recipe.ignored.keys() & blamed):
            default = type(recipe).model_fields[key].get_default(call_default_factory=True)
            if getattr(recipe, key) != default:
                raise InvalidInput(f"{self.name}: {key}: would be ignored: {recipe.ignored[key]}")
        return recipe

    def changed(self, changes: Content, defaults: Content | None = None) -> Recipe:
        with files.naming(self.name):
            _, kind = algorithm(changes.get("algorithm", self.content.get("algorithm", "ppo")))
            content = {**(defaults or {}), **kind.migrated(dict(self.content))}
            changed = set(checks.items(content.get("overridden", ()), "overridden", 0, 1_000))
            for dotted, value in changes.items():  # as in network_settings.width=96
                key, _, inner = dotted.partition(".")
                if inner:
                    value = {**checks.mapping(content.get(key, {}), key), inner: value}
                content[key] = value
                changed.add(key)
        return build(content | {"overridden": sorted(map(str, changed))}, self.name)


def plain_keys(given: object) -> dict[str, Any]:
    """In values that TOML has. A component file is read here, once."""
    content = dict(checks.mapping(given, "changes"))
    components = content.get("components", "standard-1")
    if not isinstance(components, str) or components not in BUILT_IN:
        content["components"] = load_components(components).content()
    return {str(key): plain(value) for key, value in content.items()}


def plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if checks.is_list(value):
        return [plain(item) for item in checks.items(value, "a list", 0, 100_000)]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "__qualname__"):  # a network's class, a loss or an algorithm
        return f"{value.__module__}:{value.__qualname__}"
    return value
