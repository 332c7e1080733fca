"""Finds what a camera may see: its own room, and of the others what shows through doorways."""

from collections.abc import Iterator

import numpy as np

from robomem.geometry import Array, invert, transform
from robomem_sim.home import boxes
from robomem_sim.home.house.floorplan import CEILING_M, DOORWAY_HEIGHT_M, WALL_M
from robomem_sim.home.scene import Doorway, Scene

CLOSE_M = 0.3  # a doorway this near the camera may fill the view
AHEAD_M = 0.01


def visible(scene: Scene, world_from_camera: Array, window: Array, bounds: Array) -> Array:
    """Which of some boxes (N, 2, 3) may show in a picture.

    The `window` (2, 2) is the picture's rectangle on the camera's plane z = 1.
    """
    eye = world_from_camera[:3, 3]
    floors = np.reshape([room.bounds for room in scene.rooms], (-1, 2, 2))
    starts = np.flatnonzero(boxes.distance(floors, eye[:2]) < WALL_M)
    if not len(starts) or not 0 < eye[2] < CEILING_M:
        return _in_view(world_from_camera, window, bounds)
    seen = np.zeros(len(bounds), bool)
    for start in starts:
        for room, through in _views(scene, invert(world_from_camera), eye, window, (int(start),)):
            there = boxes.gaps(floors[room][None], bounds[..., :2])[0] < WALL_M / 2
            seen[there] |= _in_view(world_from_camera, through, bounds[there])
    return seen


def _views(
    scene: Scene, camera_from_world: Array, eye: Array, window: Array, path: tuple[int, ...]
) -> Iterator[tuple[int, Array]]:
    """Each room seen from the last of a path of rooms, and the part of the picture it is in."""
    yield path[-1], window
    for doorway in scene.doorways:
        beyond = sum(doorway.rooms) - path[-1]
        if path[-1] in doorway.rooms and beyond not in path:
            close = boxes.distance(doorway.bounds, eye[:2]) < CLOSE_M
            frame = window if close else _projected(doorway, camera_from_world)
            if frame is not None:
                both = np.array([np.maximum(window[0], frame[0]), np.minimum(window[1], frame[1])])
                if (both[0] < both[1]).all():
                    yield from _views(scene, camera_from_world, eye, both, (*path, beyond))


def _projected(doorway: Doorway, camera_from_world: Array) -> Array | None:
    """The rectangle round a doorway on the plane z = 1, or None if it is behind the camera."""
    ends = doorway.bounds.copy()
    ends[:, doorway.across] = ends[:, doorway.across].mean()
    heights = (0, 0, DOORWAY_HEIGHT_M, DOORWAY_HEIGHT_M)
    corners = transform(camera_from_world, np.column_stack([ends[[0, 1, 1, 0]], heights]))
    points = [corner for corner in corners if corner[2] > AHEAD_M]
    for a, b in zip(corners, corners[[1, 2, 3, 0]], strict=True):
        if (a[2] > AHEAD_M) != (b[2] > AHEAD_M):
            points.append(a + (b - a) * (AHEAD_M - a[2]) / (b[2] - a[2]))
    return boxes.around(np.array([point[:2] / point[2] for point in points])) if points else None


def _in_view(world_from_camera: Array, window: Array, bounds: Array) -> Array:
    """False for each box that lies wholly beyond one side of the pyramid through a window."""
    (left, top), (right, bottom) = window
    inwards = np.array([(1, 0, -left), (-1, 0, right), (0, 1, -top), (0, -1, bottom), (0, 0, 1)])
    normals = world_from_camera[:3, :3] @ inwards.T
    low, high = bounds[:, 0] - world_from_camera[:3, 3], bounds[:, 1] - world_from_camera[:3, 3]
    farthest = high @ np.maximum(normals, 0) + low @ np.minimum(normals, 0)
    return np.asarray((farthest >= 0).all(axis=1))
