"""A depth picture seen from above: in each direction, how far the camera saw and what stopped it.

Taking the farthest point of each direction looks over furniture and under lintels, and needs no
view of the floor.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from robomem.frame import Intrinsics
from robomem.geometry import Array, transform
from robomem.memory.rooms.config import RoomConfig

_FINEST = np.radians(1.0)  # between two directions
_THICKNESS = 0.12  # metres of range within which points lie on one upright surface
_RISE = 0.3  # metres over which a low surface must rise to count as upright
_SILL = 0.3  # metres of height from which a thing is in the way
_TILE = 3.0  # metres a side of the squares that count as visited


@dataclass(frozen=True, eq=False)
class Scan:
    """All round the camera, in equal steps anticlockwise from -x.

    Attributes:
        eye: (2,) in the level frame.
        ranges: Metres; 0 where it did not look.
        ends: (N, 2) where each direction ended.
        tall: Whether it ended on a surface as high as a wall.
        rising: Whether it ended on a lower one that runs out of the picture's top.
        low: (M, 2) points of whatever stands on the floor, up to a wall's height.
    """

    eye: Array
    ranges: Array
    ends: Array
    tall: Array
    rising: Array
    low: Array

    def outline(self, margin: float = 0.0) -> Array:
        """The polygon of what it saw over, stopping `margin` metres short."""
        ranges = (self.ranges - margin).clip(min=0)
        if margin:  # a direction that grazes an edge has seen past it on one side only
            ranges = np.min([np.roll(ranges, shift) for shift in (-1, 0, 1)], axis=0)
        return np.stack([self._points(ranges, 0), self._points(ranges, 1)], axis=1).reshape(-1, 2)

    def _points(self, ranges: Array, offset: float) -> Array:
        angles = (np.arange(len(ranges)) + offset) * 2 * np.pi / len(ranges) - np.pi
        points: Array = self.eye + ranges[:, None] * np.c_[np.cos(angles), np.sin(angles)]
        return points


def scan(
    depth: Array, intrinsics: Intrinsics, level_from_camera: Array, floor: float, config: RoomConfig
) -> Scan:
    """`depth` is upright, of any size, and `floor` is the height of the floor under it."""
    step = max(_FINEST, 1.2 / abs(intrinsics.fx))  # no direction may fall between two pixels
    count = max(4, int(2 * np.pi / step))
    if step == _FINEST:  # one stray reading would open a wall
        depth = cv2.medianBlur(depth.astype(np.float32), 3)
    rows = np.nonzero(depth > 0)[0]
    points = transform(level_from_camera, intrinsics.unproject(depth)[depth > 0])
    eye, height = level_from_camera[:2, 3], points[:, 2] - floor
    x, y = (points[:, :2] - eye).T
    distance = np.hypot(x, y)
    direction = ((np.arctan2(y, x) + np.pi) * count / (2 * np.pi)).astype(int) % count

    def most(values: Array, chosen: Array | slice) -> Array:
        found = np.full(count, -np.inf)
        np.maximum.at(found, direction[chosen], values[chosen])
        return found

    last = distance > most(distance, slice(None))[direction] - _THICKNESS
    ends = np.stack([np.bincount(direction[last], part[last], count) for part in (x, y)], axis=1)
    ends = ends / np.bincount(direction[last], minlength=count).clip(min=1)[:, None]
    lengths = np.linalg.norm(ends, axis=1)
    ends *= config.max_range / lengths.clip(min=config.max_range)[:, None]
    near = distance < config.max_range
    upright = last & near & (height < config.lintel_height)
    top, bottom = most(height, upright), -most(-height, upright)
    cut_off = most(height, upright & (rows <= 0.03 * len(depth))) > -np.inf
    return Scan(
        eye,
        lengths.clip(max=config.max_range),
        eye + ends,
        top >= config.wall_height,
        cut_off & (top - bottom > _RISE),
        points[near & (height > _SILL) & (height < config.wall_height), :2][::3],
    )


def spread_out(level_from_cameras: Array, config: RoomConfig) -> Array:
    """The indices of the poses to read. If there are too many, the first and last of each sort."""
    area = len(np.unique(level_from_cameras[:, :2, 3] // _TILE, axis=0)) * _TILE**2
    most = np.clip(config.views_per_area * area, 2, config.max_views)
    # A quarter of a metre counts like a turn of ten degrees.
    keys = np.c_[level_from_cameras[:, :3, 3] / 0.25, level_from_cameras[:, :3, 2] / 0.17]
    kept = np.arange(len(keys))
    while len(kept) > most:
        bins = (keys - keys.min(axis=0)).astype(int)
        codes = bins @ 1021 ** np.arange(6)  # a clash only drops one more view
        first, last = (np.unique(order, return_index=True)[1] for order in (codes, codes[::-1]))
        kept = np.union1d(first, len(keys) - 1 - last)
        keys /= 1.3
    return kept
