"""Drawings of single tiles and ships, each 100 units wide, with the origin at the top left."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from small_islands_env.render import coasts, icons
from small_islands_env.render.board import Board, Cell, Face, Mark
from small_islands_env.render.coasts import TILE, Outline
from small_islands_env.render.markup import (
    DEEP,
    FOAM,
    GRASS,
    SAND,
    SEA,
    SHALLOWS,
    at,
    box,
    element,
    label,
    line,
    path,
)
from small_islands_env.typing import Array

_WAVE = "q3 3 6 0t6 0"
_EDGE = box(0, 0, TILE, TILE, "none", stroke=DEEP, stroke_opacity=0.16, stroke_width=0.8)
_WATER = box(-0.3, -0.3, TILE + 0.6, TILE + 0.6, SEA)  # a little larger, so that no seam shows


@lru_cache(maxsize=2048)
def tile(face: Face) -> str:
    name, shapes = face.tile.name, _shapes(face)
    shore = "".join(
        _curve(coasts.turned(coast, face.rotation))
        for shape in shapes
        for coast in coasts.coasts(shape, name)
    )
    land = "".join(region(face, letter) for letter in range(len(shapes)))
    taken = {(corner + face.rotation) % 4 for shape in shapes for corner in shape.corners}
    drawn = _WATER + _waves(taken)
    drawn += line(shore, SHALLOWS, 24) + line(shore, FOAM, 11) if shore else ""
    drawn += path(land, GRASS, stroke=GRASS, stroke_width=0.6) if land else ""
    drawn += line(shore, SAND, 7.5) if shore else ""
    marks = (
        at(x, y, icons.mark(mark), scale=2 * radius / icons.SIZE)
        for letter in range(len(shapes))
        for mark, x, y, radius in placed(face, letter)
    )
    return drawn + _EDGE + "".join(marks)


def placed(face: Face, letter: int) -> Iterator[tuple[Mark, float, float, float]]:
    """Each mark of a region, with its x, y and radius. Ports are moored off the coast."""
    shape, marks = _shapes(face)[letter], face.marks[letter]
    moored = [mark for mark in marks if mark.kind == "port" and len(shape.corners) < 4]
    for group in filter(None, (moored, [mark for mark in marks if mark not in moored])):
        if group is moored:
            places, radius = coasts.moorings(shape, face.tile.name, len(group)), 10.5
        else:
            places, radius = coasts.stands(shape, len(group))
        for mark, (x, y) in zip(group, coasts.turned(places, face.rotation).tolist(), strict=True):
            yield mark, x, y, radius


@lru_cache(maxsize=2048)
def region(face: Face, letter: int) -> str:
    """The outline of one region, as the data of a path."""
    points = coasts.turned(coasts.outline(_shapes(face)[letter], face.tile.name), face.rotation)
    return "M" + " ".join(f"{x:.0f} {y:.0f}" for x, y in points) + "Z"


def ship(seat: int | None) -> str:
    wake = element("ellipse", cx=50, cy=77, rx=39, ry=8, fill=SHALLOWS)
    ripple = line("M17 80" + _WAVE + "t6 0" * 9, FOAM, 2, stroke_linecap="round")
    return _WATER + _EDGE + wake + at(50, 48, icons.ship(seat), scale=2.8) + ripple


def laid(board: Board) -> dict[Cell, str]:
    ships = {cell: ship(seat) for cell, seat in board.ships.items()}
    return {cell: tile(face) for cell, face in board.faces.items()} | ships


def open_cell() -> str:
    """An empty cell that may be used, on a board that allows only some."""
    edge = {"stroke": SHALLOWS, "stroke_width": 2, "stroke_dasharray": "7 5"}
    return box(5, 5, TILE - 10, TILE - 10, "#215878", rx=6, **edge)


def back() -> str:
    """A tile that the viewer does not know."""
    frame = box(8, 8, 84, 84, "none", stroke=SHALLOWS, stroke_width=2, rx=6)
    return box(0, 0, TILE, TILE, DEEP) + frame + label(50, 66, "?", 46, SHALLOWS, anchor="middle")


def _shapes(face: Face) -> list[Outline]:
    return [Outline(region.corners, len(face.tile.regions) > 1) for region in face.tile.regions]


def _waves(land: set[int]) -> str:
    starts = ("76 13", "74 87", "10 88", "12 14")  # by corner
    waves = "".join(f"M{start}{_WAVE}" for corner, start in enumerate(starts) if corner not in land)
    return line(waves, SHALLOWS, 1.4, stroke_linecap="round") if waves else ""


def _curve(points: Array) -> str:
    """A smooth path along the points, which leaves and meets the tile's edges at right angles."""
    points = points.copy()
    for end, inner in ((0, 1), (-1, -2)):
        along_edge = np.isclose(points[end], TILE / 2)
        points[inner, along_edge] = TILE / 2
    ends = np.vstack(((points[1:-2] + points[2:-1]) / 2, points[-1:]))
    steps = (
        f"{a:.1f} {b:.1f} {x:.1f} {y:.1f}"
        for (a, b), (x, y) in zip(points[1:-1], ends, strict=True)
    )
    return f"M{points[0, 0]:.0f} {points[0, 1]:.0f}Q{' '.join(steps)}"
