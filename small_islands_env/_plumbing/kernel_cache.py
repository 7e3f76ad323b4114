"""Keeping compiled kernels on disk. Whatever goes wrong there only means compiling again."""

import hashlib
import logging
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.registry import cpu_target
from numba.core.serialize import dumps

from small_islands_env._plumbing import files
from small_islands_env._plumbing.checks import InvalidInput

_PATIENCE = 300  # seconds to wait for another process that is compiling
_DIGEST = hashlib.sha256().digest_size


class KernelCache(NullCache):
    """A file for each signature, with a checksum, in the folder that Numba would use.

    Numba's own cache raises at a damaged file or a full disk, and watches only the kernel's file.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name, self._sources = function.__name__, Path(function.__code__.co_filename).parent
        self._format: Any = None
        with suppress(RuntimeError):  # no folder can be written
            self._format = CompileResultCacheImpl(function)

    @contextmanager
    def turn(self, signature: Any) -> Iterator[None]:
        """Of the processes that lack a kernel, one compiles it while the others wait for it."""
        with ExitStack() as held:
            if self._format and self._read(signature) is None:
                from filelock import FileLock  # slow to import

                with suppress(OSError, NotImplementedError):  # no room, no locks, or no patience
                    held.enter_context(FileLock(f"{self._file(signature)}.lock", _PATIENCE))
            yield

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        if content := self._read(sig):
            return self._format.rebuild(target_context, pickle.loads(content))
        _say_compiling(self._sources.name.replace("compiled", "rules"))
        return None

    def save_overload(self, sig: Any, compiled: Any) -> None:
        if self._format and self._format.check_cachable(compiled):
            content = dumps(self._format.reduce(compiled))
            with suppress(InvalidInput):
                files.write_whole(self._file(sig), hashlib.sha256(content).digest() + content)

    def _read(self, signature: Any) -> bytes | None:
        with suppress(OSError):
            stored = self._file(signature).read_bytes() if self._format else b""
            if hashlib.sha256(content := stored[_DIGEST:]).digest() == stored[:_DIGEST]:
                return content
        return None

    def _file(self, signature: Any) -> Path:
        processor = cpu_target.target_context.codegen().magic_tuple()
        versions = sys.implementation.cache_tag, numba.__version__
        key = hashlib.sha256(repr((signature, processor, versions)).encode() + _code(self._sources))
        name = f"{self._name}-{key.hexdigest()[:24]}.nbc"
        return Path(self._format.locator.get_cache_path(), name)


@cache
def _code(folder: Path) -> bytes:
    """A checksum of the source that a kernel in this folder may be made of."""
    env = Path(__file__).parents[1]
    sources = [*sorted(folder.glob("*.py")), *sorted(env.glob("compiled/*.py"))]
    sources += [
        env / name for name in ("_plumbing/jit.py", "engine/actions.py", "engine/constants.py")
    ]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources if path.exists())).digest()


@cache
def _say_compiling(part: str) -> None:
    message = "small-islands: compiling the %s; this takes some seconds, and is then cached"
    logging.getLogger("small_islands").warning(message, part)
