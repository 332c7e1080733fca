"""What stands on what."""

from collections.abc import Sequence

import cv2
import numpy as np

from robomem.geometry import Array
from robomem.memory.tracks import Track

REACH = 0.15  # metres between a thing's lowest seen point and the surface that it rests on
_SINK = 0.06  # metres by which noise, or a soft seat, puts a thing's bottom below that surface


def find_support(track: Track, neighbours: Sequence[Track]) -> Track | None:
    """The larger object whose surface runs under and round this one's bottom."""
    if track.role != "thing":
        return None
    bottom, centre = track.low[2], track.middle[:2]
    best, most = None, 0.0
    for other in neighbours:
        if not other.shown or _footprint(other) < 1.5 * _footprint(track):
            continue
        if other.role == "thing" and other.high[2] > track.high[2] + REACH:
            continue
        height = other.points[:, 2] - bottom
        level = (height > -REACH) & (height < _SINK)
        margin = 0.1 + other.spacing
        beside = (other.points[:, :2] > track.low[:2] - margin) & (
            other.points[:, :2] < track.high[:2] + margin
        )
        under = level & beside.all(axis=1)
        rises = track.high[2] > np.median(other.points[under, 2]) - 0.01 if under.any() else False
        if rises and other.low[2] < bottom + _SINK and _encloses(other.points[level], centre):
            area = np.count_nonzero(under) * other.spacing**2
            area *= 1 if other.role == "thing" else 2
            if area > most:
                best, most = other, area
    return best


def _footprint(track: Track) -> float:
    return float(np.prod(track.high[:2] - track.low[:2] + 0.02))


def _encloses(points: Array, centre: Array) -> bool:
    """Whether `centre` is over a level patch of these points; a side or an edge is too narrow."""
    outline = cv2.convexHull(points[:, :2].astype(np.float32))
    wide = min(cv2.minAreaRect(outline)[1]) > 0.1
    return wide and cv2.pointPolygonTest(outline, centre.tolist(), measureDist=True) > -0.06
