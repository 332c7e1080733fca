"""A floor plan as the file keeps it."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from robomem.geometry import Array
from robomem.memory.rooms.grid import Grid
from robomem.memory.store import Store

_SLAB = 0.15  # metres below a floor down to which a point is still of its storey


@dataclass(frozen=True, eq=False)
class Plan:
    """One storey, whose rooms are numbered from 1.

    Attributes:
        floor: Its height in the level frame.
        rooms: Each cell's room, or 0. Rooms reach into walls, cupboards and unseen corners.
        seen: Whether the camera saw over the cell.
    """

    floor: float
    grid: Grid
    rooms: Array
    seen: Array

    @classmethod
    def of(cls, row: sqlite3.Row) -> "Plan":
        cells = np.asarray(cv2.imdecode(np.frombuffer(row["cells"], "u1"), cv2.IMREAD_UNCHANGED))
        grid = Grid(row["x"], row["y"], row["cell"], (cells.shape[0], cells.shape[1]))
        return cls(row["floor"], grid, cells >> 1, (cells & 1) > 0)

    def save(self, store: Store) -> int:
        cells = cv2.imencode(".png", (2 * self.rooms + self.seen).astype(np.uint16))[1].tobytes()
        grid = self.grid
        return store.insert(
            "floor_plans", floor=self.floor, x=grid.x, y=grid.y, cell=grid.cell, cells=cells
        )

    def number_at(self, x: float, y: float) -> int:
        """In plain Python, since NumPy takes ten times as long for one point."""
        grid = self.grid
        row, column = (y - grid.y) / grid.cell, (x - grid.x) / grid.cell
        inside = 0 <= row < grid.shape[0] and 0 <= column < grid.shape[1]
        return int(self.rooms[int(row), int(column)]) if inside else 0

    def middle(self, number: int) -> Array:
        """The point of a room's floor that is deepest inside its seen space."""
        mask = ((self.rooms == number) & self.seen).astype(np.uint8)
        left, top, width, height = cv2.boundingRect(mask)
        patch = np.pad(mask[top : top + height, left : left + width], 1)
        depth = cv2.distanceTransform(patch, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        deepest = np.argwhere(depth >= 0.95 * depth.max())
        row, column = deepest[np.linalg.norm(deepest - deepest.mean(axis=0), axis=1).argmin()] - 1
        cell = (top + row) * self.grid.shape[1] + left + column
        return np.append(self.grid.centres(cell), self.floor)


def locate(plans: Sequence[Plan], x: float, y: float, z: float) -> tuple[int, int] | None:
    """The plan's index and the room's number at a point. `plans` run from the top down."""
    found = None
    for index, plan in enumerate(plans):
        if number := plan.number_at(x, y):
            found = index, number
            if z > plan.floor - _SLAB:
                break
    return found
