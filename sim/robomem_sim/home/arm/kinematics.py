"""The URDF as a MuJoCo model, and where its links are."""

import logging
from collections.abc import Iterator
from functools import cache
from typing import Any

import mujoco
import numpy as np

from robomem.geometry import Array, rigid
from robomem_sim.home.body import URDF

# Without a handler, MuJoCo writes its warnings to MUJOCO_LOG.TXT in the working directory.
if mujoco.get_mju_user_warning() is None:
    mujoco.set_mju_user_warning(logging.getLogger(__name__).warning)


def arm_spec() -> Any:
    """A new `MjSpec` of the robot's solids without its head, so that its joints are `JOINTS`."""
    spec = mujoco.MjSpec.from_file(str(URDF))
    spec.delete(spec.body("neck"))
    for geom in list(spec.geoms):
        if not geom.contype:
            spec.delete(geom)
    return spec


@cache
def whole_robot() -> Any:
    """The `MjModel` of the URDF as it is. Its joints are pan, tilt and then `JOINTS`."""
    return mujoco.MjSpec.from_file(str(URDF)).compile()


def visuals() -> Iterator[tuple[str, Any, Array]]:
    """Each of the URDF's visuals: its link's name, its geom, and its rotation in that link."""
    robot = whole_robot()
    for geom in map(robot.geom, range(robot.ngeom)):
        if not geom.contype[0]:
            rotation = np.empty(9)
            mujoco.mju_quat2Mat(rotation, geom.quat)
            yield robot.body(geom.bodyid[0]).name, geom, rotation.reshape(3, 3)


class Links:
    """Forward kinematics."""

    def __init__(self) -> None:
        self._model = whole_robot()
        self._data = mujoco.MjData(self._model)

    def base_from(self, link: str, angles: Array) -> Array:
        """The pose of one of the arm's links."""
        self._move(angles, 0, 0)
        return body_pose(self._data.body(link))

    def all(self, angles: Array, pan: float, tilt: float) -> dict[str, Array]:
        """`base_from_link` for every link, by name."""
        self._move(angles, pan, tilt)
        bodies = (self._data.body(index) for index in range(1, self._model.nbody))
        return {body.name: body_pose(body) for body in bodies}

    def _move(self, angles: Array, pan: float, tilt: float) -> None:
        self._data.qpos = (pan, tilt, *angles)
        mujoco.mj_kinematics(self._model, self._data)


def body_pose(body: Any) -> Array:
    """The pose of a body of an `MjData`."""
    return rigid(body.xmat.reshape(3, 3), body.xpos)


def free_joint_position(pose: Array) -> Array:
    """A pose as MuJoCo keeps it: x, y, z and a quaternion."""
    quaternion = np.empty(4)
    mujoco.mju_mat2Quat(quaternion, pose[:3, :3].ravel())
    return np.concatenate([pose[:3, 3], quaternion / np.linalg.norm(quaternion)])
