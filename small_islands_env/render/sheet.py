"""A component set on one sheet: every tile, card and token."""

from collections.abc import Iterator, Sequence

from small_islands_env.components import Card, Components, Tile
from small_islands_env.components.model import DECKS, DIFFICULTIES
from small_islands_env.render import icons, scene, tiles, words
from small_islands_env.render.board import Face, span
from small_islands_env.render.markup import MUTED, PAPER, at, box, document, label

_WIDTH, _MARGIN, _GAP = 1280, 26, 12
_TILE, _TILES_IN_ROW = 112, 10
_CARD = (_WIDTH - 2 * _MARGIN - _GAP) / 2

Row = tuple[str, float]  # a drawing and its height


def draw(components: Components) -> str:
    drawn, y = "", float(_MARGIN)
    for row, height in _rows(components):
        drawn += at(_MARGIN, y, row)
        y += height
    height = round(y + _MARGIN)
    paper = box(0, 0, _WIDTH, height, PAPER)
    return document(_WIDTH, height, components.name, icons.definitions(), paper, drawn)


def _rows(components: Components) -> Iterator[Row]:
    yield label(0, 22, components.name[:80], 26, bold=True), 26
    if components.is_variant:
        yield label(0, 24, words.numbers(components), 15), 30
    if components.board.tiles or components.board.cells:
        yield _heading("The board")
        yield _board(components)
    for title, group in (("starting tile", components.starting_tiles), ("tile", components.tiles)):
        yield _heading(words.counted(len(group), title))
        for first in range(0, len(group), _TILES_IN_ROW):
            yield _tiles(group[first : first + _TILES_IN_ROW])
    for name in DECKS:
        if deck := components.deck(name):
            yield _heading(words.counted(len(deck), name.removesuffix("s")))
            yield from (_cards(deck[first : first + 2]) for first in range(0, len(deck), 2))
    if components.bonus_tokens:
        yield _heading("Bonus tokens, for each player")
        yield _coins([(icons.token(name, 0), name) for name in components.bonus_tokens])
    if components.discovery_tokens:
        yield _heading("Discovery tokens")
        yield _coins([(icons.icon("discovery"), value) for value in components.discovery_tokens])
    if components.solo:
        starts = zip(DIFFICULTIES, components.solo, strict=True)
        yield _heading("The automaton's head start")
        yield label(0, 14, ", ".join(f"{level}: {points}" for level, points in starts)), 20


def _heading(text: str) -> Row:
    return label(0, 34, text, 18, bold=True), 46


def _board(components: Components) -> Row:
    board = components.board
    pieces = dict.fromkeys(board.cells or (), tiles.open_cell())
    places = board.tiles or [(0, 0, 0)]  # without a fixed start, only the first tile has its place
    for tile, (x, y, rotation) in zip(components.starting_tiles, places, strict=False):
        pieces[x, y] = tiles.tile(Face.printed(tile, rotation))
    height = min(60 + _TILE * len(span(pieces)[1]), 800)
    return scene.chart(pieces, _WIDTH - 2 * _MARGIN, height), height


def _tiles(row: Sequence[Tile]) -> Row:
    drawn = ""
    for n, tile in enumerate(row):
        x, size = n * (_TILE + _GAP), min(13, 1.7 * _TILE / len(tile.name))
        drawn += at(x, 0, tiles.tile(Face.printed(tile)), scale=_TILE / 100)
        drawn += label(x + _TILE / 2, _TILE + 15, tile.name, size, MUTED, anchor="middle")
    return drawn, _TILE + 26


def _cards(row: Sequence[Card]) -> Row:
    drawings = [icons.card(card, _CARD / 1.15) for card in row]
    drawn = (at(n * (_CARD + _GAP), 0, art, scale=1.15) for n, (art, _) in enumerate(drawings))
    return "".join(drawn), 1.15 * max(height for _, height in drawings) + 8


def _coins(coins: Sequence[tuple[str, object]]) -> Row:
    drawn = (
        at(20 + 51 * n, 18, art, scale=1.5) + label(20 + 51 * n, 53, name, 13, anchor="middle")
        for n, (art, name) in enumerate(coins)
    )
    return "".join(drawn), 58
