"""The robot's shape and joints: an upright cylinder on wheels, with a pan-tilt head."""

import math
from dataclasses import dataclass

import numpy as np

from robomem.geometry import Array, planar_pose, rigid

RADIUS_M = 0.22
HEIGHT_M = 1.32
CAMERA_HEIGHT_M = 1.25
SPEED_M_S = 0.5
TURN_RAD_S = 1.0
HEAD_RAD_S = 1.0
PAN_LIMIT_RAD = math.radians(170)
TILT_LIMITS_RAD = (math.radians(-80), math.radians(45))
START_TILT_RAD = math.radians(-20)


@dataclass(frozen=True)
class Posture:
    """The base's place on the floor, and the head's angles: pan to the left, tilt upwards."""

    x: float
    y: float
    yaw: float
    pan: float = 0.0
    tilt: float = START_TILT_RAD

    @property
    def world_from_base(self) -> Array:
        return planar_pose(self.x, self.y, self.yaw)

    @property
    def world_from_camera(self) -> Array:
        """With optical axes. The camera's centre is where the pan and tilt axes cross."""
        cos, sin = math.cos(self.tilt), math.sin(self.tilt)
        right, down, forward = (0, -1, 0), (sin, 0, -cos), (cos, 0, sin)
        head = rigid(np.column_stack([right, down, forward]), (0, 0, CAMERA_HEIGHT_M))
        return np.asarray(planar_pose(self.x, self.y, self.yaw + self.pan) @ head)


def wrap(angle: float) -> float:
    """The same direction, from -pi to pi."""
    return math.remainder(angle, math.tau)
