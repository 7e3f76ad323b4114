"""Telling agents apart by their content, so that stored games never mix two of them.

Code that is named in text is known by its files. What is given in Python is known by its value.
"""

import ast
import copyreg
import dis
import hashlib
import os
import random
import secrets
import sys
import sysconfig
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec, source_from_cache
from pathlib import Path
from types import CodeType, FrameType, FunctionType, MappingProxyType, ModuleType
from typing import Any, cast

import numpy as np

from small_islands_env import InvalidInput, Rules

# Libraries open such files in compiled code or at first use, unseen. Their names give them away.
WEIGHTS = (".safetensors", ".onnx", ".pt", ".pth", ".ckpt", ".gguf", ".h5", ".npy", ".npz", ".zip")

_LIBRARIES = (
    *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib")),
    *("/proc", "/sys", "/dev", "/etc", "/usr/share"),
)
_READING: ContextVar[tuple[set[Path | str], ...]] = ContextVar("files being noted", default=())
_WRAPPERS = ("staticmethod", "classmethod", "_lru_cache_wrapper", "CPUDispatcher")
_IMPORT = dis.opmap["IMPORT_NAME"]
_READ_AT_IMPORT: defaultdict[Path, set[Path]] = defaultdict(set)  # by the module's file
_BEFORE_PLAY: dict[str, str] = {}
_OPAQUE: dict[int, tuple[object, str]] = {}


@dataclass(frozen=True)
class Identity:
    """An agent's resolved name, and a fingerprint of its options and of the files that it reads."""

    name: str
    fingerprint: str
    files: Mapping[Path, str]  # the SHA-256 of each

    def check(self) -> None:
        """Raise if the agent would no longer be the same when loaded."""
        for file, known in self.files.items():
            if file_hash(file) != known:
                raise InvalidInput(f"{file} was changed while {self.name!r} was playing")


def of(source: object, make: Callable[[], object], name: str = "") -> Identity:
    """The identity of whatever `make()` loads from `source`."""
    value = value_hash(source)
    with reading() as read:
        make()
    files = {file: file_hash(file) for file in sorted(n for n in read if isinstance(n, Path))}
    hashes = sorted(noted for noted in read if isinstance(noted, str))
    return Identity(name or str(source), text_hash(value, *files.values(), *hashes), files)


