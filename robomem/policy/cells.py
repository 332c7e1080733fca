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
EVENTS = (0, 1, 5)
"""The features whose change is news: relief, bulk and touch."""
_FURNITURE_PX = 11  # whatever is this wide both ways is a support, and all else stands on one
_RAISED_M = 0.012
_RELIEF_M = 0.05
_TOUCH_M = 0.012
_UNSEEN = -1.0


class Cells:
    """A height map. A pixel that the arm hides keeps its last height, so that it makes no news."""

    def __init__(self, workspace: Sequence[tuple[float, float]]) -> None:
        self._low, self._high = np.array(workspace, float).T
        counts = [math.ceil(side / (STRIDE * PIXEL_M) - 1e-6) for side in self._high - self._low]
        self._heights = np.full(np.multiply(counts[:2], STRIDE), _UNSEEN, np.float32)
        self._touched = np.zeros_like(self._heights)
        self._centres = self._low[:2] + (np.argwhere(np.ones(counts[:2])) + 0.5) * STRIDE * PIXEL_M

    def __len__(self) -> int:
        return len(self._centres)

    def feel(self, fingertips: Array) -> None:
        """Note how near the fingertips are to what is under them. Call it at every step."""
        row, column = np.floor((fingertips[:2] - self._low[:2]) / PIXEL_M).astype(int)
        if 0 <= row < self._heights.shape[0] and 0 <= column < self._heights.shape[1]:
            under = self._heights[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2].max()
            nearness = math.exp(-max(fingertips[2] - under, 0) / _TOUCH_M)
            self._touched[row, column] = max(self._touched[row, column], nearness)

    def look(self, cloud: Array) -> tuple[Array, Array]:
        """Each cell's features (N, FEATURES), and the point (N, 3) on its support at its centre."""
        points = within(cloud, self._low, self._high)
        pixels = ((points[:, :2] - self._low[:2]) / PIXEL_M).astype(int)
        fresh = np.full_like(self._heights, _UNSEEN)
        flat = np.ravel_multi_index(tuple(pixels.T), fresh.shape, mode="clip")
        np.maximum.at(fresh.ravel(), flat, points[:, 2])
        self._heights = heights = np.where(fresh > _UNSEEN, fresh, self._heights)

        seen, square = heights > _UNSEEN, np.ones((_FURNITURE_PX,) * 2, np.uint8)
        lowest = cv2.erode(np.where(seen, heights, np.float32(9)), square)
        support = np.where(seen, cv2.dilate(np.where(lowest < 9, lowest, 0), square), 0)
        relief = _windows(np.where(seen, heights - support, 0))
        raised = (relief > _RAISED_M) * np.minimum(relief / (2 * _RAISED_M), 1)
        bulk = raised.sum(axis=(1, 2))
        offsets = (np.arange(WINDOW) - (WINDOW - 1) / 2) / (STRIDE / 2)
        features = [
            np.arcsinh(relief.max(axis=(1, 2)) / _RELIEF_M) * 1.5,
            np.sqrt(bulk) / 3,
            raised.sum(axis=2) @ offsets / (bulk + 0.1),
            raised.sum(axis=1) @ offsets / (bulk + 0.1),
            _windows(seen).mean(axis=(1, 2)),
            2 * _windows(self._touched).max(axis=(1, 2)),
            np.minimum(relief.max(axis=(1, 2)), 0.3) * 10,
        ]
        self._touched[:] = 0
        anchors = np.column_stack([self._centres, _windows(support).max(axis=(1, 2))])
        return np.column_stack(features).astype(np.float32), anchors.astype(np.float32)


def _windows(pixels: Array) -> Array:
    padded = np.pad(pixels, (WINDOW - STRIDE) // 2)
    windows = sliding_window_view(padded, (WINDOW, WINDOW))[::STRIDE, ::STRIDE]
    return windows.reshape(-1, WINDOW, WINDOW)
