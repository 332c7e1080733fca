"""Matching streams that were stamped separately."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.geometry import Array, rigid
from robomem.logs.contents import Dropped

MAX_DEPTH_OFFSET = 0.05  # s between a colour picture and its depth
MAX_POSE_OFFSET = 0.02  # s between a picture and a pose that is used as it is
MAX_POSE_GAP = 0.25  # s between two poses that are interpolated
SAME_MOMENT = 1e-4  # s; text files round stamps
JUMP = 1.0  # s by which a clock is set back; less is messages out of order
CALENDAR = (9e8, 4.1e9)  # s since 1970: the years 1998 to 2099


def in_seconds(values: Sequence[float]) -> list[float]:
    """Stamps in seconds, when they are dates in milli-, micro- or nanoseconds; else unchanged."""
    unit = _calendar_unit(values) or 1.0
    return [value / unit for value in values]


def are_stamps(values: Sequence[float]) -> bool:
    """Whether these numbers are times. Small whole numbers count frames instead."""
    return _calendar_unit(values) is not None or any(value % 1 > 0 for value in values)


def partners(stamps: Sequence[float], others: Sequence[float]) -> list[int | None]:
    """For each stamp, the index of the other that was taken with it. Both are sorted.

    Partners are each other's nearest, so a picture never borrows its neighbour's depth.
    """
    forth, back = _nearest(stamps, others), _nearest(others, stamps)
    return [
        int(j) if back[j] == i and abs(others[j] - stamps[i]) <= MAX_DEPTH_OFFSET else None
        for i, j in enumerate(forth)
    ]


def pose_at(time: float, stamps: Array, poses: Sequence[Array | Dropped]) -> Array | Dropped | None:
    """The pose at `time` along a sorted trajectory, or None in a gap or beyond its ends."""
    after = int(np.searchsorted(stamps, time))
    around = [index for index in (after - 1, after) if 0 <= index < len(stamps)]
    nearest = min(around, key=lambda index: abs(stamps[index] - time))
    offset = abs(stamps[nearest] - time)
    if offset > SAME_MOMENT and len(around) == 2:
        gap = stamps[after] - stamps[after - 1]
        first, second = poses[after - 1], poses[after]
        if gap <= MAX_POSE_GAP and not (isinstance(first, Dropped) or isinstance(second, Dropped)):
            return _between(first, second, (time - stamps[after - 1]) / gap)
    return poses[nearest] if offset <= MAX_POSE_OFFSET else None


def parts_of(stamps: Array) -> Array:
    """For stamps as they came: which stretch between the clock's jumps back each is in, from 1.

    A single stamp that is out of line gets 0.
    """
    begins, stray = np.zeros(len(stamps), int), []
    for i in np.flatnonzero(np.diff(stamps) < -JUMP).tolist():
        if i + 2 == len(stamps) or stamps[i + 2] >= stamps[i]:
            stray.append(i + 1)
        elif i == 0 or stamps[i + 1] >= stamps[i - 1]:
            stray.append(i)
        else:
            begins[i + 1] = 1
    parts: Array = 1 + np.cumsum(begins)
    parts[stray] = 0
    return parts


def _between(first: Array, second: Array, share: float) -> Array:
    turn = Rotation.from_matrix(first[:3, :3].T @ second[:3, :3]).as_rotvec()
    rotation = first[:3, :3] @ Rotation.from_rotvec(share * turn).as_matrix()
    return rigid(rotation, (1 - share) * first[:3, 3] + share * second[:3, 3])


def _nearest(stamps: Sequence[float], others: Sequence[float]) -> Array:
    midpoints = np.asarray(others[:-1]) + np.diff(others) / 2
    return np.asarray(np.searchsorted(midpoints, stamps))


def _calendar_unit(values: Sequence[float]) -> float | None:
    typical = float(np.median(values))
    return next((u for u in (1.0, 1e3, 1e6, 1e9) if CALENDAR[0] <= typical / u < CALENDAR[1]), None)
