"""The navmesh as cells, and the choice of a place to start."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.ndimage import distance_transform_edt

from robomem.geometry import Array
from robomem_sim.engines.engine import FLOOR_CELL_M

STOREY_M = 0.5  # above or below the base, within which floor is of its storey
_ROOM_M2 = 4.0  # a smaller island may be the top of a bed
_OPEN_M = 0.6  # of clearance, beyond which one start is as good as another
_SAMPLES = 30


def cells_of(triangles: Array) -> Array:
    """The points (N, 3) of a navmesh over the centres of the floor's cells."""
    found = [np.zeros((0, 3))]
    for corners in triangles:
        sides = corners[1:] - corners[0]
        if abs(np.linalg.det(sides[:, :2])) < 1e-9:
            continue
        flat = grid(corners.min(axis=0), corners.max(axis=0))
        shares = (flat - corners[0, :2]) @ np.linalg.inv(sides[:, :2])
        within = (shares.min(axis=1) > -1e-6) & (shares.sum(axis=1) < 1 + 1e-6)
        found.append(np.column_stack([flat, corners[0, 2] + shares @ sides[:, 2]])[within])
    cells = np.concatenate(found)
    return np.asarray(cells[np.unique(cells.round(2), axis=0, return_index=True)[1]])


def grid(low: Array, high: Array) -> Array:
    """The centres (N, 2) of the cells that a box touches."""
    first, last = np.floor(np.array([low[:2], high[:2]]) / FLOOR_CELL_M).astype(int)
    indices = np.mgrid[first[0] : last[0] + 1, first[1] : last[1] + 1].reshape(2, -1).T
    return np.asarray((indices + 0.5) * FLOOR_CELL_M)


def storey(cells: Array, height: float) -> Array:
    return np.asarray(cells[np.abs(cells[:, 2] - height) < STOREY_M])


def main_island(islands: list[Array], roofed: Callable[[Array], Array]) -> Array:
    """The largest that is indoors, if any is: a roof or a garden is often larger."""
    roomy = [cells for cells in islands if len(cells) * FLOOR_CELL_M**2 >= _ROOM_M2]
    indoors = [cells for cells in roomy if roofed(thinned(cells, _SAMPLES)).mean() > 0.5]
    return max(indoors or islands, key=len)


def open_spot(cells: Array, rng: Generator) -> Array:
    """Well away from the edges, on the storey that has the most floor."""
    heights = thinned(cells, _SAMPLES)[:, 2]
    cells = max((storey(cells, height) for height in heights), key=len)
    indices = np.floor(cells[:, :2] / FLOOR_CELL_M).astype(int)
    rows, columns = (indices - indices.min(axis=0) + 1).T
    free = np.zeros((rows.max() + 2, columns.max() + 2), bool)
    free[rows, columns] = True
    clearance = distance_transform_edt(free)[rows, columns] * FLOOR_CELL_M
    return np.asarray(rng.choice(cells[clearance >= min(_OPEN_M, clearance.max())]))


def thinned(points: Array, most: int) -> Array:
    """Evenly through the list."""
    return np.asarray(points[np.linspace(0, len(points) - 1, min(most, len(points))).astype(int)])
