"""Between Habitat's frame (right, up, back) and ours (forward, left, up). Both are right-handed."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from robomem.frame import Intrinsics
from robomem.geometry import Array, rigid

_OURS_FROM_HABITAT = np.array([[0.0, 0, -1], [-1, 0, 0], [0, 1, 0]])
_SENSOR_FROM_OPTICAL = np.diag([1.0, -1, -1])  # a sensor looks along -z, with y up


def ours(points: ArrayLike) -> Array:
    """Of points or directions (..., 3)."""
    return np.asarray(np.asarray(points, float) @ _OURS_FROM_HABITAT.T)


def theirs(points: ArrayLike) -> Array:
    return np.asarray(np.asarray(points, float) @ _OURS_FROM_HABITAT)


def our_box(corners: ArrayLike) -> Array:
    """The lowest and the highest corner (2, 3)."""
    return np.sort(ours(corners), axis=0)


def box_round(centre: ArrayLike, half: ArrayLike, turn: ArrayLike) -> Array:
    """Our upright box round an oriented one of Habitat's."""
    reach = np.abs(Rotation.from_quat(turn).as_matrix()) @ np.abs(half)
    return our_box([centre - reach, centre + reach])


def quaternion(yaw: float, tilt: float = 0.0) -> Array:
    """Habitat's x, y, z, w, for a turn to the left and then a tilt upwards."""
    return np.asarray(Rotation.from_euler("YX", [yaw, tilt]).as_quat())


def world_from_camera(position: ArrayLike, turn: ArrayLike) -> Array:
    """From a sensor's state."""
    rotation = _OURS_FROM_HABITAT @ Rotation.from_quat(turn).as_matrix() @ _SENSOR_FROM_OPTICAL
    return rigid(rotation, ours(position))


def intrinsics(width: int, height: int, hfov: float) -> Intrinsics:
    """`hfov` is in degrees, between the outer edges of the outer pixels."""
    focal = width / 2 / math.tan(math.radians(hfov) / 2)
    return Intrinsics(focal, focal, (width - 1) / 2, (height - 1) / 2)
