"""Poses that stand still while the camera moves, as when localisation has stopped."""

import numpy as np

from robomem.logs.contents import Contents, Dropped, Entry
from robomem.logs.problems import Findings, Unusable

_RUNS, _SHORTEST = 3, 3  # the longest runs of one pose that are looked at, and their least frames
_SAME = 0.04  # of the distance, within which two readings are one surface
_CHANGED = 0.5  # of the picture; somebody who walks by changes less


def check_frozen(contents: Contents, insists: bool, findings: Findings) -> None:
    """A log that is frozen throughout is refused, unless the user `insists` on its poses."""
    entries = [entry for entry in contents.entries if isinstance(entry, Entry)]
    poses = np.array([entry.pose for entry in entries])
    moves = np.abs(np.diff(poses, axis=0)).max(axis=(1, 2)) > 1e-9
    runs = np.split(np.arange(len(entries)), np.flatnonzero(moves) + 1)
    for run in sorted(runs, key=len, reverse=True)[:_RUNS]:
        first, middle, last = (entries[i] for i in run[[0, len(run) // 2, -1]])
        if len(run) < _SHORTEST or not (_differ(first, middle) and _differ(first, last)):
            continue
        cause = (
            f"The pose stays exactly the same for {len(run)} of {len(entries)} frames from "
            f"{first.color} on, while the view changes."
        )
        fix = (
            "Check that localisation ran. In a bag, a static tf may stand in for the real poses: "
            "name their topic with --pose-topic."
        )
        if len(runs) == 1 and not insists:
            raise Unusable(
                "frozen_poses", cause, f"{fix} If the camera is fixed, give --camera-axes optical."
            )
        findings.warn("frozen_poses", f"{cause} {fix}")
        return


def _differ(one: Entry, other: Entry) -> bool:
    ours, theirs = one.depth.depth(), other.depth.depth()
    if isinstance(ours, Dropped) or isinstance(theirs, Dropped) or ours.shape != theirs.shape:
        return False
    both = (ours > 0) & (theirs > 0)
    return bool(both.any() and np.mean(np.abs(ours[both] / theirs[both] - 1) > _SAME) > _CHANGED)
