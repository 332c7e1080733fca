"""What is in what, and which tracks are only a container's open door or drawer."""

from collections.abc import Sequence

import cv2
import numpy as np

from robomem.geometry import Array
from robomem.memory.tracks import Track
from robomem.perception.view import View
from robomem.perception.vocabulary import Vocabulary

LEAF = 0.6  # metres by which a door or a drawer stands out from its container
_WALL = 0.05  # metres
_DOOR = 0.25  # metres, the thickest with its shelves
_BACK = 0.4  # metres by which a tap or a back panel may rise above a top
_LEAVES = "door", "shelf", "box", "crate", "tray"  # what an open door or drawer is taken for


def find_container(
    track: Track, support: Track | None, neighbours: Sequence[Track], opened: set[str]
) -> Track | None:
    """The container that a thing is within, or on whose `opened` door or drawer it rides."""
    if track.role != "thing":
        return None
    fits = [
        (distance, i)
        for i, other in enumerate(neighbours)
        if other.opens and other.shown and _is_level_with(track, other)
        if support is None or support is other or (other.id in opened and not support.shown)
        if not _is_on_top(track, other)
        if (distance := outside(track, other)) < (LEAF if other.id in opened else 0)
    ]
    return neighbours[min(fits)[1]] if fits else None


def find_whole(track: Track, neighbours: Sequence[Track], vocabulary: Vocabulary) -> Track | None:
    """The container of which a track that came or went is a door or a drawer."""
    # A door with shelves is named after what stands on them, but is far larger.
    oversized = track.span > max(LEAF, 2 * vocabulary[track.label].size[1])
    if not (track.opens or oversized or any(vocabulary.covers(w, track.label) for w in _LEAVES)):
        return None
    is_thin = min(cv2.minAreaRect(track.points[:, :2].astype(np.float32))[1]) < _DOOR
    # A drawer's front may be named after the whole, and shows no link to it but the drawer.
    front = track.opens and is_thin and track.high[2] - track.low[2] < _DOOR
    for other in neighbours:
        if (
            (other.opens or oversized or front)
            and other.shown
            and other.role != "thing"
            and other is not track
        ):
            hangs = track.low[2] > other.low[2] + 2 * _WALL
            below_top = track.low[2] < other.high[2] - 1.5 * _WALL and other.span > 0.8 * track.span
            touches = other.tree.query(track.points)[0].min() < 2 * _WALL + other.spacing
            if (touches or front) and below_top and (hangs or (is_thin and track.span > LEAF)):
                return other
    return None


def outside(track: Track, container: Track) -> float:
    """Metres by which a thing's middle is outside a container's outline from above."""
    return _beyond(track, container.points)


def shows_its_shelf(view: View, track: Track) -> bool:
    """When a drawer is shut, its contents' place is seen through, but so is the drawer's."""
    points = view.points[view.valid]
    under = np.abs(points[:, 2] - track.low[2]) < _WALL
    reach = np.linalg.norm((track.high - track.low)[:2]) / 2 + _WALL
    return bool((np.linalg.norm(points[under, :2] - track.middle[:2], axis=1) < reach).sum() >= 20)


def _is_on_top(track: Track, container: Track) -> bool:
    """Whether it is over a container of which only a tap or a back panel stands higher."""
    higher = container.points[container.points[:, 2] > track.low[2] + 1.5 * _WALL]
    if container.high[2] - track.low[2] > _BACK or outside(track, container) > 0:
        return False
    return not len(higher) or _beyond(track, higher) > _WALL


def _beyond(track: Track, points: Array) -> float:
    outline = cv2.convexHull(points[:, :2].astype(np.float32))
    return -cv2.pointPolygonTest(outline, track.middle[:2].tolist(), measureDist=True)


def _is_level_with(track: Track, container: Track) -> bool:
    return bool(container.low[2] < track.low[2] < container.high[2] - 1.5 * _WALL)
