"""The files that a command writes."""

import itertools
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from small_islands_agents.loading import files_of
from small_islands_env import InvalidInput
from small_islands_env._plumbing import files

_STDOUT = ("-", "/dev/stdout")


def is_stdout(path: str | None) -> bool:
    return path in _STDOUT


def check(
    *paths: str | None, inputs: Iterable[str | None] = (), agents: Iterable[object] = ()
) -> None:
    """Refuse, before the work, a file that cannot be written or that the command needs otherwise.

    A path that is None was not asked for. `agents` are specs, whose files are inputs too.
    """
    read = [*filter(None, inputs), *(str(file) for spec in agents for file in files_of(spec))]
    taken = dict.fromkeys(map(_real, read), "is read by this command")
    for path in paths:
        if path is None:
            continue
        if _real(path) in taken:
            raise InvalidInput(f"{path}: {taken[_real(path)]}; outputs need a file of their own")
        taken[_real(path)] = "is named twice"
        if not is_stdout(path):
            files.check_writable(path)


def write(path: str, text: str) -> None:
    if is_stdout(path):
        sys.stdout.write(text)
    else:
        files.write_whole(path, text.encode(errors="replace"))


def unused(path: Path) -> Path:
    """The first free one of name, name-2, name-3, …"""
    others = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(free for free in itertools.chain([path], others) if not free.exists())


def _real(path: str) -> str:
    return _STDOUT[0] if is_stdout(path) else os.path.realpath(os.path.expanduser(path))
