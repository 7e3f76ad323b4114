"""From SVG to pixels, with resvg. It needs no library or font of the system."""

import io
import tempfile
from pathlib import Path

import numpy as np

from small_islands_env.render import font
from small_islands_env.typing import Bytes


def png(svg: str) -> bytes:
    """The content of a PNG file, from one of this package's SVG documents."""
    import resvg_py

    with tempfile.TemporaryDirectory() as folder:  # resvg takes fonts only as files
        file = Path(folder, "font.ttf")
        file.write_bytes(font.data())
        return resvg_py.svg_to_bytes(svg, skip_system_fonts=True, font_files=[str(file)])


def rgb(svg: str) -> Bytes:
    """[H, W, 3]"""
    from PIL import Image

    return np.array(Image.open(io.BytesIO(png(svg))).convert("RGB"))
