"""Unity's conventions in ours.

Unity is left-handed: x right, y up, z forward. A positive yaw turns right, and a positive horizon
looks down, both in degrees. Our x is its z, our y its -x, and our z its y.
"""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from robomem.frame import Intrinsics
from robomem.geometry import Array, planar_pose, rigid
from robomem_sim.engines.aiming import Pixel
from robomem_sim.strokes import Stance, wrap

Record: TypeAlias = Mapping[str, Any]
"""Some of THOR's metadata."""


def point_of(xyz: Record) -> Array:
    return np.array([xyz["z"], -xyz["x"], xyz["y"]], float)


def size_of(xyz: Record) -> Array:
    return np.abs(point_of(xyz))


def unity_point(point: Array) -> dict[str, float]:
    return {"x": -float(point[1]), "y": float(point[2]), "z": float(point[0])}


def stance_of(agent: Record) -> Stance:
    x, y, _ = point_of(agent["position"]).tolist()
    yaw, tilt = (wrap(-math.radians(a)) for a in (agent["rotation"]["y"], agent["cameraHorizon"]))
    return Stance(x, y, yaw, tilt=tilt)


def unity_angles(yaw: float, tilt: float) -> dict[str, Any]:
    """As a teleport takes them."""
    rotation = {"x": 0.0, "y": -math.degrees(yaw) % 360, "z": 0.0}
    return {"rotation": rotation, "horizon": -math.degrees(tilt)}


def world_from_camera(metadata: Record) -> Array:
    stance = stance_of(metadata["agent"])
    cos, sin = math.cos(stance.tilt), math.sin(stance.tilt)
    right, down, forward = (0, -1, 0), (sin, 0, -cos), (cos, 0, sin)
    rotation = planar_pose(0, 0, stance.yaw)[:3, :3] @ np.column_stack([right, down, forward])
    return rigid(rotation, point_of(metadata["cameraPosition"]))


def intrinsics_of(metadata: Record) -> Intrinsics:
    """Its field of view is the vertical one."""
    width, height = metadata["screenWidth"], metadata["screenHeight"]
    focal = height / 2 / math.tan(math.radians(metadata["fov"]) / 2)
    return Intrinsics(focal, focal, (width - 1) / 2, (height - 1) / 2)


def on_screen(pixel: Pixel, shape: tuple[int, ...]) -> dict[str, float]:
    """A pixel's centre as actions take it: from 0 to 1, starting at the top left."""
    return {"x": (pixel[1] + 0.5) / shape[1], "y": (pixel[0] + 0.5) / shape[0]}
