"""A square table of coloured cells, such as the arena's cross-table."""

from collections.abc import Sequence

from small_islands_env.render.markup import MUTED, box, document, label, shortened

_CELL_WIDTH, _CELL_HEIGHT, _MARGIN, _TOP = 104, 62, 24, 108
_LETTER, _LONGEST_NAME, _LEAST_WIDTH = 8.5, 40, 560
Cell = tuple[str, str, str] | None  # its colour, its text and a smaller text; None for a dash


def heat_map(title: str, note: str, names: Sequence[str], cells: Sequence[Sequence[Cell]]) -> str:
    """SVG of `cells[row][column]`, with the same numbered names on rows and columns."""
    rows = [f"{place}  {shortened(name, _LONGEST_NAME)}" for place, name in enumerate(names, 1)]
    left, note = _MARGIN + _LETTER * max(map(len, rows)) + 12, shortened(note, 170)
    width = max(left + _CELL_WIDTH * len(rows) + _MARGIN, _LEAST_WIDTH, 7 * len(note) + _MARGIN)
    height = _TOP + _CELL_HEIGHT * len(rows) + _MARGIN
    parts = [box(0, 0, width, height, "#ffffff"), label(_MARGIN, 38, title, 19, bold=True)]
    parts.append(label(_MARGIN, 60, note, 13, MUTED))
    for n, row in enumerate(cells):
        y, heading = _TOP + n * _CELL_HEIGHT, f"{n + 1}  {shortened(names[n], 11)}"
        parts.append(label(left + (n + 0.5) * _CELL_WIDTH, _TOP - 10, heading, 13, anchor="middle"))
        parts.append(label(_MARGIN, y + _CELL_HEIGHT / 2 + 4, rows[n], 15))
        parts += [_cell(left + column * _CELL_WIDTH, y, cell) for column, cell in enumerate(row)]
    return document(round(width), height, title, *parts)


def _cell(x: float, y: float, cell: Cell) -> str:
    middle = x + _CELL_WIDTH / 2
    if cell is None:
        return box(middle - 6, y + _CELL_HEIGHT / 2, 12, 1, MUTED)
    colour, text, small = cell
    drawn = box(x + 1, y + 1, _CELL_WIDTH - 2, _CELL_HEIGHT - 2, colour, rx=4)
    drawn += label(middle, y + 29, text, 18, anchor="middle", bold=True)
    return drawn + label(middle, y + 47, small, 12, anchor="middle")
