"""With which recipe a run goes on: never another than it began with, and never a stale length."""

import json
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from small_islands_agents.fingerprints import is_users, text_hash
from small_islands_agents.interfaces.belief_model import LEARNED
from small_islands_agents.loading import CHAMPIONS, numbered
from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks
from small_islands_train.runs.recipe import Recipe
from small_islands_train.runs.recipe_files import Content, RecipeFile

RELEASE = version("small-islands")
CODE_KEYS = ("algorithm", "network", "loss")
_NAMES_SHIPPED = dict.fromkeys(("start_from", "rival", "partner", "opponents"), CHAMPIONS)
_NAMES_SHIPPED |= {"observer": LEARNED}
_NAMES_CODE = re.compile(r":\s*[^\W\d]")  # as module:name does, and no path, device or address


def origin_of(named: RecipeFile) -> dict[str, Any]:
    """What a checkpoint keeps of the file that the user named, to notice later edits."""
    keys = {key: text_hash(json.dumps(value, default=str)) for key, value in named.content.items()}
    return {"release": RELEASE, "champion": CHAMPIONS["champion"], "keys": keys}


def continued(
    stored: RecipeFile, origin: Content, named: RecipeFile, changes: Content
) -> tuple[Recipe, Content]:
    """The run's recipe with the changes and the named file's edits, and its origin from now on."""
    content, overridden = dict(stored.content), stored.content.get("overridden", ())
    champion, now = origin.get("champion") or champion_of(stored.content), origin_of(named)
    if named.content == stored.content:
        now = {**origin, "champion": now["champion"]}
    elif "keys" in origin and (origin.get("release") == RELEASE or not named.is_shipped):
        for removed in origin["keys"].keys() - now["keys"] - {*overridden}:
            content.pop(removed, None)
        edited = (key for key, hashed in now["keys"].items() if hashed != origin["keys"].get(key))
        content |= {key: named.content[key] for key in edited}
    elif "overridden" in content:  # an earlier release's run; the first did not note even this
        content = {
            k: v for k, v in content.items() if k in overridden or isinstance(v, int | float)
        }
        content |= {k: v for k, v in lasting(named).items() if k not in overridden}
        content["overridden"] = overridden

    first = {"features_version": 1} if "features_version" not in stored.content else {}
    before = replace(stored, content=first | pinned(stored.content, champion)).changed({})
    wanted = str(changes.get("algorithm", content.get("algorithm", "ppo")))
    if wanted.lower() != before.algorithm.lower():  # even its keys may differ
        raise _another("algorithm", stored, before.algorithm, wanted)
    after = replace(named, content=first | pinned(content, champion))
    recipe, was = after.changed(pinned(changes, champion)), before.resolved()
    for key, value in recipe.resolved().items():
        if value != was.get(key) and key not in (*recipe.CHANGEABLE, "overridden"):
            raise _another(key, stored, was.get(key), value)
    return recipe, now


def check_code_is_named(stored: RecipeFile, named: RecipeFile, changes: Content) -> None:
    """A run folder may come from anyone, so only the user names code to import."""
    allowed = {*texts_in(named.content), *texts_in(changes)}
    for key, value in stored.content.items():
        if key == "components" or (key in CODE_KEYS and _is_imported(str(value))):
            continue
        if any(map(_NAMES_CODE.search, {*texts_in(value)} - allowed)):
            raise InvalidInput(
                f"{stored.name} names code, which is imported only if you name it too: "
                f"add --set {key}={checks.show_path(value)}, or give that file as the recipe"
            )


def lasting(named: RecipeFile) -> dict[str, Any]:
    """The keys that also hold for an earlier release, whose shipped recipes had other numbers."""
    tuned = (int, float) if named.is_shipped else ()
    return {key: value for key, value in named.content.items() if not isinstance(value, tuned)}


def champion_of(stored: Content) -> str:
    """Whom `champion` meant in the two releases that did not write it down."""
    return "champion-2" if "features_version" in stored else "champion-1"


def pinned(content: Content, champion: str) -> dict[str, Any]:
    """With `champion` spelled out, if it has come to mean another agent."""

    def pin(spec: object) -> object:
        if isinstance(spec, list):
            return [pin(item) for item in spec]
        return numbered(spec, champion) if isinstance(spec, str) else spec

    keys = {
        key
        for key, shipped in _NAMES_SHIPPED.items()
        if champion in shipped and champion != shipped["champion"]
    }
    return {key: pin(value) if key in keys else value for key, value in content.items()}


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for item in [*value, *value.values()] if isinstance(value, Mapping) else value:
            yield from texts_in(item)


def _is_imported(reference: str) -> bool:
    """Whether it is in a module of the user's own that this program has imported already."""
    source = reference.rpartition(":")[0]
    name = Path(source).stem if source.endswith(".py") else source
    return name == "__main__" or is_users(getattr(sys.modules.get(name), "__file__", None))


def _another(key: str, stored: RecipeFile, was: object, wanted: object) -> InvalidInput:
    return InvalidInput(
        f"{key} cannot change when a run is resumed: it is {checks.show(was)} in {stored.name}, "
        f"not {checks.show(wanted)}. Choose another --out, or give that file as the recipe"
    )
