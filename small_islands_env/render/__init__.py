"""Pictures of a game or of a component set: text, SVG and pixels.

Each shows what `seat` knows; by default, the seat to move. `seat="all"` is privileged: it shows
every seat's tiles, cards and discovery tokens, and the top of the pile. `names`, one for each
player, say who plays which colour.
"""

from collections.abc import Sequence

from small_islands_env.components import Components
from small_islands_env.render import ascii, scene, sheet, web
from small_islands_env.render.cross_table import heat_map
from small_islands_env.render.markup import png, rgb
from small_islands_env.render.position import Drawable, position_of
from small_islands_env.typing import Bytes

__all__ = ["heat_map", "parts", "pixels", "png", "svg", "text"]


def text(
    game: Drawable | Components, seat: int | str | None = None, *, names: Sequence[str] = ()
) -> str:
    """A map in ASCII, then all else in words. Of a component set: how much it has of each thing."""
    if isinstance(game, Components):
        return ascii.inventory(game)
    return ascii.describe(position_of(game, seat, names))


def svg(
    game: Drawable | Components,
    seat: int | str | None = None,
    caption: str = "",
    *,
    names: Sequence[str] = (),
) -> str:
    """An SVG document, 1280 by 800. Of a component set: a sheet of all its tiles and cards."""
    if isinstance(game, Components):
        return sheet.draw(game)
    return scene.draw(position_of(game, seat, names), caption)


def pixels(
    game: Drawable | Components,
    seat: int | str | None = None,
    caption: str = "",
    *,
    names: Sequence[str] = (),
) -> Bytes:
    """[800, 1280, 3] The drawing of `svg`, in RGB."""
    return rgb(svg(game, seat, caption, names=names))


def parts(game: Drawable | Components, seat: int | str | None = None) -> web.Json:
    """The words and drawings of `svg` one by one, as JSON values, for a web page of your own."""
    return web.art(game) if isinstance(game, Components) else web.frame(position_of(game, seat))
