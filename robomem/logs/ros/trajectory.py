"""A frame's poses over time, and its pose between them."""

import math
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.geometry import Array
from robomem.logs.limits import FARTHEST, QUATERNION_TOLERANCE
from robomem.logs.stamps import MAX_POSE_GAP, MAX_POSE_OFFSET, SAME_MOMENT, parts_of

_LATE = 1.5  # usual intervals between two poses that are still interpolated
_SLOWEST = 1.5  # s; the most that this can come to
_STILL = 0.03  # m or radians between two poses that are interpolated however far apart in time


def values_of(pose: Any) -> tuple[float, ...]:
    """x y z qx qy qz qw of a Transform or a Pose."""
    is_pose = hasattr(pose, "position")
    p, q = (pose.position, pose.orientation) if is_pose else (pose.translation, pose.rotation)
    return p.x, p.y, p.z, q.x, q.y, q.z, q.w


class Trajectory:
    """One that never changes holds at all times, whatever its stamps.

    Attributes:
        spoilt: How many poses were left out for a NaN, an infinity or a quaternion that is none.
    """

    def __init__(self) -> None:
        self._rows, self.spoilt = array("d"), 0

    def __len__(self) -> int:
        return len(self._rows) // 8

    def add(self, stamp: float, values: Sequence[float]) -> None:
        near = all(abs(value) < FARTHEST for value in values)
        if near and abs(math.hypot(*values[3:]) - 1) < QUATERNION_TOLERANCE:
            self._rows.extend((stamp, *values))
        else:
            self.spoilt += 1

    @property
    def stamps(self) -> Array:
        """In the order in which they came."""
        return self._table[:, 0].copy()

    @property
    def latest(self) -> float:
        """The stamp of the last that came."""
        return self._rows[-8] if self._rows else -math.inf

    @property
    def moves(self) -> bool:
        return bool((self._table[:, 1:] != self._table[:1, 1:]).any())

    def keep(self, rows: Array) -> None:
        self._rows = array("d", self._table[rows].tobytes())

    def keep_part(self, part: int) -> None:
        """Of the stretches between the jumps back of its clock. One without any is kept whole."""
        if self.moves:
            parts = parts_of(self.stamps)
            self.keep(parts == min(part, parts.max()))

    def at(self, times: Array) -> Array:
        """(N, 4, 4). A pose in a gap or beyond the ends is all NaN."""
        poses = np.full((len(times), 4, 4), np.nan)
        if not len(self) or not len(times):
            return poses
        table = self._table[np.unique(self._table[:, 0], return_index=True)[1]]
        if len(table) == 1 or not self.moves:
            return poses if self.moves else _matrices(table[:1, 1:]).repeat(len(times), axis=0)
        stamps = table[:, 0]
        after = np.searchsorted(stamps, times).clip(1, len(stamps) - 1)
        first, second = table[after - 1], table[after]
        gap, start = second[:, 0] - first[:, 0], Rotation.from_quat(first[:, 4:])
        way = second[:, 1:4] - first[:, 1:4]
        turn = (start.inv() * Rotation.from_quat(second[:, 4:])).as_rotvec()
        share = (times - first[:, 0]) / gap
        off = np.minimum(abs(share), abs(share - 1)) * gap

        longest = np.clip(_LATE * np.median(np.diff(stamps)), MAX_POSE_GAP, _SLOWEST)
        still = np.maximum(*np.linalg.norm([way, turn], axis=-1)) < _STILL
        inside = (share >= 0) & (share <= 1)
        between = inside & ((gap <= longest) | still) & (off > SAME_MOMENT)
        slow = still & (off <= longest) & (gap > MAX_POSE_GAP / 2)  # as SLAM's corrections are
        known = between | (off <= MAX_POSE_OFFSET) | slow
        share = np.where(between, share, share > 0.5)[:, None]
        turned = (start * Rotation.from_rotvec(share * turn)).as_quat()
        poses[known] = _matrices(np.hstack([first[:, 1:4] + share * way, turned]))[known]
        return poses

    @property
    def _table(self) -> Array:
        return np.frombuffer(self._rows, float).reshape(-1, 8)


def _matrices(values: Array) -> Array:
    poses = np.tile(np.eye(4), (len(values), 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = Rotation.from_quat(values[:, 3:]).as_matrix(), values[:, :3]
    return poses
