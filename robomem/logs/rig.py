"""The colour and depth cameras of a log, and bringing their pictures onto one grid."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from robomem.frame import Intrinsics
from robomem.geometry import Array, transform
from robomem.logs.lenses import Camera, Size, same_shape
from robomem.logs.problems import Findings, Unusable

_LONGEST = 960  # px; perception gains nothing from larger pictures
OFF_CENTRE = 0.15  # of the picture's size; a principal point further out is suspect
_AT_EDGE = 0.45  # of the picture's size; one further out is for some other picture
_SHINES_THROUGH = 1.05  # a reading this much further than its neighbours lies in a crack


@dataclass(frozen=True, eq=False)
class Rig:
    """
    Attributes:
        color_from_depth: None if the two cameras share a centre and axes.
        assumed: Whether the intrinsics are the layout's convention and nothing more.
    """

    color: Camera
    color_size: Size
    depth: Camera
    depth_size: Size
    color_from_depth: Array | None = None
    assumed: bool = False

    def register(self, color: Array, metres: Array) -> tuple[Array, Array, Intrinsics]:
        """Colour and depth as one pinhole sees them, at most `_LONGEST` long, and that pinhole."""
        size = _shrunk(self.color_size, _LONGEST / max(self.color_size))
        camera = self.color.resized(size)
        if size != self.color_size:
            color = cv2.resize(color, size, interpolation=cv2.INTER_AREA)
        depth, source = self.depth.undistorted(metres, blend=False), self.depth.intrinsics
        if self.color_from_depth is not None:
            depth, source = self._seen_by_color(depth, self.color_from_depth, size)
        if size[::-1] != depth.shape or camera.intrinsics != source:
            depth = _resampled(depth, source, camera.intrinsics, size)
        return camera.undistorted(color, blend=True), depth, camera.intrinsics

    def with_focal(self, x: float, y: float) -> "Rig":
        """Both cameras' focal lengths times these."""

        def changed(camera: Camera) -> Camera:
            old = camera.intrinsics
            return replace(camera, intrinsics=replace(old, fx=old.fx * x, fy=old.fy * y))

        return replace(self, color=changed(self.color), depth=changed(self.depth))

    def _seen_by_color(
        self, depth: Array, color_from_depth: Array, most: Size
    ) -> tuple[Array, Intrinsics]:
        """On a grid no finer than the depth's own, so that its points leave few cracks."""
        ratio = abs(self.depth.intrinsics.fx / self.color.resized(most).intrinsics.fx)
        width, height = size = _shrunk(most, ratio)
        camera = self.color.resized(size).intrinsics
        points = transform(color_from_depth, self.depth.intrinsics.unproject(depth)[depth > 0])
        rows, columns, inside = camera.project(points, (height, width))
        nearest: Array = np.full(height * width, np.inf, np.float32)
        np.minimum.at(nearest, (rows * width + columns)[inside], points[inside, 2].astype("f4"))
        nearest = np.where(np.isinf(nearest), 1e9, nearest).reshape(height, width)
        closed = cv2.morphologyEx(nearest, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        nearest = np.where(nearest > _SHINES_THROUGH * closed, closed, nearest)
        return np.where(nearest < 1e9, nearest, np.float32(0)), camera


def fit_rig(
    color: Camera, color_size: Size, depth: Camera | None, depth_size: Size, findings: Findings
) -> Rig:
    """Without a camera of its own, depth is taken to show the same view as colour."""
    color = color.resized(color_size)
    _check_centre(color.intrinsics, color_size, findings)
    if depth is None and not same_shape(color_size, depth_size):
        raise Unusable(
            "unregistered_depth",
            f"The log has {pixels(color_size)} colour and {pixels(depth_size)} depth, so the two "
            "do not show the same view.",
            "Give depth aligned to colour, or the depth camera's own calibration: its CameraInfo "
            "in a bag, or intrinsic_depth.txt in a folder.",
        )
    depth = (depth or color).resized(depth_size)
    _check_centre(depth.intrinsics, depth_size, Findings())
    return Rig(color, color_size, depth, depth_size)


def off_centre(camera: Intrinsics, size: Size) -> float:
    return max(abs(camera.cx / size[0] - 0.5), abs(camera.cy / size[1] - 0.5))


def as_flag(camera: Intrinsics) -> str:
    return f"{camera.fx:g},{camera.fy:g},{camera.cx:g},{camera.cy:g}"


def pixels(size: Size) -> str:
    return f"{size[0]}x{size[1]}"


def _shrunk(size: Size, factor: float) -> Size:
    factor = max(factor, min(1, 64 / min(size)))
    return (round(size[0] * factor), round(size[1] * factor)) if factor < 1 else size


def _resampled(depth: Array, source: Intrinsics, camera: Intrinsics, size: Size) -> Array:
    """The nearest reading: a blend across an edge would be a surface that is not there."""
    x = (np.arange(size[0]) - camera.cx) / camera.fx * source.fx + source.cx
    y = (np.arange(size[1]) - camera.cy) / camera.fy * source.fy + source.cy
    columns = np.clip(np.rint(x), -1, depth.shape[1]).astype(int)
    rows = np.clip(np.rint(y), -1, depth.shape[0]).astype(int)
    return np.asarray(np.pad(depth, 1)[np.ix_(rows + 1, columns + 1)])


def _check_centre(camera: Intrinsics, size: Size, findings: Findings) -> None:
    if (off := off_centre(camera, size)) <= OFF_CENTRE:
        return
    cause = (
        f"The intrinsics {as_flag(camera)} put the centre far from the middle of the "
        f"{pixels(size)} pictures, as if they were for another size."
    )
    fix = "Give --intrinsics fx,fy,cx,cy in pixels of the pictures as they are stored."
    width, height = round(2 * camera.cx + 1), round(2 * camera.cy + 1)
    if min(width, height) > 1 and abs(width * size[1] / (height * size[0]) - 1) < 0.1:
        factor = size[0] / width
        fix += (
            f" If those were only resized, that is about {as_flag(camera.scaled(factor, factor))}."
        )
    if off > _AT_EDGE:
        raise Unusable("wrong_intrinsics", cause, fix)
    findings.warn("wrong_intrinsics", f"{cause} {fix}")
