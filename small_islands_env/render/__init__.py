"""Pictures of a game: text, SVG and pixels.

Each shows what `seat` knows; by default, the seat to move. `reveal` is privileged: it shows every
seat's tiles, cards and discovery tokens, and the top of the pile.
"""

from typing import TYPE_CHECKING

from small_islands_env.engine.constants import Bytes
from small_islands_env.render.ascii import describe
from small_islands_env.render.raster import rgb
from small_islands_env.render.scene import draw
from small_islands_env.render.view import view_of
from small_islands_env.render.window import Window

if TYPE_CHECKING:
    from small_islands_env.game import Game

__all__ = ["Window", "pixels", "svg", "text"]


def text(game: "Game", seat: int | None = None, *, reveal: bool = False) -> str:
    """A map in ASCII, then the islands, the market and the seats in words."""
    return describe(view_of(game, seat, reveal=reveal))


def svg(game: "Game", seat: int | None = None, *, reveal: bool = False) -> str:
    """A whole SVG document, 1280 by 800."""
    return draw(view_of(game, seat, reveal=reveal))


def pixels(game: "Game", seat: int | None = None, *, reveal: bool = False) -> Bytes:
    """[800, 1280, 3] The drawing of `svg`, in RGB."""
    return rgb(svg(game, seat, reveal=reveal))
