"""From SVG to pixels, with resvg and the font that comes with Pillow: the same on every machine."""

import io
import tempfile
from pathlib import Path

import numpy as np

from small_islands_env.engine.constants import Bytes


def png(svg: str, zoom: float = 1) -> bytes:
    import resvg_py  # not at the top: an environment that draws nothing should start quickly
    from PIL import ImageFont

    font = ImageFont.load_default(12)
    assert isinstance(font, ImageFont.FreeTypeFont)
    with tempfile.TemporaryDirectory() as folder:  # resvg takes fonts only as files
        file = Path(folder, "font.ttf")
        file.write_bytes(font.font_bytes)
        return resvg_py.svg_to_bytes(svg, zoom=zoom, skip_system_fonts=True, font_files=[str(file)])


def rgb(svg: str) -> Bytes:
    """[H, W, 3]"""
    from PIL import Image

    return np.array(Image.open(io.BytesIO(png(svg))).convert("RGB"))
