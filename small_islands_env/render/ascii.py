"""A position as plain ASCII, for terminals and logs."""

from itertools import product

from small_islands_env.components.model import DECKS, SYMBOLS, Components, Tile
from small_islands_env.render import words
from small_islands_env.render.board import Board, Face, Mark, span
from small_islands_env.render.position import Player, Position

_WIDTH, _HEIGHT = 8, 4  # of a cell, in characters
_LAND, _SEA = ".", "~"
_OPEN_CELL = [" +----+ ", " |open| ", " |cell| ", " +----+ "]
_LETTERS = {"flower": "F", "fruit": "R", "leaf": "L", "temple": "T", "port": "P", "spot": "o"}
_LEGEND = (
    ". land  ~ sea  F flower  R fruit  L leaf  T temple  P port  (lower case: from a token)",
    "o free spot  0-3 that seat's house",
)


def describe(position: Position) -> str:
    lines = [f"{words.status(position)} ({words.viewpoint(position)})"]
    lines += ["; ".join(words.supply(position)), *words.watchers(position), ""]
    lines += [*_map(position.board), "", *_LEGEND, "", "Islands"]
    for island in position.board.islands:
        builders = ", ".join(position.players[seat].name for seat in island.builders)
        builders = builders and f" ({builders})"
        lines.append(f"  {island.name:<8} {words.island(island.counts)}{builders}")
    for title, tiles in (("Market", position.market), ("Top of the pile", position.upcoming)):
        if tiles:
            lines += [title, *(f"  {_tile(tile)}" for tile in tiles)]
    for player in position.players:
        lines += _player(player)
    return "\n".join(line.rstrip() for line in lines) + "\n"


def inventory(components: Components) -> str:
    regions = [r for tile in components.starting_tiles + components.tiles for r in tile.regions]
    symbols = [sum(region.symbols[n] for region in regions) for n in range(len(SYMBOLS))]
    spots = words.counted(sum(region.spots for region in regions), "spot")
    decks = (words.counted(len(components.deck(deck)), deck.removesuffix("s")) for deck in DECKS)
    contents = words.listed([*words.symbols(symbols), spots])
    tokens = f"{len(components.bonus_tokens)} bonus, {len(components.discovery_tokens)} discovery"
    tiles = f"{len(components.starting_tiles)} + {len(components.tiles)}, with {contents}"
    lines = [f"tiles: {tiles}", f"cards: {', '.join(decks)}", f"tokens: {tokens}"]
    if components.is_variant:
        cells, start = components.board.cells, "fixed" if components.board.tiles else "free"
        where = "any cell" if cells is None else f"only {words.counted(len(cells), 'cell')}"
        lines += [f"rules: {words.numbers(components)}", f"board: a {start} start, and {where}"]
    return "\n".join(lines) + "\n"


def _tile(tile: Tile | None) -> str:
    return f"{tile.name} {words.tile(tile)}" if tile else "a hidden tile"


def _player(player: Player) -> list[str]:
    holds = [f"{words.score(player)} points", f"{words.counted(player.houses_left, 'house')} left"]
    if not player.automaton:
        holds.append("ship ready" if player.has_ship else "ship landed")
        holds.append(f"tokens: {' '.join(player.tokens) or 'none'}")
    if player.discoveries:
        holds.append(f"discovered {words.discoveries(player)}")
    agent = player.agent and f", {' '.join(player.agent.split())}"
    return [
        f"{player.name} (seat {player.seat}{agent}): {', '.join(holds)}",
        *(f"  holds   {_tile(tile)}" for tile in player.hand),
        *(f"  {role:<7} {card.name} {'. '.join(words.card(card))}" for role, card in player.cards),
    ]


def _map(board: Board) -> list[str]:
    blocks = {cell: _face(face) for cell, face in board.faces.items()}
    for cell, seat in board.ships.items():
        rows = ("", "|>", r"\__/", "grey" if seat is None else f"ship{seat}")
        blocks[cell] = [row.center(_WIDTH, _SEA) for row in rows]
    blocks |= dict.fromkeys(board.open_cells, _OPEN_CELL)
    xs, ys = span(blocks)
    lines = [" " * 4 + "".join(f"{x:^{_WIDTH}}" for x in xs)]
    for y, row in product(reversed(ys), range(_HEIGHT)):
        cells = (blocks[x, y][row] if (x, y) in blocks else " " * _WIDTH for x in xs)
        lines.append(f"{y if row == 1 else '':>3} {''.join(cells)}")
    return lines


def _face(face: Face) -> list[str]:
    grid = [[_SEA] * _WIDTH for _ in range(_HEIGHT)]
    for region, marks in zip(face.tile.regions, face.marks, strict=True):
        corners = [(corner + face.rotation) % 4 for corner in region.corners]
        land = [place for corner in corners for place in _quarter(corner)]
        if corners in ([0, 2], [2, 0], [1, 3], [3, 1]):  # a neck of land joins the two
            land += product((1, 2), (3, 4))
        for row, column in land:
            grid[row][column] = _LAND
        # A corner holds eight marks. The list of islands counts any that are left out here.
        for (row, column), mark in zip(land, marks, strict=False):
            grid[row][column] = _letter(mark)
    return ["".join(row) for row in grid]


def _quarter(corner: int) -> list[tuple[int, int]]:
    """The rows and columns of a corner's quarter of a cell."""
    top, left = (0, 2, 2, 0)[corner], (4, 4, 0, 0)[corner]
    return [(top + row, left + column) for column in (1, 2, 0, 3) for row in (0, 1)]


def _letter(mark: Mark) -> str:
    if mark.kind == "house":
        return str(mark.seat)
    return _LETTERS[mark.kind] if mark.seat is None else _LETTERS[mark.kind].lower()
