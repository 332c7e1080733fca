"""Where the base can stand to reach a point, and where a thing can be set down."""

import math

import cv2
import numpy as np

from robomem.geometry import Array, transform
from robomem_sim.home.body import HEIGHT_M, RADIUS_M
from robomem_sim.home.scene import Scene, Thing, outline

CELL_M = 0.02
STANDING_M = RADIUS_M + 0.03
DISTANCES_M = (0.4, 0.47, 0.54, 0.61, 0.68, 0.74, 0.8, 0.86)
BEARINGS = 36
SPOT_SPACING_M = 0.04
SPOT_GAP_M = 0.025  # between a thing that is set down and its neighbours
EDGE_M = 0.01


class Floor:
    """The floor that the base can get to from `start`."""

    def __init__(self, scene: Scene, start: tuple[float, float]) -> None:
        solids = [*scene.shell.solids, *(s for thing in scene.things for s in thing.solids)]
        self._low = scene.shell.vertices.min(axis=0)[:2] - CELL_M
        columns, rows = self._cells(scene.shell.vertices.max(axis=0)[:2]) + 2
        free = np.ones((rows, columns), np.uint8)
        for points in solids:
            if points[:, 2].min() < HEIGHT_M and points[:, 2].max() > 0.01:
                cv2.fillConvexPoly(free, self._cells(outline(points)), (0,))
        self._room = CELL_M * cv2.distanceTransform(free, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        regions = cv2.connectedComponents((self._room >= RADIUS_M - CELL_M).astype(np.uint8))[1]
        column, row = self._cells(np.array(start))
        self._room[regions != regions[row, column]] = 0

    def room(self, points: Array) -> Array:
        cells = np.clip(self._cells(points), 0, np.array(self._room.shape[::-1]) - 1)
        return np.asarray(self._room[cells[:, 1], cells[:, 0]])

    def stands(self, point: Array) -> Array:
        """Rows of x, y, yaw and distance: places for the base, facing the point and near it."""
        yaws, distances = np.meshgrid(np.arange(BEARINGS) * math.tau / BEARINGS, DISTANCES_M)
        x, y = point[0] - distances * np.cos(yaws), point[1] - distances * np.sin(yaws)
        stands = np.stack([x, y, yaws, distances], axis=-1).reshape(-1, 4)
        return stands[self.room(stands[:, :2]) >= STANDING_M]

    def _cells(self, points: Array) -> Array:
        return np.asarray(np.rint((points - self._low) / CELL_M), np.int32)


def free_spots(scene: Scene, thing: Thing, support: Thing) -> Array:
    """Points (N, 3) on the open tops of `support` with room for `thing`, whichever way it faces."""
    radius, height = thing.model.radius, thing.model.vertices[:, 2].max()
    spots = []
    for top in support.model.tops:
        if top.headroom < height:
            continue
        spans = (max(0, size / 2 - radius - EDGE_M) for size in (top.width, top.depth))
        xs, ys = (
            np.linspace(-span, span, 1 + int(2 * span / SPOT_SPACING_M) | 1) for span in spans
        )
        xs, ys = xs - xs.mean(), ys - ys.mean()
        grid = np.array([(top.x + x, top.y + y, top.height) for x in xs for y in ys])
        points = transform(support.world_from_model, grid)
        level = points[0, 2]
        others = [
            other.footprint
            for other in scene.things
            if other.id not in (thing.id, support.id)
            and level - EDGE_M < other.bounds[0, 2] < level + height
            and (other.bounds[0, :2] < points[:, :2].max(axis=0) + radius + SPOT_GAP_M).all()
            and (other.bounds[1, :2] > points[:, :2].min(axis=0) - radius - SPOT_GAP_M).all()
        ]
        spots += [
            point
            for point in points
            if all(
                -cv2.pointPolygonTest(other, (point[0], point[1]), True) > radius + SPOT_GAP_M
                for other in others
            )
        ]
    return np.array(spots).reshape(-1, 3)