def text_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def file_hash(file: Path) -> str:
    try:
        with open(file, "rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return "missing"


@contextmanager
def playing(*sources: object) -> Iterator[None]:
    """What objects change in themselves in here, such as a count of calls, changes no identity."""
    before = [value_hash(source) for source in sources]
    try:
        yield
    finally:
        _BEFORE_PLAY.update(zip(map(_present_hash, sources), before, strict=True))


@contextmanager
def reading() -> Iterator[set[Path | str]]:
    """Collects what is noted in here."""
    read: set[Path | str] = set()
    token = _READING.set((*_READING.get(), read))
    try:
        yield read
    finally:
        _READING.reset(token)


def note(*parts: Path | str) -> None:
    """Files, or hashes, that are part of whatever is being identified."""
    for read in _READING.get():
        read.update(part.resolve() if isinstance(part, Path) else part for part in parts)


@cache
def note_opened_files() -> None:
    """From now on, note what users' code opens. Python cannot undo it, so it waits to be needed."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or not _READING.get() or isinstance(arguments[0], int):
            return
        file = os.fsdecode(arguments[0])
        if file.endswith(".pyc"):
            with suppress(ValueError):
                file = source_from_cache(file)
        only_reads = not arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if only_reads and os.path.isfile(file) and is_users(file):
            _note_opened(Path(file).resolve(), sys._getframe(1))

    sys.addaudithook(hook)


def _note_opened(file: Path, opener: FrameType) -> None:
    for frame, _ in traceback.walk_stack(opener):
        module, code = frame.f_globals.get("__name__") or "", frame.f_code
        if module.startswith(("numba.", "linecache")) or code is file_hash.__code__:
            return
        if module == "small_islands_agents.factories":  # further out, it is our caller
            break
        if code.co_name == "<module>" and module != "__main__":
            if not is_users(code.co_filename):  # a library reads this once, for anybody
                return
            _READ_AT_IMPORT[Path(code.co_filename).resolve()].add(file)
            break
    note(file)


def is_users(file: str | None) -> bool:
    """Whether a file belongs neither to Python, nor to an installed library, nor to this kit."""
    if not file:
        return False
    path = Path(file).resolve()
    installed = {"site-packages", "dist-packages"}.intersection(path.parts)
    return not installed and not any(map(path.is_relative_to, _library_folders()))


@cache
def _library_folders() -> list[Path]:
    ours = [find_spec(f"small_islands_{name}") for name in ("env", "agents", "train", "app")]
    folders = [Path(spec.origin).parent for spec in ours if spec and spec.origin]
    return [folder.resolve() for folder in (*map(Path, _LIBRARIES), *folders)]


def source_files(module: ModuleType) -> set[Path]:
    """Its file, the local modules that it imports anywhere, and the files that they read."""
    if not (file := getattr(module, "__file__", None)):
        return set()
    start = Path(file).resolve()
    root = start.parents[module.__name__.count(".") + (start.stem == "__init__")]
    package = root / module.__name__.partition(".")[0]
    places = [place for place in (root, Path.cwd(), *(Path(p) for p in sys.path)) if place.is_dir()]
    found, waiting = set(), [start]
    while waiting:
        found.add(last := waiting.pop())
        for path in _named_in(last, places) | _READ_AT_IMPORT[last] if last.suffix == ".py" else ():
            wanted = is_users(str(path)) or path.is_relative_to(package) or path.suffix in WEIGHTS
            if wanted and path not in found:
                waiting.append(path)
    return found


def _named_in(file: Path, places: list[Path]) -> set[Path]:
    try:
        nodes = ast.walk(ast.parse(file.read_bytes()))
    except (OSError, SyntaxError, ValueError):
        return set()
    paths: list[Path] = []
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                paths += _module_files(alias.name, places)
        elif isinstance(node, ast.ImportFrom):
            within = list(file.parents)[node.level - 1 : node.level] if node.level else places
            for alias in node.names:
                paths += _module_files(f"{node.module or ''}.{alias.name}".lstrip("."), within)
        elif isinstance(node, ast.Constant):
            paths += _weights_named(node.value, file.parent)
    return {path.resolve() for path in paths}


def _module_files(name: str, places: Iterable[Path]) -> list[Path]:
    """The files that importing `name` would run, from the first place that has any."""
    parts = name.split(".")
    for place in places:
        stems = [place.joinpath(*parts[: depth + 1]) for depth in range(len(parts))]
        files = [file for stem in stems for file in (stem / "__init__.py", Path(f"{stem}.py"))]
        if found := list(filter(os.path.isfile, files)):
            return found
    return []


def _weights_named(text: object, *folders: Path) -> list[Path]:
    if not isinstance(text, str) or not text.endswith(WEIGHTS):
        return []
    paths = (folder / os.path.expanduser(text) for folder in (Path.cwd(), *folders))
    return list(filter(os.path.isfile, paths))


def value_hash(value: object) -> str:
    """Equal in every run of a script that builds the same value: users' code, data and all."""
    present = _present_hash(value)
    return _BEFORE_PLAY.get(present, present)


def _present_hash(value: object) -> str:
    digest, waiting = hashlib.sha256(), [value]
    met: dict[int, tuple[int, object]] = {}  # each is kept alive, so that no id is used twice
    while waiting:
        value = waiting.pop()
        if type(value) in (str, bytes, int, float, complex, bool, type(None), type(...)):
            data = value if isinstance(value, bytes) else ascii(value).encode()
            digest.update(b"%b %d %b" % (type(value).__name__.encode(), len(data), data))
            waiting += map(file_hash, _weights_named(value))
        elif id(value) in met:
            digest.update(b"again %d" % met[id(value)][0])
        else:
            if not isinstance(value, tuple | frozenset | Rules):  # sharing these means nothing
                met[id(value)] = len(met), value
            parts = list(_parts(value))
            digest.update(f"{type(value).__qualname__} {len(parts)}".encode())
            waiting += parts
    return digest.hexdigest()


def _parts(value: Any) -> Iterable[object]:
    """What a value consists of."""
    if type(value) in (list, tuple):
        return list(value)
    if type(value) in (dict, MappingProxyType):
        return [part for item in value.items() for part in item]
    if isinstance(value, set | frozenset):
        return sorted(map(_present_hash, value))
    if isinstance(value, Rules):
        return [value.to_dict()]
    if isinstance(value, os.PathLike):
        return [os.fspath(value)]
    if isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ())):
        plain = cast(Any, value).detach().cpu().to_dense()
        return [(plain.double() if plain.is_floating_point() else plain).numpy()]
    if isinstance(value, np.ndarray):
        content = value.tolist() if value.dtype.hasobject else value.tobytes()
        return str(value.dtype), value.shape, content
    if isinstance(value, ModuleType | CodeType | FunctionType | type):
        return _code_parts(value)
    if isinstance(value, property):
        return [value.fget]
    if type(value).__name__ in _WRAPPERS:
        return [value.__wrapped__]
    if hasattr(type(value), "act") and hasattr(value, "reseed") and hasattr(value, "__dict__"):
        chance = np.random.Generator | np.random.RandomState | random.Random  # it will be reseeded
        return type(value), {k: v for k, v in vars(value).items() if not isinstance(v, chance)}
    try:
        reduce: Any = copyreg.dispatch_table.get(type(value))
        pickled = reduce(value) if reduce else value.__reduce_ex__(4)
    except Exception:
        return type(value), _unpicklable(value)
    if isinstance(pickled, str):
        return getattr(value, "__module__", None), pickled
    return *pickled[:3], *(list(items or ()) for items in pickled[3:5])


