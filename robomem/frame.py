"""One picture from a camera, with its depth, calibration and pose."""

import math
from dataclasses import dataclass

import numpy as np

from robomem.errors import InputError
from robomem.geometry import Array, is_rigid


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera, in pixels. A focal length may be negative, as in some renderers."""

    fx: float
    fy: float
    cx: float
    cy: float

    def __post_init__(self) -> None:
        values = (self.fx, self.fy, self.cx, self.cy)
        if not all(map(math.isfinite, values)) or self.fx == 0 or self.fy == 0:
            raise InputError(
                f"{', '.join(f'{value:g}' for value in values)} are not a camera's intrinsics.",
                "Give fx,fy,cx,cy in pixels: finite numbers, with focal lengths other than 0.",
            )

    def scaled(self, x: float, y: float) -> "Intrinsics":
        """The same camera for a picture `x` times as wide and `y` times as tall."""
        return Intrinsics(
            self.fx * x, self.fy * y, (self.cx + 0.5) * x - 0.5, (self.cy + 0.5) * y - 0.5
        )

    def unproject(self, depth: Array) -> Array:
        """The point (H, W, 3) in the camera frame behind each pixel of a depth image."""
        height, width = depth.shape
        rows, columns = np.arange(height, dtype="f4")[:, None], np.arange(width, dtype="f4")
        x, y = (columns - self.cx) / self.fx, (rows - self.cy) / self.fy
        return np.stack([x * depth, y * depth, depth], axis=-1)

    def project(self, points: Array, shape: tuple[int, ...]) -> tuple[Array, Array, Array]:
        """The pixel of each camera-frame point (N, 3): its row, its column and whether it is in a
        picture of this shape. Points outside get pixel (0, 0), so the result can index safely."""
        z = np.maximum(points[:, 2], 1e-6)
        rows = np.rint(points[:, 1] / z * self.fy + self.cy)
        columns = np.rint(points[:, 0] / z * self.fx + self.cx)
        inside = (
            (z > 1e-6) & (rows >= 0) & (rows < shape[0]) & (columns >= 0) & (columns < shape[1])
        )
        return (rows * inside).astype(np.intp), (columns * inside).astype(np.intp), inside


@dataclass(frozen=True, eq=False)
class Frame:
    """What one camera saw at one moment. Mapping needs both `depth` and `world_from_camera`.

    Attributes:
        time: The sensor's stamp, in seconds since 1970.
        color: (H, W, 3) uint8, RGB.
        depth: (H, W) float, metres along z, registered to `color`. 0, NaN and inf mean no reading.
        intrinsics: For a picture of this size.
        world_from_camera: 4x4, with optical camera axes: x right, y down, z forward.
        camera: The camera's name on its robot.
    """

    time: float
    color: Array
    depth: Array | None
    intrinsics: Intrinsics
    world_from_camera: Array | None
    camera: str = "camera"

    def __post_init__(self) -> None:
        if not 0 <= self.time < 1e11:
            raise InputError(
                f"A frame's time is {self.time}.", "Give the sensor's stamp in seconds since 1970."
            )
        if self.color.dtype != np.uint8 or self.color.ndim != 3 or self.color.shape[2] != 3:
            raise InputError(
                f"A frame's colour is {self.color.dtype} of shape {self.color.shape}.",
                "Give an RGB picture: uint8, of shape (height, width, 3).",
            )
        if self.depth is not None:
            object.__setattr__(self, "depth", self._clean(self.depth))
        if self.world_from_camera is not None:
            pose = np.array(self.world_from_camera, dtype=float)
            if not is_rigid(pose):
                raise InputError(
                    "A frame's pose is not a finite 4x4 rotation and translation.",
                    "Give world_from_camera as such a matrix, or None if it is not known.",
                )
            object.__setattr__(self, "world_from_camera", pose)

    @classmethod
    def from_color(cls, time: float, color: Array, camera: str = "camera") -> "Frame":
        """A picture with no depth or pose. Nothing reads its intrinsics, which are nominal."""
        height, width = color.shape[:2]
        return cls(time, color, None, Intrinsics(width, width, width / 2, height / 2), None, camera)

    def _clean(self, depth: Array) -> Array:
        if depth.dtype.kind != "f" or depth.shape != self.color.shape[:2]:
            raise InputError(
                f"A frame's depth is {depth.dtype} of shape {depth.shape}, "
                f"and its colour has shape {self.color.shape}.",
                "Give depth as floats in metres (divide millimetres by 1000), "
                "registered to the colour picture and of the same size.",
            )
        return np.where(np.isfinite(depth) & (depth > 0), depth, 0).astype(np.float32)
