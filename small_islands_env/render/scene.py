"""The whole picture of a position: the chart on the left, the supply and the seats on the right."""

from collections.abc import Mapping, Sequence
from itertools import count

from small_islands_env.components import Tile
from small_islands_env.render import icons, tiles, words
from small_islands_env.render.board import Cell, Face, Mark, span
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
    shortened,
    wrap,
)
from small_islands_env.render.position import Player, Position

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
_GAP, _NARROW = 8, 440  # between panels; a width too small for the cards' formulas
_PRIMER = (
    "Players take turns to lay a tile, land to land and sea to sea. When a ship lands, each shows "
    "the secret card it plays, builds houses on islands that have what the card needs, and scores."
)


def draw(position: Position, caption: str) -> str:
    status = words.status(position)
    note = " · ".join(filter(None, (caption, words.viewpoint(position))))
    crowded = position.observer is None and len(position.players) > 2  # with everyone's cards
    side = _TWO_COLUMNS if crowded else _ONE_COLUMN
    height = _CHART_HEIGHT if crowded else HEIGHT - _TOP - _MARGIN  # the legend runs on below two
    board = position.board
    pieces = dict.fromkeys(board.open_cells, tiles.open_cell()) | tiles.laid(board)
    return document(
        WIDTH,
        HEIGHT,
        f"Small Islands. {status}",
        icons.definitions(),
        box(0, 0, WIDTH, HEIGHT, PAPER),
        label(_MARGIN + 2, 37, status, 23, bold=True),
        label(WIDTH - _MARGIN - 2, 36, note, 15, MUTED, anchor="end"),
        at(_MARGIN, _TOP, chart(pieces, WIDTH - side - 3 * _MARGIN, _CHART_HEIGHT, board.newest)),
        at(_MARGIN, HEIGHT - 31, _legend(bool(board.open_cells))),
        at(WIDTH - _MARGIN - side, _TOP, _panels(position, side, height, 1 + crowded)),
    )


def chart(pieces: Mapping[Cell, str], width: int, height: int, newest: Cell | None = None) -> str:
    """The drawings of some cells on the open sea, with coordinates."""
    xs, ys = span(pieces)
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
    drawn = [at(x * TILE, -y * TILE, drawing) for (x, y), drawing in pieces.items()]
    if newest:
        x, y = newest
        drawn.append(
            box(x * TILE, -y * TILE, TILE, TILE, "none", stroke=GOLD, stroke_width=3, rx=3)
        )
    sea = box(0, 0, width, height, DEEP, rx=10) + line(grid, "#26526f", 1)
    return sea + "".join(parts) + at(left, top, *drawn, scale=size / TILE)


def _legend(open_cells: bool) -> str:
    newest = box(-9, -9, 18, 18, DEEP, stroke=GOLD, stroke_width=2.5, rx=2)
    entries = [*((icons.mark(mark), name) for mark, name in _LEGEND), (newest, "newest")]
    if open_cells:
        cell = box(0, 0, TILE, TILE, DEEP) + tiles.open_cell()
        entries.append((at(-12, -12, cell, scale=0.24), "allowed cell"))
    drawn, x = "", 14.0
    for art, name in entries:
        drawn += at(x, 0, art, scale=0.9) + label(x + 16, 5, name, 13)
        x += 37 + 6.1 * len(name)
    return at(0, 0, drawn, scale=min(1, (WIDTH - _ONE_COLUMN - _MARGIN) / x))


def _panels(position: Position, width: float, height: float, columns: int) -> str:
    """The supply, and the seats in rows below it. Too many are drawn wider, then shrunk to fit."""
    for scale in (0.97**n for n in count()):
        (drawn, y), step = _supply(position, width / scale), (width / scale + _GAP) / columns
        seats = [_player(position, player, step - _GAP) for player in position.players]
        y += _GAP
        for first in range(0, len(seats), columns):
            row = seats[first : first + columns]
            drawn += "".join(at(n * step, y, panel) for n, (panel, _) in enumerate(row))
            y += max(tall for _, tall in row) + _GAP
        if (y - _GAP) * scale <= height:
            break
    primer = wrap(_PRIMER, width - 24, 13)
    if y * scale + 17 * len(primer) <= height:
        for n, text in enumerate(reversed(primer)):
            drawn += label(12, height - 6 - 17 * n, text, 13, MUTED)
    return at(0, 0, drawn, scale=scale)


