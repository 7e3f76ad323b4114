"""Writing drawings to files: stills, and films of whole games."""

import io
from collections.abc import Collection, Iterable
from pathlib import Path

from PIL import Image

from small_islands_env import InvalidInput, render
from small_islands_env._plumbing import checks, files
from small_islands_env.typing import Bytes

STILLS = (".svg", ".png")
_FRAME_MS, _LAST_FRAME_MS, _FLAT = 600, 4000, Image.Dither.NONE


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
