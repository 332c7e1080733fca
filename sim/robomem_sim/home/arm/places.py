"""Where the base can stand to reach a point, and where a thing can be set down."""

import math
from functools import lru_cache

import cv2
import numpy as np
from scipy.spatial import KDTree

from robomem.geometry import Array, transform
from robomem_sim.home import boxes
from robomem_sim.home.body import CAMERA_HEIGHT_M, RADIUS_M
from robomem_sim.home.obstacles import Obstacles, distance
from robomem_sim.home.scene import Scene, Thing, outline
from robomem_sim.home.world import HomeWorld

CUT_OFF_M = 0.12  # a place this far from the reachable floor is in furniture, or shut in
STANDING_M = RADIUS_M + 0.03
DISTANCES_M = (0.4, 0.47, 0.54, 0.61, 0.68, 0.74, 0.8, 0.86)
HANDY_M = 0.58  # the best of them to work at
BEARINGS = 36
SPOT_SPACING_M = 0.04
SPOT_GAP_M = 0.025  # between a thing that is set down and its neighbours
EDGE_M = 0.01


def stands(world: HomeWorld, point: Array) -> Array:
    """Rows of x, y, yaw and distance: places that the base can get to, facing a point near by."""
    yaws, distances = np.meshgrid(np.arange(BEARINGS) * math.tau / BEARINGS, DISTANCES_M)
    x, y = point[0] - distances * np.cos(yaws), point[1] - distances * np.sin(yaws)
    rows = np.stack([x, y, yaws, distances], axis=-1).reshape(-1, 4)
    walls = np.array([boxes.around(solid) for solid in world.scene.shell.solids])
    heads = np.column_stack([rows[:, :2], np.full(len(rows), CAMERA_HEIGHT_M)])
    in_sight = boxes.in_sight(np.array([*point[:2], CAMERA_HEIGHT_M]), heads, walls)
    off_floor, _ = _floor(world.obstacles(), world.scene.start).query(rows[:, :2])
    return np.asarray(rows[in_sight & (off_floor < CUT_OFF_M) & has_room(world, rows[:, :2])])


def has_room(world: HomeWorld, points: Array) -> Array:
    """Whether the base is clear of the obstacles' edges at each of some points (N, 2)."""
    x, y = points.mean(axis=0)
    edges = world.obstacles().near(x, y, np.ptp(points, axis=0).max() + STANDING_M)
    return np.array([distance(edges, *point) >= STANDING_M for point in points])


@lru_cache(maxsize=1)
def _floor(obstacles: Obstacles, start: tuple[float, float, float]) -> KDTree:
    return KDTree(obstacles.reachable(*start[:2]))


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
            outline(other.vertices)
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
