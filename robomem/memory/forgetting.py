"""Forgetting an object: its evidence, its corrections, and its pixels in other pictures."""

import json
import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from robomem.frame import Intrinsics
from robomem.memory import erasing, painting, stays, veils
from robomem.memory.conclusions import Conclusions
from robomem.memory.config import MemoryConfig
from robomem.memory.keyframes import level_pose
from robomem.memory.painting import Bounds
from robomem.memory.store import Store
from robomem.memory.tracks import Track

# Tracks in a box that are or were there after a time.
_WITHIN = """SELECT id, shown,
    EXISTS (SELECT 1 FROM tracks AS u WHERE u.object = t.object AND u.shown)
    FROM track_places JOIN tracks AS t USING (number)
    WHERE x1 >= ? AND y1 >= ? AND z1 >= ? AND x0 <= ? AND y0 <= ? AND z0 <= ? AND t1 >= ?"""


@dataclass(frozen=True)
class Removed:
    """What an edit took out of the file.

    Attributes:
        objects: The ids of those that the memory no longer lists.
        looks, readings: Runs of frames that checked a place, or read a state.
        painted: Pictures and crops that stay, with a forgotten thing painted out.
        veils: Places where it still stands, which are marked so that it is not learned again.
    """

    objects: tuple[str, ...] = ()
    keyframes: int = 0
    waypoints: int = 0
    sightings: int = 0
    looks: int = 0
    readings: int = 0
    pictures: int = 0
    crops: int = 0
    embeddings: int = 0
    painted: int = 0
    veils: int = 0


def forget(
    store: Store, conclusions: Conclusions, config: MemoryConfig, object_id: str
) -> Counter[str]:
    """Runs inside the caller's transaction, and counts what it removed by table."""
    level = conclusions.keyframes.level_from_world
    doomed = {
        row[0]
        for row in store.rows(
            "SELECT id FROM tracks WHERE object = :id"
            " OR part_of IN (SELECT id FROM tracks WHERE object = :id)",
            id=object_id,
        )
    }
    own = [stay for track in sorted(doomed) for stay in stays.of_track(store, track)]
    counts: Counter[str] = Counter()
    places = []
    for stay in own:
        track = conclusions.tracks[stay.track]
        spared, scraps = _within(store, conclusions, config, track, stay, doomed)
        doomed |= scraps
        places.append((track, stay, spared))
        veils.add(store, level, track, stay, config.edits)
        counts["veils"] += stay.gone_at is None
    ids = json.dumps(sorted(doomed))
    crops = f"sighting IN (SELECT id FROM sightings WHERE track {erasing.AMONG})"
    counts += erasing.delete(store, "crops", crops, ids=ids)
    # That the gripper held something stays, or else it would take what it is carried past.
    store.rows(
        f"UPDATE grips SET keyframe = NULL, point = NULL WHERE track {erasing.AMONG}", ids=ids
    )
    painted = {key for place in places for key in _paint(store, conclusions, config, *place)}
    return counts + erasing.empty_tracks(store, doomed) + Counter(painted=len(painted))


def _within(
    store: Store,
    conclusions: Conclusions,
    config: MemoryConfig,
    track: Track,
    stay: stays.Stay,
    doomed: set[str],
) -> tuple[list[tuple[Bounds, stays.Stay]], set[str]]:
    """The smaller objects on or in a track; and the scraps of it that never became objects."""
    bounds = Bounds(track.low, track.high).widened(config.edits)
    spared, scraps = [], set()
    for other_id, shown, listed in store.rows(_WITHIN, *bounds.low, *bounds.high, stay.first_seen):
        other = conclusions.tracks[other_id]
        if other_id in doomed:
            continue
        if shown and other.span < track.span:
            spared += [(Bounds(other.low, other.high), s) for s in stays.of_track(store, other_id)]
        elif not listed and np.mean(bounds.holds(other.points)) > config.edits.veiled:
            scraps.add(other_id)
    return spared, scraps


def _paint(
    store: Store,
    conclusions: Conclusions,
    config: MemoryConfig,
    track: Track,
    stay: stays.Stay,
    spared: list[tuple[Bounds, stays.Stay]],
) -> set[str | int]:
    """Paint every keyframe from the time in which its place was not known to be empty."""
    keyframes, bounds = conclusions.keyframes, Bounds(track.low, track.high)
    bounds = bounds.widened(config.edits)
    boxes: dict[str, list[tuple[float, float, float, float]]] = {}
    for keyframe, box in store.rows(
        "SELECT keyframe, box FROM sightings WHERE track = ?", track.id
    ):
        boxes.setdefault(keyframe, []).append(json.loads(box))
    painted: set[str | int] = set()
    for keyframe, time, pose, intrinsics, *size in store.rows(
        "SELECT id, time, pose, intrinsics, width, height FROM keyframes"
        " WHERE time > ? AND time < ?",
        *(-math.inf if stay.empty_before is None else stay.empty_before, stay.end),
    ):
        camera = level_pose(keyframes.level_from_world, pose), Intrinsics(*json.loads(intrinsics))
        if keyframe in boxes or bounds.may_show(*camera, size):
            painted |= painting.paint_out(
                store,
                keyframes.load(keyframe),
                bounds,
                boxes.get(keyframe, ()),
                [other for other, s in spared if s.first_seen <= time <= s.last_seen],
                config.labels.margin,
            )
    return painted