def _unpicklable(value: object) -> object:
    home = type(value).__module__.partition(".")[0]
    if home in sys.stdlib_module_names and home not in ("builtins", "ctypes", "mmap", "sqlite3"):
        return getattr(value, "name", None)  # a lock, a socket, an open file
    # Its content cannot be seen, so it equals only itself.
    return _OPAQUE.setdefault(id(value), (value, secrets.token_hex()))[1]


def _code_parts(code: ModuleType | CodeType | FunctionType | type) -> Iterable[object]:
    """A library's code is known by its name and file. In a user's, comments do not count."""
    if isinstance(code, CodeType):
        return code.co_code, code.co_consts, code.co_names, code.co_varnames
    if isinstance(code, ModuleType):
        mine = is_users(getattr(code, "__file__", None)) and code.__name__ != "__main__"
        return code.__name__, *map(file_hash, sorted(source_files(code) if mine else ()))
    if isinstance(code, type):
        home = sys.modules.get(code.__module__)
        is_built_in = code.__module__ in sys.builtin_module_names
        file = "<frozen>" if is_built_in else getattr(home, "__file__", "")
    else:
        file = code.__code__.co_filename
    installed = file and (file.startswith("<frozen") or not is_users(file))
    name: tuple[object, ...] = (code.__qualname__,)
    if installed:  # ours has `conduct` to say when its play changes
        # A wrapper, such as a dataclass's `__repr__`, takes the `__module__` of what it wraps.
        module = code.__module__ if isinstance(code, type) else code.__globals__.get("__name__")
        ours = str(module).startswith("small_islands_")
        name += module, getattr(code, "conduct", 1) if ours else file_hash(Path(file))
    if isinstance(code, type):
        if installed and "<locals>" not in code.__qualname__:
            return name
        own = {k: v for k, v in vars(code).items() if k[:2] != "__" or isinstance(v, FunctionType)}
        return *name, code.__bases__, own
    cells = []
    for cell in code.__closure__ or ():
        with suppress(ValueError):  # it is empty
            cells.append(cell.cell_contents)
    if installed:
        return *name, cells
    names, used = [name for c in _nested(code.__code__) for name in c.co_names], code.__globals__
    known = {name: used[name] for name in names if name in used and name[:2] != "__"}
    modules = [value for value in (*known.values(), *cells) if isinstance(value, ModuleType)]
    local = [vars(module) for module in modules if is_users(getattr(module, "__file__", None))]
    members = [module[name] for module in local for name in names if name in module]
    places = [Path(file).parent, Path.cwd()]
    imports = (
        i.argval for c in _nested(code.__code__) for i in dis.Bytecode(c) if i.opcode == _IMPORT
    )
    imported = [file_hash(f) for name in imports for f in _module_files(name, places)]
    defaults = code.__defaults__, code.__kwdefaults__
    return *name, code.__code__, *defaults, vars(code), cells, known, members, imported


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
