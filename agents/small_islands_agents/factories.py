"""Finding and calling a function or class that makes an agent."""

import contextlib
import importlib
import inspect
import os
import re
import sys
import threading
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import reduce
from importlib.machinery import PathFinder
from importlib.util import cache_from_source
from itertools import dropwhile
from pathlib import Path
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from small_islands_agents import fingerprints
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks

_REFERENCE = re.compile(r"(\w[\w.]*|.+\.py):[^\W\d][\w.]*")
_OWN_FILES = (__file__, importlib.__file__, inspect.getfile(Rules))
_OWN_CODE = ("<frozen", contextlib.__file__, *map(os.path.dirname, _OWN_FILES))

_IMPORTING = threading.RLock()
_IMPORTED: dict[str, tuple[ModuleType, dict[Path, str]]] = {}  # with the hashes of what it read
_IMPORTED_BY_US: set[str] = set()
_IMPORTED_BY_OTHERS: dict[ModuleType, dict[str, tuple[object, str]]] = {}
_READ_BY: WeakKeyDictionary[Any, dict[str, set[Path | str]]] = WeakKeyDictionary()  # by its options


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
        found = reduce(getattr, name.split("."), module)
    except AttributeError:
        names = [n for n, value in vars(module).items() if callable(value) and n[0] != "_"]
        hint = f"; {checks.suggest(name, names)}" if names else ""
        raise InvalidInput(f"{source} has no {checks.show(name)}{hint}") from None
    if module in _IMPORTED_BY_OTHERS:  # what it read then is unknown, so its values speak for it
        known = _IMPORTED_BY_OTHERS[module]
        if known.get(name, [None])[0] is not found:
            known[name] = found, fingerprints.value_hash(found)
        fingerprints.note(known[name][1])
    return found


def call(factory: Callable[..., Any], rules: Rules, seed: int, options: Mapping[str, Any]) -> Any:
    """Call it with the options, and with `rules` and `seed` if it has parameters so named."""
    parameters = inspect.signature(factory).parameters
    named = {n: p for n, p in parameters.items() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
    passes_all_on = not named and option_names(factory) is None
    given = {n: v for n, v in (("rules", rules), ("seed", seed)) if n in named or passes_all_on}
    given |= {key.replace("-", "_"): value for key, value in options.items()}
    # A decorator may fill in parameters itself.
    for name, parameter in () if hasattr(factory, "__wrapped__") else named.items():
        if name not in given and parameter.default is parameter.empty:
            raise InvalidInput(
                f"{getattr(factory, '__name__', 'the factory')} needs `{name}`: add ,{name}=VALUE "
                "(only parameters that are named `rules` and `seed` are filled in)"
            )
    return factory(**given)


@contextmanager
def making(factory: object, options: Mapping[str, Any]) -> Iterator[None]:
    """Notes the files that a user's factory reads, and those that it has read before and kept."""
    module = getattr(getattr(factory, "func", factory), "__module__", None) or ""
    if not module.startswith("small_islands_"):
        fingerprints.note_opened_files()
    with fingerprints.reading() as read:
        yield
    if module.startswith("small_islands_"):  # ours keep nothing
        return
    with suppress(TypeError):  # not everything can be a key
        ever = _READ_BY.setdefault(factory, {}).setdefault(repr(sorted(options.items())), set())
        ever |= read
        fingerprints.note(*ever)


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


def _import(name: str, folder: Path) -> ModuleType:
    """The module as its files are now, so that what plays is what has been fingerprinted."""
    if name.startswith("small_islands_"):
        return importlib.import_module(name)
    fingerprints.note_opened_files()
    with _IMPORTING:
        module, files = _IMPORTED.get(name, (None, {}))
        if module is not sys.modules.get(name):
            module = None
        elif any(fingerprints.file_hash(file) != known for file, known in files.items()):
            module = None
            _forget(files)
        if module is None:
            if (module := sys.modules.get(name)) and name not in _IMPORTED_BY_US:
                _IMPORTED_BY_OTHERS[module] = {}
            before = set(sys.modules)
            with fingerprints.reading() as read:
                module = module or _import_from(name, folder)
            _IMPORTED_BY_US.update(set(sys.modules) - before)
            paths = {noted for noted in read if isinstance(noted, Path)}
            files = {
                file: fingerprints.file_hash(file)
                for file in paths | fingerprints.source_files(module)
            }
            _IMPORTED[name] = module, files
    fingerprints.note(*files)
    return module


def _forget(files: Collection[Path]) -> None:
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if file and name != "__main__" and Path(file).resolve() in files:
            del sys.modules[name]
            with suppress(OSError):  # Python would trust it after an edit within the same second
                os.remove(cache_from_source(file))


def _import_from(name: str, folder: Path) -> ModuleType:
    place = os.fspath(folder)
    sys.path.insert(0, place)
    importlib.invalidate_caches()
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:
        raise InvalidInput(f"{name} cannot be imported: {describe(error)}") from error
    finally:
        sys.path.remove(place)
        if place not in sys.path:  # for its later imports, and last so that it shadows nothing
            sys.path.append(place)
