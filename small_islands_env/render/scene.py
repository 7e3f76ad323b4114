"""The whole picture of a position: the chart on the left, the supply and the seats on the right."""

from collections.abc import Sequence

from small_islands_env.components import Tile
from small_islands_env.render import cards, icons, tiles, words
from small_islands_env.render.coasts import TILE
from small_islands_env.render.markup import (
    DEEP,
    GOLD,
    MUTED,
    PANEL,
    PAPER,
    RULE,
    at,
    box,
    document,
    label,
    line,
    wrap,
)
from small_islands_env.render.pieces import Board, Face, Mark
from small_islands_env.render.view import Player, View

WIDTH, HEIGHT = 1280, 800
Bounds = tuple[range, range]  # the columns and the rows that a chart shows

_MARGIN, _TOP, _COLUMN = 16, 56, 464
_CHART = (WIDTH - _COLUMN - 3 * _MARGIN, 684)
_AXIS = 26  # room for the coordinates
_PRIMER = (
    "Players take turns to lay a tile, land to land and sea to sea. When a ship lands, each shows "
    "the secret card it plays, builds houses on islands that have what the card needs, and scores."
)
_LEGEND = (
    *((Mark(kind), kind) for kind in ("flower", "fruit", "leaf", "temple", "port")),
    (Mark("spot"), "free spot"),
    (Mark("house", 0), "seat 0's house"),
    (Mark("fruit", 0, "leaf"), "token on a leaf"),
)


def draw(view: View, bounds: Bounds | None = None, caption: str = "") -> str:
    """`bounds` keeps the chart still over the frames of a film."""
    status = words.status(view)
    note = " · ".join(filter(None, (caption, words.viewpoint(view))))
    return document(
        WIDTH,
        HEIGHT,
        f"Small Islands. {status}",
        icons.definitions(),
        box(0, 0, WIDTH, HEIGHT, PAPER),
        label(_MARGIN + 2, 37, status, 23, bold=True),
        label(WIDTH - _MARGIN - 2, 36, note, 15, MUTED, anchor="end"),
        at(_MARGIN, _TOP, _chart(view.board, bounds or bounds_of(view.board))),
        at(_MARGIN, HEIGHT - 31, _legend()),
        at(WIDTH - _MARGIN - _COLUMN, _TOP, _column(view)),
    )


def bounds_of(board: Board) -> Bounds:
    xs, ys = (
        range(min(axis), max(axis) + 1) for axis in zip(*board.faces, *board.ships, strict=True)
    )
    return xs, ys


