"""A camera as a calibration describes it, and taking its lens's distortion out of a picture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from robomem.frame import Intrinsics
from robomem.geometry import Array

Size: TypeAlias = tuple[int, int]
"""Width and height, in pixels."""

ASPECT_TOLERANCE = 0.03  # relative; within it, one picture is a resized copy of the other
_FISHEYES = "equidistant", "fisheye", "kannala brandt4"
_RADIAL = "", "plumb bob", "rational polynomial", "brown conrady", "radtan", "opencv"


class Distortion(NamedTuple):
    """The coefficients are in OpenCV's order."""

    fisheye: bool
    coefficients: tuple[float, ...]


def distortion(model: str, coefficients: Sequence[float]) -> Distortion | None:
    """None if there is none. Raises ValueError for a model that is not known."""
    values, name = [float(value) for value in coefficients], model.lower().replace("_", " ")
    if not any(values):
        return None
    if name not in _FISHEYES + _RADIAL or len(values) > 14 or not np.isfinite(values).all():
        raise ValueError(
            f"its distortion, {model[:30]!r} with {len(values)} numbers, is no valid plumb_bob, "
            "rational_polynomial or equidistant one"
        )
    return Distortion(name in _FISHEYES, (*values, *[0.0] * 14)[: 4 if name in _FISHEYES else 14])


@dataclass(frozen=True)
class Camera:
    """Intrinsics, with the picture size they are for and the depth units per metre if stated."""

    intrinsics: Intrinsics
    size: Size | None = None
    depth_scale: float | None = None
    lens: Distortion | None = None

    def resized(self, size: Size) -> "Camera":
        """For a resized copy of its picture. With no size or another shape, it is left as it is."""
        if self.size is None or self.size == size or not same_shape(self.size, size):
            return replace(self, size=size)
        scaled = self.intrinsics.scaled(size[0] / self.size[0], size[1] / self.size[1])
        return replace(self, intrinsics=scaled, size=size)

    def undistorted(self, image: Array, *, blend: bool) -> Array:
        """As a pinhole with the same intrinsics would have seen it, and 0 where it saw nothing."""
        if self.lens is None:
            return image
        maps = _maps(self.intrinsics, self.lens, size_of(image))
        return cv2.remap(image, *maps, cv2.INTER_LINEAR if blend else cv2.INTER_NEAREST)


def size_of(image: Array) -> Size:
    return image.shape[1], image.shape[0]


def same_shape(one: Size, other: Size) -> bool:
    return abs(one[0] * other[1] - one[1] * other[0]) <= ASPECT_TOLERANCE * one[1] * other[0]


@lru_cache(maxsize=2)
def _maps(camera: Intrinsics, lens: Distortion, size: Size) -> tuple[Array, Array]:
    k = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
    make = cv2.fisheye.initUndistortRectifyMap if lens.fisheye else cv2.initUndistortRectifyMap
    columns, rows = make(k, np.array(lens.coefficients), np.eye(3), k, size, cv2.CV_32FC1)
    return columns, rows
