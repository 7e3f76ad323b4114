"""The one font of all pictures: Aileron, which is in the public domain and comes with Pillow."""

import base64
from functools import cache

FAMILY = "Aileron, Helvetica, Arial, sans-serif"


@cache
def data() -> bytes:
    from PIL import ImageFont  # not at the top: a program that draws nothing should start quickly

    font = ImageFont.load_default(12)
    assert isinstance(font, ImageFont.FreeTypeFont)
    return font.font_bytes


def css() -> str:
    """Brings the font along, so that an SVG file looks the same in every browser."""
    address = f"data:font/ttf;base64,{base64.b64encode(data()).decode()}"
    return f"@font-face{{font-family:Aileron;src:url({address})}}"
