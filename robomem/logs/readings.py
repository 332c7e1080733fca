"""The ways in which a log's poses may be meant."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.geometry import Array, invert, rigid
from robomem.logs.options import Axes, LogOptions, Pose

_FROM_OPTICAL = {
    "opengl": rigid(np.diag([1.0, -1.0, -1.0])),
    "body": rigid(np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])),
}


@dataclass(frozen=True)
class Reading:
    """Unity's axes differ from optical ones by a mirror, which only the intrinsics can hold."""

    inverted: bool = False
    axes: Axes = "optical"
    mount: Pose | None = None
    w_first: bool = False
    units: float = 1.0

    @classmethod
    def of(cls, options: LogOptions) -> "Reading":
        axes = options.camera_axes or ("body" if options.mount else "optical")
        return cls(
            options.invert_poses, axes, options.mount, options.w_first, options.pose_scale or 1
        )

    @property
    def mirror(self) -> float:
        """The factor for fy."""
        return -1.0 if self.axes == "unity" else 1.0

    def world_from_camera(self, pose: Array) -> Array:
        # A matrix that was saved with few digits is not quite a rotation, as its quaternion is.
        left, _, right = np.linalg.svd(pose[:3, :3])
        pose = rigid(left @ right, pose[:3, 3])
        if self.w_first:
            turn = Rotation.from_quat(np.roll(Rotation.from_matrix(pose[:3, :3]).as_quat(), -1))
            pose = rigid(turn.as_matrix(), pose[:3, 3])
        if self.units != 1:
            pose = rigid(pose[:3, :3], pose[:3, 3] / self.units)
        pose = invert(pose) if self.inverted else pose
        if self.mount:
            pose = pose @ rigid(Rotation.from_quat(self.mount[3:]).as_matrix(), self.mount[:3])
        return pose @ _FROM_OPTICAL[self.axes] if self.axes in _FROM_OPTICAL else pose
