"""Pictures of a game: text, SVG and pixels.

Each shows what `seat` knows; by default, the seat to move. `seat="all"` is privileged: it shows
every seat's tiles, cards and discovery tokens, and the top of the pile.
"""

from typing import TYPE_CHECKING

from small_islands_env.render.ascii import describe
from small_islands_env.render.raster import rgb
from small_islands_env.render.scene import draw
from small_islands_env.render.view import view_of
from small_islands_env.typing import Bytes

if TYPE_CHECKING:
    from small_islands_env.games.game import Game

__all__ = ["pixels", "svg", "text"]


def text(game: "Game", seat: int | str | None = None) -> str:
    """A map in ASCII, then the islands, the market and the seats in words."""
    return describe(view_of(game, seat))


def svg(game: "Game", seat: int | str | None = None) -> str:
    """A whole SVG document, 1280 by 800."""
    return draw(view_of(game, seat))


def pixels(game: "Game", seat: int | str | None = None) -> Bytes:
    """[800, 1280, 3] The drawing of `svg`, in RGB."""
    return rgb(svg(game, seat))