def _chart(board: Board, bounds: Bounds) -> str:
    (width, height), (xs, ys) = _CHART, bounds
    size = min(132, (width - _AXIS - 20) / len(xs), (height - _AXIS - 20) / len(ys))
    # The top left of cell 0,0.
    left = (width + _AXIS - size * len(xs)) / 2 - size * xs[0]
    top = (height + _AXIS - size * len(ys)) / 2 + size * ys[-1]
    parts, grid, pale = [], "", "#a9c8dc"
    for x in range(-int(left // size), int((width - left) // size) + 1):
        if (edge := left + x * size) > _AXIS:
            grid += f"M{edge:.1f} {_AXIS}V{height}"
        if _AXIS < edge + size / 2 < width - 10:
            parts.append(label(edge + size / 2, 18, x, min(13, size / 2), pale, anchor="middle"))
    for y in range(-int((height - top) // size), int(top // size) + 1):
        if (edge := top - y * size) > _AXIS:
            grid += f"M{_AXIS} {edge:.1f}H{width}"
        if _AXIS < edge + size / 2 < height - 10:
            parts.append(
                label(15, edge + size / 2 + 4, y, min(13, size / 2), pale, anchor="middle")
            )
    art = {cell: tiles.tile(face) for cell, face in board.faces.items()}
    art |= {cell: tiles.ship(seat) for cell, seat in board.ships.items()}
    pieces = [at(x * TILE, -y * TILE, drawing) for (x, y), drawing in art.items()]
    x, y = board.last_laid
    newest = box(x * TILE, -y * TILE, TILE, TILE, "none", stroke=GOLD, stroke_width=3, rx=3)
    return "".join(
        (
            box(0, 0, width, height, DEEP, rx=10),
            line(grid, "#26526f", 1),
            *parts,
            at(left, top, *pieces, newest, scale=size / TILE),
        )
    )


def _legend() -> str:
    newest = box(-9, -9, 18, 18, DEEP, stroke=GOLD, stroke_width=2.5, rx=2)
    drawn, x = "", 14.0
    for art, name in (*((icons.mark(mark), name) for mark, name in _LEGEND), (newest, "newest")):
        drawn += at(x, 0, art, scale=0.9) + label(x + 16, 5, name, 13)
        x += 37 + 6.1 * len(name)
    return drawn


def _column(view: View) -> str:
    drawn, y = "", 0.0
    for panel, height in (_supply(view), *(_player(view, player) for player in view.players)):
        drawn += at(0, y, panel)
        y += height + 8
    room = HEIGHT - _TOP - _MARGIN
    primer, height = _primer()
    if y + height <= room:
        drawn += at(0, room - height, primer)
    return at(0, 0, drawn, scale=min(1, (room + 8) / y))


def _primer() -> tuple[str, float]:
    lines = wrap(_PRIMER, _COLUMN - 24, 13)
    texts = (label(12, 14 + 17 * n, text, 13, MUTED) for n, text in enumerate(lines))
    return "".join(texts), 17 * len(lines) + 4


def _panel(height: float, *parts: str, lit: bool = False) -> tuple[str, float]:
    edge = {"stroke": "#e0a400", "stroke_width": 2.5} if lit else {"stroke": RULE}
    return box(0, 0, _COLUMN, height, PANEL, rx=10, **edge) + "".join(parts), height


def _row(row: Sequence[Tile | None], size: float) -> str:
    drawn = ""
    for n, tile in enumerate(row):
        x = n * (size + 7)
        drawn += at(
            x, 0, tiles.tile(Face.printed(tile)) if tile else tiles.back(), scale=size / TILE
        )
        if tile:
            small = min(11.5, 1.7 * size / len(tile.name))
            drawn += label(x + size / 2, size + 12, tile.name, small, MUTED, anchor="middle")
    return drawn


def _supply(view: View) -> tuple[str, float]:
    title = "Market" if view.market else "Market (empty)"
    parts = [label(12, 22, title, 15, bold=True), at(12, 31, _row(view.market, 72))]
    y = 22
    for sentence in words.supply(view)[view.phase == "over" :]:
        parts.append(label(262, y, sentence, 13.5))
        y += 17
    if view.upcoming:
        parts += [label(262, 92, "Next:", 13.5), at(302, 65, _row(view.upcoming, 38))]
    return _panel(123, *parts)


def _player(view: View, player: Player) -> tuple[str, float]:
    seat, roomy = player.seat, len(view.players) < 3
    size = 72 if roomy else 56
    left = _COLUMN - 5 - 3 * (size + 7)
    parts = [
        at(24, 23, icons.house(seat), scale=1.1),
        label(44, 30, player.name, 18, bold=True),
        label(left - 14, 31, words.score(player), 24, anchor="end", bold=True),
        label(12, 55, _holdings(player), 13, MUTED),
        at(left, 10, _row(player.hand, size)),
    ]
    held = [icons.ship(seat)] if player.has_ship else []
    held += [icons.token(token, seat) for token in player.tokens]
    parts += [at(24 + 28 * n, 76 if roomy else 72, art, scale=0.95) for n, art in enumerate(held)]
    y = 66.0 if player.automaton else max(size + 30.0, 89)
    for role, card in player.cards:
        drawing, height = cards.card(card, _COLUMN - 20, role)
        parts.append(at(10, y, drawing))
        y += height + 4
    return _panel(y + 4, *parts, lit=view.phase != "over" and seat == view.seat)


def _holdings(player: Player) -> str:
    parts = [f"{words.counted(player.houses_left, 'house')} left"]
    if player.discoveries:
        values = ("?" if value is None else str(value) for value in player.discoveries)
        parts.append(f"discoveries {' '.join(values)}")
    return ", ".join(parts)
