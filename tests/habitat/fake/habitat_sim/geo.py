import itertools

import numpy as np
from magnum import Range3D, Vector3, exactly


class Ray:
    __slots__ = ("direction", "origin")

    def __init__(self, origin, direction):
        self.origin, self.direction = exactly(Vector3, origin), exactly(Vector3, direction)


def get_transformed_bb(range, xform):
    corners = np.array(list(itertools.product(*np.array([range.min, range.max]).T)))
    moved = corners @ xform[:3, :3].T + xform[:3, 3]
    return Range3D(moved.min(axis=0), moved.max(axis=0))


def _entries(origin, directions, boxes):
    """How far each ray (N, 3) goes to each box (M, 2, 3). One that starts inside misses it."""
    inverse = (1 / np.where(np.abs(directions) < 1e-12, 1e-12, directions)).T[:, None]
    first, second = ((boxes[:, side] - origin).T[..., None] * inverse for side in (0, 1))
    enter, leave = np.minimum(first, second).max(axis=0), np.maximum(first, second).min(axis=0)
    return np.where((enter >= 0) & (enter <= leave), enter, np.inf)
