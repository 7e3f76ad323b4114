"""The colours of all pictures, and writing SVG and its pixels. All text is escaped here."""

import base64
import html
import io
import re
import tempfile
import textwrap
from functools import cache
from pathlib import Path

import numpy as np

from small_islands_env.typing import Bytes

INK, MUTED, PAPER, PANEL, RULE = "#22313b", "#62707a", "#f6f1e4", "#fffdf7", "#ddd5c0"
DEEP, SEA, SHALLOWS, FOAM = "#173f5c", "#3d9bc4", "#6cc3d8", "#d9f4f2"
SAND, GRASS, GOLD, GREY = "#f5e2ab", "#c3dd8c", "#ffcf4a", "#9aa3a9"
SEAT_COLOURS = ("#d9382f", "#ffffff", "#f7c325", "#8348b5")
SEAT_INKS = ("#ffffff", INK, INK, "#ffffff")


_FONTS = "Aileron, Helvetica, Arial, sans-serif"
_LETTER_WIDTH = 0.48  # in font sizes: a little over the mean

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def escape(text: object) -> str:
    return html.escape(_NOT_IN_XML.sub("?", str(text)))


def number(value: float) -> str:
    return f"{round(value, 3):g}"


def element(tag: str, *children: str, **attributes: object) -> str:
    """`children` are markup already. An attribute `stroke_width` is written `stroke-width`."""
    written = "".join(
        f' {key.replace("_", "-")}="{number(value) if isinstance(value, float) else escape(value)}"'
        for key, value in attributes.items()
    )
    return f"<{tag}{written}>{''.join(children)}</{tag}>" if children else f"<{tag}{written}/>"


def at(x: float, y: float, *children: str, scale: float = 1) -> str:
    scaling = "" if scale == 1 else f" scale({number(scale)})"
    return element("g", *children, transform=f"translate({x:.1f} {y:.1f}){scaling}")


def box(x: float, y: float, width: float, height: float, fill: str, **style: object) -> str:
    return element("rect", x=x, y=y, width=width, height=height, fill=fill, **style)


def path(outline: str, fill: str = "none", **style: object) -> str:
    return element("path", d=outline, fill=fill, **style)


def line(outline: str, colour: str, width: float, **style: object) -> str:
    return path(outline, "none", stroke=colour, stroke_width=width, **style)


def disc(radius: float, fill: str, x: float = 0, y: float = 0, **style: object) -> str:
    return element("circle", cx=x, cy=y, r=radius, fill=fill, **style)


def label(
    x: float,
    y: float,
    text: object,
    size: float = 14,
    fill: str = INK,
    *,
    anchor: str = "start",
    bold: bool = False,
) -> str:
    """Text on the baseline `y`. Bold is a stroke, since the font has one weight."""
    style = {"font_size": size, "fill": fill, "text_anchor": anchor}
    style |= {"stroke": fill, "stroke_width": size / 24} if bold else {}
    return element("text", escape(text), x=x, y=y, **style)


def shortened(name: str, letters: int) -> str:
    """Its end is kept, since that is where run folders and options differ."""
    return name if len(name) <= letters else "…" + name[1 - letters :]


def wrap(text: str, width: float, size: float) -> list[str]:
    return textwrap.wrap(text, int(width / (size * _LETTER_WIDTH)))


def document(width: float, height: float, title: str, *children: str) -> str:
    """It brings its font along, so that it looks the same in every browser."""
    font = f"data:font/ttf;base64,{base64.b64encode(_font()).decode()}"
    css = f"@font-face{{font-family:Aileron;src:url({font})}}"
    head = element("title", escape(title)), element("style", css)
    size = {"width": width, "height": height, "viewBox": f"0 0 {number(width)} {number(height)}"}
    style = {"font_family": _FONTS, "style": "max-width:100%;height:auto"}
    return element("svg", *head, *children, xmlns="http://www.w3.org/2000/svg", **size, **style)


@cache
def _font() -> bytes:
    """Aileron, which is in the public domain and comes with Pillow."""
    from PIL import ImageFont  # not at the top: a program that draws nothing should start quickly

    font = ImageFont.load_default(12)
    assert isinstance(font, ImageFont.FreeTypeFont)
    return font.font_bytes


def png(svg: str) -> bytes:
    """The content of a PNG file, from one of this package's SVG documents."""
    import resvg_py

    with tempfile.TemporaryDirectory() as folder:  # resvg takes fonts only as files
        file = Path(folder, "font.ttf")
        file.write_bytes(_font())
        return resvg_py.svg_to_bytes(svg, skip_system_fonts=True, font_files=[str(file)])


def rgb(svg: str) -> Bytes:
    """[H, W, 3]"""
    from PIL import Image

    return np.array(Image.open(io.BytesIO(png(svg))).convert("RGB"))
