"""From a point that the agent means to the pixels that show it, by the robot's own depth."""

import math
from typing import TypeAlias

import cv2
import numpy as np

from robomem.geometry import Array, invert, transform
from robomem_sim.engines.engine import Refusal, Sight

Pixel: TypeAlias = tuple[int, int]
"""A row and a column."""

_ASTRAY_M = 0.35  # from the point to the nearest surface; it may be the middle of a large thing
_SPREAD_M = 0.06  # by which a later choice may be farther from the point than the first
_APART_M = 0.025  # between two choices
_EDGE_M = 0.03  # of depth across three pixels, where a ray may hit either side
_CHOICES = 5


def pixels_at(sight: Sight, point: Array, reach: float) -> list[Pixel]:
    """A few, the best first. Raises `Refusal` for a point that is too far or is not in sight."""
    if math.dist(point[:2], sight.world_from_camera[:2, 3]) > reach:
        raise Refusal("it is out of reach")
    in_camera = transform(invert(sight.world_from_camera), point)
    seen = sight.intrinsics.unproject(sight.depth)
    away = np.where(sight.depth > 0, np.linalg.norm(seen - in_camera, axis=2), np.inf)
    if away.min() > _ASTRAY_M or not in_view(sight, point):
        raise Refusal("it is not in sight")
    return spread(sight, away + _SPREAD_M / 2 * on_edges(sight.depth), away.min() + _SPREAD_M)


def spread(sight: Sight, costs: Array, most: float) -> list[Pixel]:
    """The cheapest pixels that lie apart, of those that cost no more than `most`."""
    rows, columns = np.nonzero(costs <= most)
    points, left = sight.intrinsics.unproject(sight.depth)[rows, columns], costs[rows, columns]
    chosen: list[Pixel] = []
    while len(chosen) < _CHOICES and np.isfinite(left).any():
        best = left.argmin()
        chosen.append((int(rows[best]), int(columns[best])))
        left = np.where(np.linalg.norm(points - points[best], axis=1) < _APART_M, np.inf, left)
    return chosen


def on_edges(depth: Array) -> Array:
    return np.asarray(cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((3, 3))) > _EDGE_M)


def in_view(sight: Sight, point: Array) -> bool:
    in_camera = transform(invert(sight.world_from_camera), point[None])
    return bool(sight.intrinsics.project(in_camera, sight.depth.shape)[2][0])


def point_at(sight: Sight, pixel: Pixel) -> Array:
    return transform(sight.world_from_camera, sight.intrinsics.unproject(sight.depth)[pixel])