def _panel(width: float, height: float, *parts: str, lit: bool = False) -> tuple[str, float]:
    edge = {"stroke": "#e0a400", "stroke_width": 2.5} if lit else {"stroke": RULE}
    return box(0, 0, width, height, PANEL, rx=10, **edge) + "".join(parts), height


def _row(row: Sequence[Tile | None], size: float) -> str:
    drawn = ""
    for n, tile in enumerate(row):
        x = n * (size + 7)
        art = tiles.tile(Face.printed(tile)) if tile else tiles.back()
        drawn += at(x, 0, art, scale=size / TILE)
        if tile:
            small = min(11.5, 1.7 * size / len(tile.name))
            drawn += label(x + size / 2, size + 12, tile.name, small, MUTED, anchor="middle")
    return drawn


def _supply(position: Position, width: float) -> tuple[str, float]:
    title = "Market" if position.market else "Market (empty)"
    parts = [label(12, 22, title, 15, bold=True), at(12, 31, _row(position.market, 72))]
    facts = words.supply(position)[position.phase == "over" :]
    lines = [text for fact in facts for text in wrap(fact, width - 270, 13.5)]
    parts += [label(262, 22 + 17 * n, text, 13.5) for n, text in enumerate(lines)]
    y = 14 + 17 * max(len(lines), 3)
    if position.upcoming:
        parts += [label(262, y + 27, "Next:", 13.5), at(302, y, _row(position.upcoming, 38))]
    y = max(123, y + 58 * bool(position.upcoming))
    notes = [text for fact in words.watchers(position) for text in wrap(fact, width - 24, 13.5)]
    parts += [label(12, y + 13 + 19 * n, text, 13.5) for n, text in enumerate(notes)]
    return _panel(width, y + 19 * len(notes) + 4 * bool(notes), *parts)


def _player(position: Position, player: Player, width: float) -> tuple[str, float]:
    seat, roomy = player.seat, len(position.players) < 3
    size = 72 if roomy else 56 if width > _NARROW else 40
    left, top = width - 5 - 3 * (size + 7), 20 * bool(player.agent)
    parts = [
        at(24, 23, icons.house(seat), scale=1.1),
        label(44, 30, player.name, 18, bold=True),
        label(left - 50, 31, words.score(player), 24, anchor="end", bold=True),
        label(left - 46, 31, "points", 13, MUTED),
        label(12, 55, _holdings(player), 13, MUTED),
        at(left, 10, _row(player.hand, size)),
    ]
    held = [icons.ship(seat)] if player.has_ship else []
    held += [icons.token(token, seat) for token in player.tokens]
    parts += [at(24 + 28 * n, 76 if roomy else 72, art, scale=0.95) for n, art in enumerate(held)]
    y = 66.0 if player.automaton else max(size + 30.0, 89)
    for role, card in player.cards:
        drawing, height = icons.card(card, width - 20, role, formula=width > _NARROW)
        parts.append(at(10, y, drawing))
        y += height + 4
    agent = label(12, 22, shortened(player.agent, int(width / 8.4)), 15, bold=True) if top else ""
    to_move = position.phase != "over" and seat == position.seat
    return _panel(width, top + y + 4, agent, at(0, top, *parts), lit=to_move)


def _holdings(player: Player) -> str:
    parts = [f"{words.counted(player.houses_left, 'house')} left"]
    if player.discoveries:
        parts.append(f"discovered {words.discoveries(player)}")
    return ", ".join(parts)
