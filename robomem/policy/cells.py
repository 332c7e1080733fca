"""Geometry tokens: the workspace from above, as a grid of overlapping cells.

A cell keeps its place whatever the cameras do, so its entries in a bank are that place's history.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from robomem.geometry import Array
from robomem.policy.cloud import within

PIXEL_M = 0.02
STRIDE, WINDOW = 4, 6  # pixels from cell to cell, and across one
FEATURES = 7
EVENTS = (0, 5)
"""The features whose change is news: volume and touch. One flickering pixel hardly moves them."""
_TAPER = np.array([0.25, 0.75, 1, 1, 0.75, 0.25])  # so a pixel counts once over all its cells
_SUPPORT_PX = 16
_TOUCH_PX = 10  # wider than a cell, so that each one that shows a thing feels its touch
_RAISED_M, _TALLEST_M = 0.012, 0.22
_VOLUME = 0.25  # a small thing's, in pixels times metres
_TOUCH_M = 0.015
_FALL_M = 0.04
_UNSEEN = -1.0


class Cells:
    """A height map. A pixel that the arm hides keeps its last height, so that it makes no news."""

    def __init__(self, workspace: Sequence[tuple[float, float]]) -> None:
        self._low, self._high = np.array(workspace, float).T
        counts = [math.ceil(side / (STRIDE * PIXEL_M) - 1e-6) for side in self._high - self._low]
        self._heights: Array = np.full(np.multiply(counts[:2], STRIDE), _UNSEEN, np.float32)
        self._touched = np.zeros_like(self._heights)
        self._centres = self._low[:2] + (np.argwhere(np.ones(counts[:2])) + 0.5) * STRIDE * PIXEL_M

    def __len__(self) -> int:
        return len(self._centres)

    def feel(self, fingertips: Array) -> None:
        """Note how near the fingertips are to what is under them. Call it at every step."""
        row, column = np.floor((fingertips[:2] - self._low[:2]) / PIXEL_M).astype(int)
        if 0 <= row < self._heights.shape[0] and 0 <= column < self._heights.shape[1]:
            under = self._heights[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2].max()
            nearness = 1 - max(fingertips[2] - under, 0) / _TOUCH_M
            self._touched[row, column] = max(self._touched[row, column], nearness)

    def look(self, cloud: Array) -> tuple[Array, Array]:
        """Each cell's features (N, FEATURES), and the point (N, 3) on its support at its centre."""
        self._heights = heights = _updated(self._heights, self._seen_heights(cloud))
        supports = _supports(heights)
        relief = (_windows(heights) - supports[:, None, None]).clip(0, _TALLEST_M)
        raised = (relief > _RAISED_M) * np.minimum(relief / (2 * _RAISED_M), 1)
        area = raised.sum(axis=(1, 2))
        offsets = (np.arange(WINDOW) - (WINDOW - 1) / 2) / (STRIDE / 2)
        features = [
            1.5 * np.arcsinh(relief @ _TAPER @ _TAPER / _VOLUME),
            np.sqrt(area) / 3,
            raised.sum(axis=2) @ offsets / (area + 0.1),
            raised.sum(axis=1) @ offsets / (area + 0.1),
            (_windows(heights) > _UNSEEN).mean(axis=(1, 2)),
            1.5 * _windows(self._touched, _TOUCH_PX).max(axis=(1, 2)).clip(0),
            10 * np.sort(relief.reshape(len(self), -1))[:, -3],
        ]
        self._touched[:] = 0
        anchors = np.column_stack([self._centres, supports])
        return np.column_stack(features).astype(np.float32), anchors.astype(np.float32)

    def _seen_heights(self, cloud: Array) -> Array:
        """Each pixel's second highest point, since the highest may be a stray from an edge."""
        points = within(cloud, self._low, self._high)
        pixels = ((points[:, :2] - self._low[:2]) / PIXEL_M).astype(int)
        flat = np.ravel_multi_index(tuple(pixels.T), self._heights.shape, mode="clip")
        highest, second = np.full((2, self._heights.size), _UNSEEN, np.float32)
        np.maximum.at(highest, flat, points[:, 2])
        lower = points[:, 2] < highest[flat]
        np.maximum.at(second, flat[lower], points[lower, 2])
        return second.reshape(self._heights.shape)


def _updated(heights: Array, fresh: Array) -> Array:
    """A hidden pixel beside one that has fallen falls with it: it was part of the same thing."""
    seen, around = fresh > _UNSEEN, np.ones((3, 3), np.uint8)
    beside_fallen = cv2.dilate((seen & (heights - fresh > _FALL_M)).astype(np.uint8), around) > 0
    hidden = np.where(beside_fallen, np.minimum(heights, cv2.dilate(fresh, around)), heights)
    return np.where(seen, fresh, hidden)


def _supports(heights: Array) -> Array:
    """The middle height round each cell, which a glimpse of a lower shelf does not move."""
    around = np.sort(_windows(heights, _SUPPORT_PX).reshape(-1, _SUPPORT_PX**2))
    middle = ((around == _UNSEEN).sum(axis=1) + _SUPPORT_PX**2 - 1) // 2
    return np.asarray(around[np.arange(len(around)), middle].clip(0))


def _windows(pixels: Array, side: int = WINDOW) -> Array:
    padded = np.pad(pixels, (side - STRIDE) // 2, constant_values=_UNSEEN)
    windows = sliding_window_view(padded, (side, side))[::STRIDE, ::STRIDE]
    return windows.reshape(-1, side, side)
