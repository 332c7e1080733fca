"""The robot's base and head. Dimensions and joint limits come from its URDF."""

import math
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np

from robomem.geometry import Array, planar_pose, rigid
from robomem.resources import ASSETS
from robomem_sim.strokes import Stance

URDF = ASSETS / "robots" / "home.urdf"
_ROBOT = ElementTree.parse(URDF).getroot()


def _numbers(path: str, attribute: str) -> list[float]:
    return [float(word) for word in _ROBOT.findall(path)[0].attrib[attribute].split()]


def joint_limit(joint: str, kind: str) -> float:
    """A joint's `lower`, `upper`, `effort` or `velocity` limit."""
    return _numbers(f"joint[@name='{joint}']/limit", kind)[0]


RADIUS_M = _numbers("link[@name='base']/collision/geometry/cylinder", "radius")[0]
CAMERA_HEIGHT_M = _numbers("joint[@name='head_pan']/origin", "xyz")[2]
HEIGHT_M = CAMERA_HEIGHT_M + 0.07  # room for the head at any tilt
HEAD_RAD_S = joint_limit("head_pan", "velocity")
PAN_LIMIT_RAD = joint_limit("head_pan", "upper")
TILT_LIMITS_RAD = (joint_limit("head_tilt", "lower"), joint_limit("head_tilt", "upper"))
START_TILT_RAD = math.radians(-20)


@dataclass(frozen=True)
class Posture(Stance):
    """A stance of this robot, whose head starts a little bowed."""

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
