"""The outline of a region, and where things stand on it. A tile is 100 units wide; y points down.

Every coast meets an edge in its middle and at a right angle, so any two tiles that fit join
smoothly. In between, it wanders in a way that the tile's name fixes.
"""

import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from small_islands_env.typing import Array

TILE = 100
_CORNERS = np.array([(100, 0), (100, 100), (0, 100), (0, 0)], float)  # NE, SE, SW, NW
_STEPS = np.linspace(0, 1, 17)[:, None]
_LARGEST_MARK = 13.0  # its radius

# How far a coast's two handles reach into the tile, and how far they lean away from its corner.
_CAPE, _NARROW_CAPE, _COVE = (36, 14), (36, 2), (27, 0)


@dataclass(frozen=True)
class Outline:
    """A region's corners before rotation, and whether it shares the tile with another region."""

    corners: tuple[int, ...]
    shared: bool = False


def turned(points: Array, rotation: int) -> Array:
    """[N, 2] Points after quarter turns of their tile, clockwise."""
    for _ in range(rotation % 4):
        points = np.stack((TILE - points[:, 1], points[:, 0]), axis=1)
    return points


def coasts(shape: Outline, name: str = "") -> list[Array]:
    """Each coast [17, 2], walked with the land on the right. Without a name, it does not wander."""
    land, found = shape.corners, []
    for corner in land:
        if (corner + 1) % 4 in land:
            continue
        if len(land) == 1:
            coast = _around(*(_NARROW_CAPE if shape.shared else _CAPE))[::-1]
        elif (corner + 2) % 4 in land:
            coast = turned(_around(*_COVE), 1)
        else:
            coast = np.hstack((100 - 100 * _STEPS, 50 + 9 * np.sin(np.pi * _STEPS) ** 2))
        found.append(turned(_wandering(coast, f"{name}{corner}") if name else coast, corner))
    return found


def outline(shape: Outline, name: str = "") -> Array:
    """[N, 2] The whole region, clockwise."""
    ahead, points = iter(coasts(shape, name)), []
    for corner in shape.corners:
        points.append(_CORNERS[corner : corner + 1])
        if (corner + 1) % 4 not in shape.corners:
            points.append(next(ahead))
    return np.concatenate(points)


def moorings(shape: Outline, name: str, count: int) -> Array:
    """[count, 2] Places for one or two ports, just off the region's coast."""
    lines = coasts(shape, name)
    steps = (8, 8) if len(lines) == 2 else (3, 13) if shape.shared else (4, 12)
    ends = zip((lines[0], lines[-1]), steps, strict=True)
    return np.array([coast[step] + 7 * _seaward(coast)[step] for coast, step in ends])[:count]


@lru_cache(maxsize=512)
def stands(shape: Outline, count: int) -> tuple[Array, float]:
    """[count, 2] Places spread over the land, and the radius that each has to itself."""
    grid = np.mgrid[1:TILE:2, 1:TILE:2].reshape(2, -1).T.astype(float)
    land = grid[_inside(grid, outline(shape))]
    room = np.minimum(land, TILE - land).min(axis=1) - 1  # to the tile's edge, or to the beach
    for coast in coasts(shape):
        room = np.minimum(room, _distances(land, coast).min(axis=1) - 3)
    for radius in np.arange(_LARGEST_MARK, 2, -0.5):
        free = land[room >= radius]
        if len(free) < count:
            continue
        places = _centres(free, count)
        for _ in range(12):  # push the places apart until their discs no longer overlap
            gaps = _distances(places, places) + np.eye(count) * TILE
            if gaps.min() >= 1.9 * radius:
                return places, float(radius)
            push = (places[:, None] - places) * (2.1 * radius / (gaps[..., None] + 0.1) - 1).clip(0)
            places = free[_distances(places + 0.8 * push.sum(axis=1), free).argmin(axis=1)]
    return _centres(land, count), 2.0


def _around(reach: float, lean: float) -> Array:
    """A curve around the NE corner, from the north edge to the east edge."""
    handles = np.array([(50, 0), (50, reach), (100 - reach, 50), (100, 50)])
    t = _STEPS
    weights = np.hstack(((1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3))
    curve: Array = weights @ handles + np.sin(np.pi * t) ** 2 * (-lean, lean)
    return curve


def _wandering(coast: Array, name: str) -> Array:
    noise = zlib.crc32(name.encode())
    waves, phase = 2 + noise % 3 / 2, noise // 3 % 64 / 10
    swing = 3 * np.sin(np.pi * _STEPS) ** 2 * np.sin(2 * np.pi * waves * _STEPS + phase)
    wandering: Array = coast + swing * _seaward(coast)
    return wandering


def _seaward(coast: Array) -> Array:
    along = np.gradient(coast, axis=0)
    normals: Array = along[:, ::-1] * (1, -1) / np.hypot(*along.T)[:, None]
    return normals


def _distances(points: Array, others: Array) -> Array:
    distances: Array = np.linalg.norm(points[:, None] - others, axis=2)
    return distances


def _inside(points: Array, polygon: Array) -> Array:
    """[N] True where the polygon winds around the point."""
    rays = (polygon - points[:, None]) @ (1, 1j)
    winding: Array = abs(np.angle(np.roll(rays, 1, axis=1) * rays.conj()).sum(axis=1)) > np.pi
    return winding


def _centres(points: Array, count: int) -> Array:
    """[count, 2] Lloyd's k-means, begun from points that lie far apart."""
    centres = points[:1]
    while len(centres) < count:
        centres = np.vstack((centres, points[_distances(points, centres).min(axis=1).argmax()]))
    for _ in range(8):
        members = _distances(points, centres).argmin(axis=1) == np.arange(count)[:, None]
        means = members @ points / np.maximum(members.sum(axis=1, keepdims=True), 1)
        centres = points[_distances(means, points).argmin(axis=1)]
    return centres
