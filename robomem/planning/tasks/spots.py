"""Free room on a level surface, from depth."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from robomem.geometry import Array
from robomem.perception.view import View

_CELL = 0.02  # metres a side
_FLAT = 0.012  # metres within which a point is part of a surface
_LEVEL = 0.9  # the least upward part of its normal
_HEADROOM = 0.2  # metres over the thing that the gripper needs
_GAP = 0.025  # metres round the thing, for the fingers
_EASY = 0.09  # more room than this round the thing is no better
_LEVELS = 3  # that are tried, the largest first


@dataclass(frozen=True, eq=False)
class Spots:
    """Points (N, 3) on a surface in the level frame, and how cramped each is, from 0 to 1."""

    points: Array
    tightness: Array


def free_spots(views: Sequence[View], low: Array, high: Array, radius: float, tall: float) -> Spots:
    """On the largest surface in a box that has room for a thing of this radius and height."""
    points = np.concatenate([view.points_in(view.valid) for view in views])
    level = np.concatenate([view.normals[view.valid][:, 2] > _LEVEL for view in views])
    within = ((points > low) & (points < high))[:, :2].all(axis=1)
    points, level = points[within], level[within]
    heights = points[level & (points[:, 2] > low[2]) & (points[:, 2] < high[2]), 2]
    for _ in range(_LEVELS):
        if not len(heights):
            break
        counts = np.convolve(np.bincount(((heights - low[2]) / _FLAT).astype(int)), [1, 2, 1])
        near = np.abs(heights - low[2] - (counts.argmax() - 0.5) * _FLAT) < 2 * _FLAT
        spots = _on_level(points, float(np.median(heights[near])), low, high, radius, tall)
        if len(spots.points):
            return spots
        heights = heights[~near]
    return Spots(np.zeros((0, 3)), np.zeros(0))


def _on_level(
    points: Array, height: float, low: Array, high: Array, radius: float, tall: float
) -> Spots:
    """What was not seen is not free, unless it is a gap of a cell or two."""
    shape = np.ceil((high - low)[:2] / _CELL).astype(int) + 2
    cells, rise = ((points[:, :2] - low[:2]) / _CELL).astype(int) + 1, points[:, 2] - height

    def count(chosen: Array) -> Array:
        flat = np.ravel_multi_index(tuple(cells[chosen].T), shape)
        return np.bincount(flat, minlength=shape.prod()).reshape(shape)

    seen = (count(np.abs(rise) < _FLAT) > 0).view(np.uint8)
    free = cv2.morphologyEx(seen, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    free[count((rise > 1.5 * _FLAT) & (rise < tall + _HEADROOM)) > 1] = 0
    free[[0, -1]] = free[:, [0, -1]] = 0
    room = (cv2.distanceTransform(free, cv2.DIST_L2, 5) - 0.5) * _CELL - radius
    found = np.argwhere(room >= _GAP)
    xy = low[:2] + (found - 0.5) * _CELL
    tightness = np.interp(room[room >= _GAP], (_GAP, _EASY), (1, 0))
    return Spots(np.column_stack([xy, np.full(len(xy), height)]), tightness)
