"""What the base can bump into, and the floor that this leaves it."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from robomem.geometry import Array, rigid, transform
from robomem_sim.home.body import HEIGHT_M, RADIUS_M
from robomem_sim.home.modelling.model import Model
from robomem_sim.home.scene import RESTING_M, Scene, Thing, outline

GROUND_CLEARANCE_M = 0.01
FLOOR_CELL_M = 0.1
PIXELS_PER_CELL = 9  # odd, so that a cell's centre is a pixel's
SWEEP_STEPS = 12

_OUTLINES: WeakKeyDictionary[Thing | Model, list[Array]] = WeakKeyDictionary()


class Obstacles:
    """The outline from above of every solid that reaches into the robot's height."""

    def __init__(self, scene: Scene) -> None:
        # A small thing is in the way only on the floor: elsewhere it is on furniture, or held.
        things = [t for t in scene.things if not t.small or t.bounds[0, 2] < RESTING_M]
        sources: list[Thing | Model] = [scene.shell, *things]
        for source in sources:
            if source not in _OUTLINES:
                _OUTLINES[source] = _outlines(source.solids)
        self._polygons = [polygon for source in sources for polygon in _OUTLINES[source]]
        self._edges = _edges(self._polygons)
        self._low, self._high = self._edges.min(axis=0), self._edges.max(axis=0)

    def near(self, x: float, y: float, reach: float) -> Array:
        """The edges (2, N, 2) that may be within `reach` of a point, for `distance`."""
        outside = np.maximum(self._low - (x, y), (x, y) - self._high)
        return np.asarray(self._edges[:, (outside[:, 0] < reach) & (outside[:, 1] < reach)])

    def reachable(self, x: float, y: float) -> Array:
        """The centres (N, 2) of the cells that the base's centre can get to from a point."""
        pixel = FLOOR_CELL_M / PIXELS_PER_CELL
        first = np.floor(self._low.min(axis=0) / FLOOR_CELL_M)
        counts = (np.ceil(self._high.max(axis=0) / FLOOR_CELL_M) - first).astype(int)
        origin = first * FLOOR_CELL_M + pixel / 2
        free = np.ones(counts[::-1] * PIXELS_PER_CELL, np.uint8)
        for polygon in self._polygons:
            cv2.fillConvexPoly(free, np.rint((polygon - origin) / pixel).astype(np.int32), (0,))
        clearance = cv2.distanceTransform(free, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * pixel
        # A pixel's margin makes up for the rounding of the outlines.
        _, regions = cv2.connectedComponents((clearance >= RADIUS_M + pixel).astype(np.uint8))
        column, row = np.rint(((x, y) - origin) / pixel).astype(int)
        middle = slice(PIXELS_PER_CELL // 2, None, PIXELS_PER_CELL)
        rows, columns = np.nonzero(regions[middle, middle] == regions[row, column])
        return np.asarray((np.column_stack([columns, rows]) + first + 0.5) * FLOOR_CELL_M)


def distance(edges: Array, x: float, y: float) -> float:
    """Metres from a point to the nearest of some edges (2, N, 2)."""
    offsets, sides = (x, y) - edges[0], edges[1] - edges[0]
    along = (offsets * sides).sum(axis=1) / np.maximum((sides**2).sum(axis=1), 1e-12)
    misses = offsets - np.clip(along, 0, 1)[:, None] * sides
    return float(np.sqrt((misses**2).sum(axis=1).min(initial=np.inf)))


def leaf_hits_base(thing: Thing, index: int, x: float, y: float) -> bool:
    """Whether a leaf would touch the base, standing at a point, between shut and open."""
    leaf = thing.model.leaves[index]
    points = np.concatenate(leaf.solids)
    if np.hypot(*(thing.world_from_model[:2, 3] - (x, y))) > 3 * thing.model.radius + RADIUS_M:
        return False
    poses = (thing.world_from_model @ pose for pose in _sweep(leaf.opened))
    polygons = _outlines(transform(pose, points) for pose in poses)
    return any(cv2.pointPolygonTest(polygon, (x, y), True) > -RADIUS_M for polygon in polygons)


def _sweep(opened: Array) -> list[Array]:
    """Poses from shut to open: along a line for a drawer, about the hinge for a door."""
    turn = Rotation.from_matrix(opened[:3, :3]).as_rotvec()
    shares = np.linspace(0, 1, SWEEP_STEPS + 1)
    if np.allclose(turn, 0):
        return [rigid(np.eye(3), share * opened[:3, 3]) for share in shares]
    hinge = np.linalg.lstsq(np.eye(3) - opened[:3, :3], opened[:3, 3], rcond=1e-6)[0]
    rotations = Rotation.from_rotvec(np.outer(shares, turn)).as_matrix()
    return [rigid(rotation, hinge - rotation @ hinge) for rotation in rotations]


def _outlines(solids: Iterable[Array]) -> list[Array]:
    return [
        outline(points)
        for points in solids
        if points[:, 2].min() < HEIGHT_M and points[:, 2].max() > GROUND_CLEARANCE_M
    ]


def _edges(polygons: list[Array]) -> Array:
    starts = np.concatenate([np.empty((0, 2)), *polygons])
    sizes = np.array([len(polygon) for polygon in polygons], dtype=int)
    following = np.arange(len(starts)) + 1
    following[np.cumsum(sizes) - 1] -= sizes
    return np.stack([starts, starts[following]])
