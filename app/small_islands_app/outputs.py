"""The files that a command writes."""

import io
import itertools
import os
import sys
from collections.abc import Collection, Iterable
from pathlib import Path

from PIL import Image

from small_islands_agents.loading import files_of
from small_islands_env import InvalidInput, render
from small_islands_env._plumbing import checks, files
from small_islands_env.typing import Bytes

_STDOUT = ("-", "/dev/stdout")
STILLS = (".svg", ".png")
_FRAME_MS, _LAST_FRAME_MS, _FLAT = 600, 4000, Image.Dither.NONE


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


def kind_of(path: str, kinds: Collection[str]) -> str:
    """The ending of an output file's name, which must be one of `kinds`."""
    ending = Path(path).suffix.lower()
    if ending not in kinds:
        raise InvalidInput(
            f"--out: cannot tell the format of {checks.show(path)} from its ending; "
            + checks.suggest(ending, kinds)
        )
    return ending


def write_still(path: str, svg: str) -> None:
    files.write_whole(path, svg if kind_of(path, STILLS) == ".svg" else render.png(svg))


def write_film(path: str, frames: Iterable[Bytes], palette_from: Bytes) -> None:
    """A GIF. Its frames share one drawing's colours, so each stores only what has changed."""
    palette = Image.fromarray(palette_from).quantize(255, Image.Quantize.MAXCOVERAGE, 2)
    first, *rest = (Image.fromarray(f).quantize(palette=palette, dither=_FLAT) for f in frames)
    durations = [*(_FRAME_MS for _ in rest), _LAST_FRAME_MS]
    film = io.BytesIO()
    first.save(film, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    files.write_whole(path, film.getvalue())
