"""How well two views agree: one's depth is projected into the other and compared with its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from robomem.frame import Intrinsics
from robomem.geometry import Array, invert, transform

GOOD_BASELINE = 0.25  # m between two cameras: enough to tell depth scales apart
MAX_TURN = np.radians(30)  # between two cameras that should still see the same things
POINTS = 1000  # projected from each view
MIN_OVERLAP = 0.05  # share of those points that must be comparable
TIGHT = 0.015  # relative depth error; about a depth camera's noise
LOOSE = 0.05  # relative depth error; more than noise and pose drift explain


def choose_partner(poses: Array, anchor: int) -> int:
    """Among poses (N, 4, 4), the one to compare with `anchor`: moved well, turned little and, so
    that drift stays small, near in the sequence. The turn is the same whatever the axes mean."""
    baseline = np.linalg.norm(poses[:, :3, 3] - poses[anchor, :3, 3], axis=1)
    facing = (np.einsum("nij,ij->n", poses[:, :3, :3], poses[anchor, :3, :3]) - 1) / 2
    facing[anchor] = -np.inf
    similar = facing >= np.cos(MAX_TURN)
    if not similar.any():
        return int(facing.argmax())
    enough = np.flatnonzero(similar & (baseline >= min(GOOD_BASELINE, baseline[similar].max())))
    return int(enough[np.abs(enough - anchor).argmin()])


class DepthView:
    """A depth image in any units, and a fixed few of its readings."""

    def __init__(self, depth: Array) -> None:
        self.depth, valid = depth, np.flatnonzero(depth)
        chosen = np.random.default_rng(0).choice(valid, min(POINTS, len(valid)), replace=False)
        self._rows, self._columns = np.divmod(chosen, depth.shape[1])

    def points(self, camera: Intrinsics) -> Array:
        x, y = (self._columns - camera.cx) / camera.fx, (self._rows - camera.cy) / camera.fy
        z = self.depth[self._rows, self._columns].astype(float)
        return np.column_stack([x * z, y * z, z])


@dataclass(frozen=True, eq=False)
class _Projection:
    points: Array
    target_from_source: Array
    camera: Intrinsics
    target: Array

    def errors(self, scale: float) -> Array:
        """How far behind the target's surface each comparable point lies, relative to its depth."""
        points = transform(self.target_from_source, self.points / scale)
        rows, columns, inside = self.camera.project(points, self.target.shape)
        seen = self.target[rows, columns] / scale
        compared = inside & (seen > 0)
        errors: Array = points[compared, 2] / seen[compared] - 1
        return errors


class Overlaps:
    """Pairs of views, ready to be compared with their depth divided by any scale."""

    def __init__(
        self,
        views: Mapping[int, DepthView],
        pairs: Sequence[tuple[int, int]],
        camera: Intrinsics,
        poses: Mapping[int, Array],
    ) -> None:
        points = {index: view.points(camera) for index, view in views.items()}
        self._pairs = [
            [
                _Projection(points[i], invert(poses[j]) @ poses[i], camera, views[j].depth)
                for i, j in (pair, pair[::-1])
            ]
            for pair in pairs
        ]

    def __len__(self) -> int:
        return len(self._pairs)

    def fit(self, scale: float) -> float:
        """From 0 to 1, how exactly the surfaces coincide. It peaks at the true scale."""
        errors = self._errors(scale)
        if not errors:
            return 0.0
        # The floor under the count keeps a few lucky points from making a peak.
        floor = 2 * POINTS * MIN_OVERLAP
        return float(
            np.mean([np.exp(-((e / TIGHT) ** 2)).sum() / (len(e) + floor) for e in errors])
        )

    def agreement(self, scale: float) -> float | None:
        """That of a typical pair; None if no views overlap."""
        return float(np.median(shares)) if (shares := self.agreements(scale)) else None

    def agreements(self, scale: float) -> list[float]:
        """For each pair that overlaps, the share of points that meet the other view's surface
        rather than float before it. Points behind it may just be hidden."""
        visible = [errors[errors < LOOSE] for errors in self._errors(scale)]
        return [float(np.mean(e > -LOOSE)) for e in visible if len(e) >= 2 * POINTS * MIN_OVERLAP]

    def _errors(self, scale: float) -> list[Array]:
        with np.errstate(all="ignore"):  # absurd intrinsics overflow, and then simply do not fit
            return [np.concatenate([way.errors(scale) for way in pair]) for pair in self._pairs]
