"""How well two depth pictures fit each other, given their poses."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import Field

from robomem.frame import Intrinsics
from robomem.geometry import Array, invert, transform
from robomem.perception.view import View, nearest_depth
from robomem.settings import Settings

_SAMPLES = 900
_ARM = 2  # cells from a sample to the neighbours that give its normal
_LEVEL = 0.25  # what a level surface counts for when it fits: it fits under any slide or turn
_GRAZING = 0.3  # the cosine below which a slanted surface gets no more slack
_PENALTY = 2.0  # how many points that fit are outweighed by one that cannot be
IDENTITY = np.eye(4)


class PoseConfig(Settings):
    follow_jumps: bool = True
    """Whether the map is moved when the poses jump."""
    check_visits: bool = True
    """Whether a visit that does not fit the stored map is refused."""
    tolerance: float = Field(0.03, gt=0)
    """Metres by which two pictures of one surface may differ, and half as many per metre."""
    min_overlap: float = Field(0.04, gt=0, le=1)
    """The share of a picture that another must show too, for their fit to say anything."""
    suspicious: float = Field(0.06, gt=0, le=1)
    """The share of conflicting depth from which a correction is sought."""
    suspicious_after_leap: float = Field(0.012, gt=0, le=1)
    """The same, for a frame whose step from the last is unlike the step before."""
    leap: float = Field(0.2, gt=0)
    """Metres by which it must be unlike it."""
    foreign_misfit: float = Field(0.6, gt=0, le=1)
    """The share from which a frame does not show the mapped place at all."""
    min_jump: float = Field(0.12, gt=0)
    """Metres by which a correction must move what is in view. Less is noise."""
    max_jump: float = Field(0.8, gt=0)
    """Metres by which it may move the camera."""
    max_turn: float = Field(0.26, gt=0)
    """Radians by which it may turn it."""
    max_furniture_width: float = Field(2.5, gt=0)
    """Metres across which surfaces that shift together are too wide to be moved furniture."""
    aligned_misfit: float = Field(0.25, gt=0, le=1)
    """The most conflicting depth that a log may be left with once all of it is on the map."""
    aligned_overlap: float = Field(0.3, gt=0, le=1)
    """The share of its upright surfaces that must lie on the map's for it to be aligned."""
    patience: float = Field(5.0, gt=0)
    """The most seconds for which frames that do not show the mapped place are left out."""
    patience_viewpoints: int = Field(4, ge=2)
    """And from how many viewpoints at most."""


class Scan:
    """A small depth picture, with samples of its surface in the level frame.

    Attributes:
        points, normals: (N, 3). A normal faces the camera, and is zero at an edge.
        worth: (N,) the share of the picture that each sample counts for when it fits.
    """

    def __init__(
        self,
        time: float,
        level_from_camera: Array,
        intrinsics: Intrinsics,
        depth: Array,
        max_range: float,
    ) -> None:
        self.time, self.level_from_camera = time, level_from_camera
        self.intrinsics, self.depth = intrinsics, depth
        self.eye, self._camera_from_level = level_from_camera[:3, 3], invert(level_from_camera)
        window = np.ones((3, 3), np.uint8)
        self._near, self._far = nearest_depth(depth, 3), cv2.dilate(depth, window)
        self._whole, self._max_range = cv2.erode(depth, window) > 0, max_range

        valid = ((depth > 0) & (depth < max_range))[_ARM:-_ARM, _ARM:-_ARM]
        stride = max(2, round(np.sqrt(valid.sum() / _SAMPLES)))
        cells = np.array(np.nonzero(valid[::stride, ::stride])) * stride + _ARM
        cross = _ARM * np.array([[0, 0, 0, -1, 1], [0, -1, 1, 0, 0]])
        rows, columns = cells[:, None] + cross[..., None]
        z, k = depth[rows, columns], intrinsics
        local = np.stack([(columns - k.cx) / k.fx * z, (rows - k.cy) / k.fy * z, z], axis=-1)
        centre, left, right, above, below = local
        normals = np.cross(right - left, below - above)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
        normals *= -np.sign(np.sum(normals * centre, axis=1, keepdims=True))
        bend = np.maximum(np.abs(z[1] + z[2] - 2 * z[0]), np.abs(z[3] + z[4] - 2 * z[0]))
        normals[bend > 0.03 * z[0]] = 0
        self.points = transform(level_from_camera, centre)
        self.normals = normals @ level_from_camera[:3, :3].T
        self.share = 1 / max(len(centre), _SAMPLES / 2)
        self.worth = self.share * np.where(np.abs(self.normals[:, 2]) > 0.8, _LEVEL, 1)

    @classmethod
    def of(cls, view: View) -> "Scan":
        """At the size at which a keyframe is stored."""
        height, width = view.shape
        half = max(1, width // 2), max(1, height // 2)
        return cls(
            view.frame.time,
            view.level_from_camera,
            view.intrinsics.scaled(half[0] / width, half[1] / height),
            cv2.resize(view.depth, half, interpolation=cv2.INTER_NEAREST_EXACT),
            view.config.max_range,
        )

    def judge(self, other: "Scan", motion: Array, tolerance: float) -> tuple[Array, Array]:
        """Which of another's samples, once moved, are on this surface and which in front of it."""
        pose = self._camera_from_level @ motion
        local = transform(pose, other.points)
        rows, columns, inside = self.intrinsics.project(local, self.depth.shape)
        z, near = local[:, 2], self._near[rows, columns]
        facing = -np.einsum("ij,ij->i", other.normals @ pose[:3, :3].T, local) / np.maximum(z, 0.1)
        slack = tolerance * (1 + z / 2) / np.clip(np.abs(facing), _GRAZING, 1)
        inside &= z < self._max_range
        before = z < near - slack
        met = inside & ~before & (z <= self._far[rows, columns] + slack) & (facing >= 0)
        return met, inside & before & self._whole[rows, columns]


@dataclass(frozen=True)
class Fit:
    """Shares of a picture, summed over the pairs compared. What is hidden counts for nothing.

    Attributes:
        met: Lies on the other's surface.
        intruding: Of the newer picture, stands where the older saw free space.
        vanished: Of the older picture, stands where the newer sees free space.
    """

    met: float = 0.0
    intruding: float = 0.0
    vanished: float = 0.0

    @property
    def conflict(self) -> float:
        return self.intruding + self.vanished

    @property
    def overlap(self) -> float:
        return self.met + self.conflict

    @property
    def misfit(self) -> float:
        return self.conflict / max(self.overlap, 1e-9)

    @property
    def score(self) -> float:
        return self.met - _PENALTY * self.conflict


def compare(new: Scan, old: Scan, tolerance: float, old_from_new: Array = IDENTITY) -> Fit:
    """Both ways, since a wall that is too far away is merely hidden from the other picture."""
    met, intruding = old.judge(new, old_from_new, tolerance)
    kept, vanished = new.judge(old, invert(old_from_new), tolerance)
    return Fit(
        float(new.worth @ met + old.worth @ kept) / 2,
        float(new.share * intruding.sum()),
        float(old.share * vanished.sum()),
    )


def total(fits: Iterable[Fit]) -> Fit:
    parts = [(fit.met, fit.intruding, fit.vanished) for fit in fits]
    return Fit(*map(sum, zip(*parts, strict=True)))
