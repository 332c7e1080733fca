"""A frame made ready for geometry: upright, on a small grid, with points and normals."""

from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np
from pydantic import Field

from robomem.detection import Detection
from robomem.errors import InputError
from robomem.frame import Frame, Intrinsics
from robomem.geometry import Array, Vector, invert, level_from_world, rigid, transform
from robomem.settings import Settings

BLANK = 128  # the grey that is painted over what a picture must not show


class ViewConfig(Settings):
    grid: int = Field(300, ge=64)
    """The most cells on the long side of the grid that geometry works on."""
    max_range: float = Field(5.0, gt=0)
    """Metres beyond which depth is too poor to outline an object."""
    noise_floor: float = Field(0.008, gt=0)
    """Metres of depth error at any range."""
    noise_growth: float = Field(0.004, ge=0)
    """Further metres of depth error per square metre of range."""


class View:
    """Arrays are on the grid, and points are in the level frame (z up).

    Attributes:
        frame: The frame, turned by quarter turns so that its picture is upright.
        depth: (h, w) metres, with pinholes filled; 0 where there is no reading.
        floor: The height of the floor near here, if earlier views have shown it.
    """

    def __init__(
        self, frame: Frame, up: Vector, config: ViewConfig, floor: float | None = None
    ) -> None:
        self.config, self.floor = config, floor
        self._turns = _turns_to_upright(frame, up)
        self._given_shape = frame.color.shape[:2]
        for _ in range(self._turns):
            frame = _turn(frame)
        self.frame = frame
        depth, self.world_from_camera = posed_depth(frame)
        self.level_from_camera = level_from_world(up) @ self.world_from_camera
        height, width = depth.shape
        self.scale = min(1.0, config.grid / max(height, width))
        self.shape = max(1, round(height * self.scale)), max(1, round(width * self.scale))
        self.intrinsics = frame.intrinsics.scaled(self.shape[1] / width, self.shape[0] / height)
        self.depth = self._without_pinholes(depth)

    def to_grid(self, image: Array) -> Array:
        """Sample an image of any size at the grid's cells."""
        return cv2.resize(image, self.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    def project(self, points: Array) -> tuple[Array, Array, Array, Array]:
        """Of points (N, 3): each in the camera frame, its row and column, and whether in view."""
        local = transform(invert(self.level_from_camera), points)
        rows, columns, inside = self.intrinsics.project(local, self.shape)
        return local, rows, columns, inside

    def upright(self, detection: Detection) -> Detection:
        """A detection in the frame as it was given, moved to the upright picture."""
        (left, top, right, bottom), (height, width) = detection.box, self._given_shape
        if detection.mask is not None and detection.mask.shape != (height, width):
            raise InputError(
                f"A detection's mask has shape {detection.mask.shape}.",
                f"Give a mask over the whole picture, of shape {(height, width)}.",
            )
        for _ in range(self._turns):
            left, top, right, bottom = top, width - right, bottom, width - left
            height, width = width, height
        mask = None if detection.mask is None else np.rot90(detection.mask, self._turns)
        return replace(detection, box=(left, top, right, bottom), mask=mask)

    @property
    def eye(self) -> Array:
        return self.level_from_camera[:3, 3]

    @property
    def focal(self) -> float:
        """Grid cells per radian at the picture's centre."""
        return float(np.sqrt(abs(self.intrinsics.fx * self.intrinsics.fy)))

    @cached_property
    def color(self) -> Array:
        return cv2.resize(self.frame.color, self.shape[::-1], interpolation=cv2.INTER_AREA)

    @cached_property
    def lab(self) -> Array:
        """The colours in 8-bit Lab."""
        return cv2.cvtColor(self.color, cv2.COLOR_RGB2Lab)

    @cached_property
    def valid(self) -> Array:
        return (self.depth > 0) & (self.depth < self.config.max_range)

    @cached_property
    def points(self) -> Array:
        return self._lift(self.depth)

    def points_in(self, mask: Array) -> Array:
        """`points[mask]`, which numpy makes several times more slowly."""
        return self.points.reshape(-1, 3).compress(mask.ravel(), axis=0)

    @cached_property
    def normals(self) -> Array:
        """(h, w, 3) unit vectors that face the camera; zero at depth edges and beside holes."""
        logarithm = np.log(np.maximum(self.depth, 1e-3))
        smooth = self._lift(np.exp(cv2.bilateralFilter(logarithm, 7, 0.03, 3)))
        padded = cv2.copyMakeBorder(smooth, 2, 2, 2, 2, cv2.BORDER_REPLICATE)
        a = cv2.split(padded[4:, 2:-2] - padded[:-4, 2:-2])
        b = cv2.split(padded[2:-2, 4:] - padded[2:-2, :-4])
        x, y, z = (a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3))
        back = [float(e) - p for e, p in zip(self.eye, cv2.split(self.points), strict=True)]
        scale = np.sign(x * back[0] + y * back[1] + z * back[2])
        scale /= np.maximum(np.sqrt(x * x + y * y + z * z), 1e-12)
        step = cv2.morphologyEx(logarithm, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        scale *= (step <= 0.12) & self.valid
        return np.asarray(cv2.merge([x * scale, y * scale, z * scale]))

    @cached_property
    def oriented(self) -> Array:
        """The cells that have a normal."""
        x, y, z = cv2.split(self.normals)
        return np.asarray((x != 0) | (y != 0) | (z != 0))

    @cached_property
    def nearest(self) -> Array:
        """The least depth round each cell: how far the camera surely saw, given a pose error.

        It is 0 beside a hole, because dark and thin things often leave nothing but a hole.
        """
        return cv2.erode(self.depth, np.ones((5, 5), np.uint8))

    def _lift(self, depth: Array) -> Array:
        return cv2.transform(self.intrinsics.unproject(depth), self.level_from_camera[:3])

    def _without_pinholes(self, depth: Array) -> Array:
        """Depth registered from another sensor has thin cracks, which would cut surfaces apart."""
        coarse = self.to_grid(depth)
        neighbours = cv2.boxFilter((depth > 0).view(np.uint8), -1, (3, 3), normalize=False)
        pinholes = (coarse == 0) & (self.to_grid(neighbours) > 3)
        return np.where(pinholes, self.to_grid(nearest_depth(depth, 3)), coarse)


def posed_depth(frame: Frame) -> tuple[Array, Array]:
    """A frame's depth and pose, without which it cannot be mapped."""
    if frame.depth is None or frame.world_from_camera is None:
        raise InputError(
            f"The frame from '{frame.camera}' has no {'depth' if frame.depth is None else 'pose'}.",
            "Mapping needs both depth and world_from_camera: leave out frames that lack one.",
        )
    return frame.depth, frame.world_from_camera


def nearest_depth(depth: Array, window: int) -> Array:
    """The least reading in each window; inf where it has none."""
    return cv2.erode(np.where(depth > 0, depth, np.inf), np.ones((window, window), np.uint8))


def _turns_to_upright(frame: Frame, up: Vector) -> int:
    """How many anticlockwise quarter turns bring "up" to the top of the picture."""
    x, y, _ = posed_depth(frame)[1][:3, :3].T @ np.array(up)
    x, y = x * np.sign(frame.intrinsics.fx), y * np.sign(frame.intrinsics.fy)
    return int(np.argmax([0.1 - y, x, y, -x]))  # the bias settles a camera that looks straight down


def _turn(frame: Frame) -> Frame:
    depth, pose = posed_depth(frame)
    k = frame.intrinsics
    return replace(
        frame,
        color=np.ascontiguousarray(np.rot90(frame.color)),
        depth=np.ascontiguousarray(np.rot90(depth)),
        intrinsics=Intrinsics(k.fy, k.fx, k.cy, depth.shape[1] - 1 - k.cx),
        world_from_camera=pose @ rigid(np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])),
    )
