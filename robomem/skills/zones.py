"""Places on the floor as people give them, and the zones that the base keeps out of."""

from collections.abc import Sequence
from itertools import combinations
from typing import Annotated, TypeAlias

import numpy as np
from pydantic import AfterValidator, Field

from robomem.errors import InputError
from robomem.geometry import Array, Vector, level_from_world, transform
from robomem.planning.occupancy import Occupancy

_FARTHEST = 1e7  # metres from the origin, which leaves room for UTM coordinates
_ROUNDING = 1.5  # cells by which a zone grows on the grid, so that no route cuts its corner

Spot: TypeAlias = Annotated[
    tuple[Annotated[float, Field(ge=-_FARTHEST, le=_FARTHEST)], ...],
    Field(min_length=2, max_length=3),
]
"""x and y in the world frame if z is up, or else x, y and z."""


def _uncrossed(corners: tuple[Spot, ...]) -> tuple[Spot, ...]:
    """Corners in the wrong order would leave half of a rectangle open, and nobody would know."""
    points = np.array([(*corner, 0.0)[:3] for corner in corners])

    def parts(a: Array, b: Array, c: Array, d: Array) -> bool:
        return bool(np.cross(b - a, c - a) @ np.cross(b - a, d - a) < 0)

    edges = zip(points, np.roll(points, -1, axis=0), strict=True)
    if any(parts(*one, *other) and parts(*other, *one) for one, other in combinations(edges, 2)):
        raise ValueError("its edges cross: give the corners in order round the zone")
    return corners


Zone: TypeAlias = Annotated[
    tuple[Spot, ...], Field(min_length=3, max_length=100), AfterValidator(_uncrossed)
]
"""A polygon's corners, in order."""


def on_floor(spots: Sequence[Spot], up: Vector) -> Array:
    """(N, 2) in the level frame."""
    if abs(up[2]) < 0.99 and (flat := [spot for spot in spots if len(spot) == 2]):
        raise InputError(
            f"{written(flat[0])} is no place on the floor, since z is not up in this world.",
            "Give x, y and z.",
        )
    points = np.reshape([(*spot, 0.0)[:3] for spot in spots], (-1, 3))
    return transform(level_from_world(up), points)[:, :2]


def written(spot: Spot) -> str:
    return f"({', '.join(f'{number:g}' for number in spot)})"


class KeepOut:
    """Zones in the level frame. It is false if there are none."""

    def __init__(self, zones: Sequence[Zone], up: Vector) -> None:
        self._zones, self._polygons = zones, [on_floor(zone, up) for zone in zones]
        self._barred: Array = np.zeros((0, 0), bool)

    def __bool__(self) -> bool:
        return bool(self._zones)

    def distance(self, xy: Array) -> float:
        """Metres from the nearest of some points (..., 2) to the nearest zone; 0 inside one."""
        points = np.reshape(xy, (-1, 2))
        return min((float(_distances(p, points).min()) for p in self._polygons), default=np.inf)

    def nearest(self, xy: Array) -> str:
        """In words."""
        which = np.argmin([_distances(polygon, xy[None])[0] for polygon in self._polygons])
        return f"the keep-out zone {' '.join(map(written, self._zones[int(which)]))}"

    def cells(self, occupancy: Occupancy) -> Array:
        """The mask of the cells that they take up."""
        if self._barred.shape != (shape := occupancy.floor.shape):  # a grid moves only by growing
            self._barred, rim = np.zeros(shape, bool), _ROUNDING * occupancy.config.cell
            for polygon in self._polygons:
                box = np.array([polygon.min(axis=0) - rim, polygon.max(axis=0) + rim])
                window = tuple(slice(low, high + 1) for low, high in occupancy.cells(box))
                cells = np.mgrid[window].reshape(2, -1).T
                inside = _distances(polygon, occupancy.centres(cells)) < rim
                self._barred[tuple(cells[inside].T)] = True
        return self._barred


def _distances(polygon: Array, points: Array) -> Array:
    nearest, inside = np.full(len(points), np.inf), np.zeros(len(points), bool)
    for start, end in zip(polygon, np.roll(polygon, -1, axis=0), strict=True):
        edge, off = end - start, points - start
        along = (off @ edge / max(edge @ edge, 1e-12)).clip(0, 1)
        nearest = np.minimum(nearest, np.linalg.norm(off - along[:, None] * edge, axis=1))
        abreast = (start[1] > points[:, 1]) != (end[1] > points[:, 1])
        inside ^= abreast & ((edge[0] * off[:, 1] > edge[1] * off[:, 0]) == (edge[1] > 0))
    return np.where(inside, 0.0, nearest)
