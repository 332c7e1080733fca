"""A log's sample under one account of its poses and its cameras."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from robomem.geometry import Array
from robomem.logs.agreement import DepthView, Overlaps
from robomem.logs.readings import Reading
from robomem.logs.rig import Rig
from robomem.logs.sampling import Sample


@dataclass(frozen=True, eq=False)
class Trial:
    """`poses` and `rig` are as the log gives them. A pose may be all NaN, for unknown."""

    views: dict[int, DepthView]
    pairs: list[tuple[int, int]]
    poses: dict[int, Array]
    rig: Rig
    reading: Reading

    @classmethod
    def of(cls, sample: Sample, rig: Rig, reading: Reading) -> "Trial":
        views = {
            index: DepthView(rig.depth.undistorted(depth.astype(np.float32), blend=False))
            for index, depth in sample.depths.items()
        }
        return cls(views, sample.pairs, sample.poses, rig, reading)

    @cached_property
    def cameras(self) -> Rig:
        return self.rig.with_focal(1, self.reading.mirror)

    @cached_property
    def overlaps(self) -> Overlaps:
        poses = {i: self.world_from_depth(i) for i in self.views if self._has_pose(i)}
        pairs = [pair for pair in self.pairs if poses.keys() >= set(pair)]
        return Overlaps(self.views, pairs, self.cameras.depth.intrinsics, poses)

    @cached_property
    def median_depth(self) -> float:
        """In the log's units."""
        depths = [view.points(self.rig.depth.intrinsics)[:, 2] for view in self.views.values()]
        return float(np.median([np.median(each) for each in depths if len(each)] or [0]))

    def world_from_depth(self, index: int) -> Array:
        pose, offset = self.reading.world_from_camera(self.poses[index]), self.rig.color_from_depth
        return pose if offset is None else pose @ offset

    def read_as(self, reading: Reading) -> "Trial":
        return replace(self, reading=reading)

    def _has_pose(self, index: int) -> bool:
        return bool(np.isfinite(self.poses[index]).all())
