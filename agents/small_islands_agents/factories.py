"""Finding and calling a function or class that makes an agent."""

import contextlib
import importlib
import inspect
import os
import re
import sys
import traceback
import warnings
from collections.abc import Callable, Mapping
from functools import reduce
from importlib.machinery import PathFinder
from itertools import dropwhile
from pathlib import Path
from typing import Any

from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks

_REFERENCE = re.compile(r"(\w[\w.]*|.+\.py):[^\W\d][\w.]*")
_OWN_FILES = (__file__, importlib.__file__, inspect.getfile(Rules))
_OWN_CODE = ("<frozen", contextlib.__file__, *map(os.path.dirname, _OWN_FILES))


def is_reference(text: str) -> bool:
    """Whether it is "module:name" or "file.py:name", and not the path of something."""
    return bool(_REFERENCE.fullmatch(text)) and not os.path.exists(os.path.expanduser(text))


def file_of(reference: str) -> Path | None:
    """The source file of a reference as `find` would take it, but without importing it."""
    source = reference.rpartition(":")[0]
    if source.endswith(".py"):
        return Path(source).expanduser()
    spec, places = None, [os.getcwd(), *sys.path]
    for part in source.split("."):
        if not (spec := PathFinder.find_spec(part, places)):
            return None
        places = list(spec.submodule_search_locations or ())
    return Path(spec.origin) if spec and spec.origin else None


def find(reference: str) -> object:
    """What "module:name" or "folder/file.py:name" names. The current folder is searched first."""
    source, _, name = reference.rpartition(":")
    if source.endswith(".py"):
        file = Path(source).expanduser().resolve()
        if not file.is_file():
            raise InvalidInput(f"{source}: No such file")
        module = _import(file.stem, file.parent)
        if Path(getattr(module, "__file__", None) or "").resolve() != file:
            raise InvalidInput(f"{source}: another module is called {file.stem!r}; rename the file")
    else:
        module = _import(source, Path.cwd())
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        names = [n for n, value in vars(module).items() if callable(value) and n[0] != "_"]
        hint = f"; {checks.suggest(name, names)}" if names else ""
        raise InvalidInput(f"{source} has no {checks.show(name)}{hint}") from None


def call(factory: Callable[..., Any], rules: Rules, seed: int, options: Mapping[str, Any]) -> Any:
    """Call `factory(rules, seed, **options)`, leaving out `rules` or `seed` if it takes none."""
    parameters = list(inspect.signature(factory).parameters.values())
    kinds = {parameter.kind for parameter in parameters}
    named = [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    common = {"rules": rules, "seed": seed}
    keywords = {key.replace("-", "_"): value for key, value in options.items()}
    keywords |= {name: value for name, value in common.items() if name in named}
    unclaimed = [name for name in common if name not in named]
    arguments: list[object] = []
    for p in parameters:
        if p.kind is p.VAR_POSITIONAL:
            arguments += map(common.get, unclaimed)
        elif p.kind in (p.KEYWORD_ONLY, p.VAR_KEYWORD):
            break
        elif p.name in keywords:
            arguments.append(keywords.pop(p.name))
        elif p.default is not p.empty:
            arguments.append(p.default)
        elif unclaimed:
            arguments.append(common[name := unclaimed.pop(0)])
            if len(p.name) > 1 and name[:4] not in p.name and p.name[0] != "_":
                handed = f"`{p.name}` has no default, so the factory is handed the {name} there"
                warnings.warn(f"{handed}; add ,{p.name}=VALUE or call it `{name}`", stacklevel=2)
        else:
            break
    if kinds == {inspect.Parameter.VAR_KEYWORD}:
        keywords |= common
    return factory(*arguments, **keywords)


def option_names(factory: Callable[..., Any]) -> list[str] | None:
    """The options that a factory takes, or None if it takes any."""
    parameters = inspect.signature(factory).parameters.values()
    if any(p.kind is p.VAR_KEYWORD for p in parameters):
        return None
    return [p.name.replace("_", "-") for p in parameters if p.name not in ("rules", "seed")]


def describe(error: BaseException) -> str:
    """An exception from a user's code in one line, with the place where it was raised."""
    text = " ".join(str(error).split())
    return f"{type(error).__name__}: {text}".removesuffix(": ") + place_of(error)


def place_of(error: BaseException) -> str:
    """The file and line in brackets, or nothing if only our code was running."""
    frames = traceback.extract_tb(error.__traceback__)
    # The first frames may be those of whoever called us.
    called = dropwhile(lambda frame: not frame.filename.startswith(_OWN_CODE[2:]), frames)
    theirs = [frame for frame in called if not frame.filename.startswith(_OWN_CODE)]
    own_files = [frame for frame in theirs if "site-packages" not in frame.filename] or theirs
    return f" ({Path(own_files[-1].filename).name}:{own_files[-1].lineno})" if own_files else ""


def _import(module: str, folder: Path) -> Any:
    if module in sys.modules:
        return sys.modules[module]
    place = os.fspath(folder)
    sys.path.insert(0, place)
    importlib.invalidate_caches()
    try:
        return importlib.import_module(module)
    except (Exception, SystemExit) as error:
        raise InvalidInput(f"{module} cannot be imported: {describe(error)}") from error
    finally:
        sys.path.remove(place)
        if place not in sys.path:  # for its later imports, and last so that it shadows nothing
            sys.path.append(place)
