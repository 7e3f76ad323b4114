"""The cross-table as a picture."""

import numpy as np

from small_islands_agents.arena.intervals import Estimate
from small_islands_agents.arena.results import Result
from small_islands_env.render.markup import INK, MUTED, box, document, label

_CELL_WIDTH, _CELL_HEIGHT, _MARGIN, _TOP = 104, 62, 24, 108
_LETTER, _LONGEST_NAME, _LEAST_WIDTH = 8.5, 40, 560
# Orange to blue, which colour-blind readers can tell apart.
_BEHIND, _LEVEL, _AHEAD = (230, 130, 50), (247, 247, 247), (70, 145, 205)


def heat_map(result: Result) -> str:
    """SVG, with the agents in the order of their ratings, so that a cycle breaks the pattern."""
    order = result.ranking
    names = [
        f"{place}  {_short(result.names[a], _LONGEST_NAME)}" for place, a in enumerate(order, 1)
    ]
    left = _MARGIN + _LETTER * max(map(len, names)) + 12
    note = (
        f"{_short(result.rules.summary(), 120)}, {result.games:,} games. 95% intervals over deals."
    )
    width = max(left + _CELL_WIDTH * len(order) + _MARGIN, _LEAST_WIDTH, 7 * len(note) + _MARGIN)
    height = _TOP + _CELL_HEIGHT * len(order) + _MARGIN
    title = "How often the row scores more than the column"
    parts = [
        box(0, 0, width, height, "#ffffff"),
        label(_MARGIN, 38, title, 19, bold=True),
        label(_MARGIN, 60, note, 13, MUTED),
    ]
    for row, agent in enumerate(order):
        y, heading = _TOP + row * _CELL_HEIGHT, f"{row + 1}  {_short(result.names[agent], 11)}"
        parts.append(
            label(left + (row + 0.5) * _CELL_WIDTH, _TOP - 10, heading, 13, anchor="middle")
        )
        parts.append(label(_MARGIN, y + _CELL_HEIGHT / 2 + 4, names[row], 15))
        for column, rival in enumerate(order):
            parts += _cell(left + column * _CELL_WIDTH, y, result.cross_table[agent][rival])
    return document(round(width), height, title, *parts)


def colour(share: float) -> str:
    shades = np.transpose([_BEHIND, _LEVEL, _AHEAD])
    return "#" + "".join(f"{round(np.interp(share, [0, 0.5, 1], s)):02x}" for s in shades)


def _cell(x: float, y: float, cell: Estimate | None) -> list[str]:
    middle = x + _CELL_WIDTH / 2
    if cell is None:
        return [box(middle - 6, y + _CELL_HEIGHT / 2, 12, 1, MUTED)]
    bounds = f"{100 * cell.low:.1f} to {100 * cell.high:.1f}"
    return [
        box(x + 1, y + 1, _CELL_WIDTH - 2, _CELL_HEIGHT - 2, colour(cell.mean), rx=4),
        label(middle, y + 29, f"{cell.mean:.1%}", 18, INK, anchor="middle", bold=True),
        label(middle, y + 47, bounds, 12, INK, anchor="middle"),
    ]


def _short(name: str, letters: int) -> str:
    """Its end is kept, since that is where run folders and options differ."""
    return name if len(name) <= letters else "…" + name[1 - letters :]
