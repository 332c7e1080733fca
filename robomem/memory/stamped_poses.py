"""Which of a user's corrected poses belongs to which keyframe."""

import sqlite3
from collections.abc import Mapping, Sequence
from datetime import tzinfo
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from robomem.errors import InputError
from robomem.geometry import Array, is_rigid, rigid
from robomem.times import parse_time

_SAME_STAMP = 0.02  # seconds
_GAP = 0.25  # the most seconds between two poses for one in between to be interpolated
_ROLLS = [rigid(Rotation.from_euler("z", i * np.pi / 2).as_matrix()).round() for i in range(4)]


def checked(values: ArrayLike, name: str) -> Array:
    try:
        pose = np.array(values, dtype=float)
    except (TypeError, ValueError):
        pose = np.zeros(0)
    if not is_rigid(pose):
        raise InputError(
            f"{name} is not a finite 4x4 rotation and translation.",
            "Give one such matrix, or a dict of them by time stamp or keyframe id.",
        )
    return pose


def match(
    given: Mapping[Any, ArrayLike],
    keyframes: Sequence[sqlite3.Row],
    stored: Mapping[str, Array],
    up: Array,
    zone: tzinfo,
) -> dict[str, Array]:
    """The new pose of each keyframe that is named, or lies within the given stamps."""
    poses = {key: checked(pose, f"The pose for {key}") for key, pose in given.items()}
    stamped = {_seconds(key, zone): pose for key, pose in poses.items() if key not in stored}
    times, new = np.array(sorted(stamped)), {}
    for row in keyframes:
        pose = poses[row["id"]] if row["id"] in poses else _at(row["time"], times, stamped)
        if pose is not None:
            new[row["id"]] = _upright(pose, stored[row["id"]], up)
    matched = [row for row in keyframes if row["id"] in new]
    between = [row for row in keyframes if len(times) and times[0] < row["time"] < times[-1]]
    if len({row["camera"] for row in matched if row["id"] not in poses}) > 1:
        raise InputError(
            "Keyframes of several cameras have these stamps, and a pose is one camera's.",
            "Correct each camera's in turn, with camera=NAME.",
        )
    # A pose graph has its own keyframes, so ours between them go with the nearest.
    for row in between:
        fellows = [other for other in matched if other["visit"] == row["visit"]]
        if row["id"] not in new and fellows:
            nearest = min(fellows, key=lambda other: abs(other["time"] - row["time"]))["id"]
            new[row["id"]] = new[nearest] @ np.linalg.inv(stored[nearest]) @ stored[row["id"]]
    return new


def _seconds(key: Any, zone: tzinfo) -> float:
    try:
        return parse_time(key, zone)
    except (InputError, TypeError) as error:
        raise InputError(
            f"'{key}' is neither a time nor a keyframe's id.",
            "Key the poses by seconds since 1970, or by the ids from Memory.keyframes().",
        ) from error


def _at(time: float, times: Array, stamped: Mapping[float, Array]) -> Array | None:
    i = int(np.searchsorted(times, time))
    if 0 < i < len(times) and times[i] - times[i - 1] <= _GAP:
        a, b = stamped[times[i - 1]], stamped[times[i]]
        share = (time - times[i - 1]) / (times[i] - times[i - 1])
        turn = Rotation.from_matrix(a[:3, :3].T @ b[:3, :3]) ** share
        return rigid(a[:3, :3] @ turn.as_matrix(), a[:3, 3] + share * (b[:3, 3] - a[:3, 3]))
    close = [t for t in times[max(i - 1, 0) : i + 1] if abs(t - time) <= _SAME_STAMP]
    return stamped[close[0]] if close else None


def _upright(pose: Array, stored: Array, up: Array) -> Array:
    """A sideways camera's picture was turned before it was stored, and its pose must be too."""

    def likeness(turned: Array) -> float:
        a, b = turned[:3, :3], stored[:3, :3]
        return float(20 * (up @ a) @ (up @ b) + np.trace(a.T @ b))

    return max((pose @ roll for roll in _ROLLS), key=likeness)
