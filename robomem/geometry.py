"""Rigid transforms and directions. Transforms are 4x4 and named `target_from_source`."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from robomem.errors import InputError

Array: TypeAlias = NDArray[Any]
Vector: TypeAlias = tuple[float, float, float]


def vector(values: Array | Sequence[float]) -> Vector:
    """Three plain floats."""
    x, y, z = values
    return float(x), float(y), float(z)


def transform(target_from_source: Array, points: Array) -> Array:
    """Move points (..., 3) from the source frame to the target frame."""
    moved: Array = points @ target_from_source[:3, :3].T + target_from_source[:3, 3]
    return moved


def rigid(rotation: Array, translation: Array | Sequence[float] = (0.0, 0.0, 0.0)) -> Array:
    """The 4x4 transform that rotates, then translates."""
    pose = np.eye(4)
    pose[:3, :3] = rotation
    pose[:3, 3] = translation
    return pose


def invert(pose: Array) -> Array:
    """The inverse of a rigid transform."""
    return rigid(pose[:3, :3].T, -pose[:3, :3].T @ pose[:3, 3])


def is_rigid(pose: Array) -> bool:
    """Whether `pose` is a finite 4x4 rotation and translation, to the precision of text files."""
    if pose.shape != (4, 4) or not np.isfinite(pose).all():
        return False
    rotation = pose[:3, :3]
    return bool(
        np.allclose(rotation @ rotation.T, np.eye(3), atol=0.02)
        and np.linalg.det(rotation) > 0
        and np.allclose(pose[3], (0, 0, 0, 1), atol=1e-4)
    )


def planar_pose(x: float, y: float, yaw: float) -> Array:
    """A pose on the plane z = 0, turned by `yaw` about z."""
    cos, sin = np.cos(yaw), np.sin(yaw)
    return rigid(np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]), (x, y, 0))


def yaw_of(pose: Array) -> float:
    """Radians about z to the x axis of a pose or a rotation: the inverse of `planar_pose`."""
    return math.atan2(pose[1, 0], pose[0, 0])


def optical_yaw_of(pose: Array) -> float:
    """The same for a frame with x to the right, as a camera's. It holds looking straight down."""
    return math.atan2(pose[0, 0], -pose[1, 0])


def level_from_world(up: Array | Vector) -> Array:
    """The rotation into the level frame: the world's origin, with z pointing up.

    Its x axis is the world axis nearest to horizontal, so a z-up world is its own level frame.
    """
    z = np.asarray(up, dtype=float)
    axis = np.eye(3)[np.argmin(np.round(np.abs(z), 1))]
    x = axis - (axis @ z) * z
    x /= np.linalg.norm(x)
    return rigid(np.array([x, np.cross(z, x), z]))


def direction(value: str | Array | Sequence[float]) -> Vector:
    """A unit vector from an axis such as `+y` or `-z`, from `x,y,z`, or from three numbers."""
    axes = {
        sign + name: (-1 if sign == "-" else 1) * axis + 0.0
        for name, axis in zip("xyz", np.eye(3), strict=True)
        for sign in ("", "+", "-")
    }
    try:
        parts = (
            axes.get(value.strip().lower(), value.split(",")) if isinstance(value, str) else value
        )
        numbers = np.array(parts, dtype=float)
    except ValueError:
        numbers = np.zeros(0)
    if numbers.shape != (3,) or not 0 < np.linalg.norm(numbers) < np.inf:
        raise InputError(
            f"'{value}' is not a direction.",
            "Give an axis, such as --up=+z or --up=-y, or a vector, such as --up=0,-0.98,-0.2.",
        )
    return vector(numbers / np.linalg.norm(numbers))
