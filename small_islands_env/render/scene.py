"""The whole picture of a position: the chart on the left, the supply and the seats on the right."""

from small_islands_env.render import icons, panels, tiles, words
from small_islands_env.render.coasts import TILE
from small_islands_env.render.colours import DEEP, GOLD, MUTED, PAPER
from small_islands_env.render.markup import at, box, document, label, line
from small_islands_env.render.pieces import Board, Mark
from small_islands_env.render.position import Position

WIDTH, HEIGHT = 1280, 800

_MARGIN, _TOP, _CHART_HEIGHT = 16, 56, 684
_ONE_COLUMN, _TWO_COLUMNS = 464, 728
_AXIS = 26  # room for the coordinates
_LEGEND = (
    *((Mark(kind), kind) for kind in ("flower", "fruit", "leaf", "temple", "port")),
    (Mark("spot"), "free spot"),
    (Mark("house", 0), "seat 0's house"),
    (Mark("fruit", 0, "leaf"), "token on a leaf"),
)


def draw(position: Position, caption: str) -> str:
    status = words.status(position)
    note = " · ".join(filter(None, (caption, words.viewpoint(position))))
    crowded = position.observer is None and len(position.players) > 2  # with everyone's cards
    side = _TWO_COLUMNS if crowded else _ONE_COLUMN
    height = _CHART_HEIGHT if crowded else HEIGHT - _TOP - _MARGIN  # the legend runs on below two
    return document(
        WIDTH,
        HEIGHT,
        f"Small Islands. {status}",
        icons.definitions(),
        box(0, 0, WIDTH, HEIGHT, PAPER),
        label(_MARGIN + 2, 37, status, 23, bold=True),
        label(WIDTH - _MARGIN - 2, 36, note, 15, MUTED, anchor="end"),
        at(_MARGIN, _TOP, _chart(position.board, WIDTH - side - 3 * _MARGIN)),
        at(_MARGIN, HEIGHT - 31, _legend()),
        at(WIDTH - _MARGIN - side, _TOP, panels.draw(position, side, height, 1 + crowded)),
    )


def _chart(board: Board, width: int) -> str:
    height, (xs, ys) = _CHART_HEIGHT, board.span()
    size = min(132, (width - _AXIS - 20) / len(xs), (height - _AXIS - 20) / len(ys))
    # The top left of cell 0,0.
    left = (width + _AXIS - size * len(xs)) / 2 - size * xs[0]
    top = (height + _AXIS - size * len(ys)) / 2 + size * ys[-1]
    parts, grid, pale, small = [], "", "#a9c8dc", min(13, size / 2)
    for x in range(-int(left // size), int((width - left) // size) + 1):
        if (edge := left + x * size) > _AXIS:
            grid += f"M{edge:.1f} {_AXIS}V{height}"
        if _AXIS < edge + size / 2 < width - 10:
            parts.append(label(edge + size / 2, 18, x, small, pale, anchor="middle"))
    for y in range(-int((height - top) // size), int(top // size) + 1):
        if (edge := top - y * size) > _AXIS:
            grid += f"M{_AXIS} {edge:.1f}H{width}"
        if _AXIS < edge + size / 2 < height - 10:
            parts.append(label(15, edge + size / 2 + 4, y, small, pale, anchor="middle"))
    pieces = [at(x * TILE, -y * TILE, drawing) for (x, y), drawing in tiles.laid(board).items()]
    x, y = board.last_laid
    newest = box(x * TILE, -y * TILE, TILE, TILE, "none", stroke=GOLD, stroke_width=3, rx=3)
    sea = box(0, 0, width, height, DEEP, rx=10) + line(grid, "#26526f", 1)
    return sea + "".join(parts) + at(left, top, *pieces, newest, scale=size / TILE)


def _legend() -> str:
    newest = box(-9, -9, 18, 18, DEEP, stroke=GOLD, stroke_width=2.5, rx=2)
    drawn, x = "", 14.0
    for art, name in (*((icons.mark(mark), name) for mark, name in _LEGEND), (newest, "newest")):
        drawn += at(x, 0, art, scale=0.9) + label(x + 16, 5, name, 13)
        x += 37 + 6.1 * len(name)
    return drawn
