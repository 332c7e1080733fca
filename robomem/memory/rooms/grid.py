"""Square cells over a part of the level frame."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from robomem.geometry import Array

_SHIFT = 4  # bits of a cell's fraction that OpenCV draws with


@dataclass(frozen=True)
class Grid:
    """Rows run along y and columns along x, from the corner (x, y)."""

    x: float
    y: float
    cell: float
    shape: tuple[int, int]

    @classmethod
    def around(cls, points: Array, margin: float, cell: float, max_cells: int) -> "Grid":
        low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
        cell = max(cell, math.sqrt(np.prod(high - low) / max_cells))
        first = np.floor(low / cell) - 1  # so that cells stay where they are as the map grows
        columns, rows = np.ceil(high / cell) + 1 - first
        return cls(float(first[0] * cell), float(first[1] * cell), cell, (int(rows), int(columns)))

    def cells(self, points: Array) -> tuple[Array, Array]:
        """The row and column of each point. One outside gets the nearest cell of the border."""
        columns, rows = np.floor((points[..., :2] - (self.x, self.y)) / self.cell).astype(int).T
        return rows.T.clip(0, self.shape[0] - 1), columns.T.clip(0, self.shape[1] - 1)

    def centres(self, flat_cells: Array) -> Array:
        rows, columns = np.divmod(flat_cells, self.shape[1])
        centres: Array = (np.stack([columns, rows], axis=-1) + 0.5) * self.cell + (self.x, self.y)
        return centres

    def inside(self, polygon: Array) -> Array:
        """The flat indices of a polygon's cells. Its cost does not grow with the grid."""
        rows, columns = self.cells(polygon)
        top, left = rows.min(), columns.min()
        patch = np.zeros((rows.max() + 1 - top, columns.max() + 1 - left), np.uint8)
        corners = ((polygon - (self.x, self.y)) / self.cell - 0.5 - (left, top)) * 2**_SHIFT
        cv2.fillPoly(patch, [np.rint(corners).astype(np.int32)], (1,), shift=_SHIFT)
        rows, columns = np.nonzero(patch)
        flat: Array = (rows + top) * self.shape[1] + columns + left
        return flat

    def along(self, starts: Array, ends: Array) -> tuple[Array, Array]:
        """The rows and columns (N, samples) of the cells on N line segments."""
        longest = np.linalg.norm(ends - starts, axis=1).max(initial=0)
        shares = np.linspace(0, 1, int(2 * longest / self.cell) + 2)[:, None]
        return self.cells(starts[:, None] + shares * (ends - starts)[:, None])
