"""Appending sightings and looks, and reading back when a thing was and was not there."""

import json
from dataclasses import dataclass

import numpy as np

from robomem.geometry import Array, transform
from robomem.memory import pictures
from robomem.memory.store import Store
from robomem.perception.segments import Segment

_KEPT_CROPS = 4  # of each track


@dataclass(frozen=True)
class Stamp:
    """When evidence was gathered: by the sensor's clock, in ingest order, and on which keyframe."""

    time: float
    ingest: int
    keyframe: str


def add_sighting(
    store: Store, stamp: Stamp, track: str, segment: Segment, camera_from_level: Array
) -> int:
    description = segment.description
    millimetres = np.rint(transform(camera_from_level, segment.points) * 1000)
    sighting = store.insert(
        "sightings",
        ingest=stamp.ingest,
        keyframe=stamp.keyframe,
        time=stamp.time,
        track=track,
        box=json.dumps([round(edge, 1) for edge in segment.box]),
        detector_label=segment.label,
        detector_score=float(segment.score),
        quality=segment.quality,
        color=json.dumps(segment.color.tolist()),
        labels=description and json.dumps(description.labels),
        points=millimetres.clip(-32767, 32767).astype("<i2").tobytes(),
    )
    if description:
        store.insert(
            "embeddings",
            sighting=sighting,
            model=store.setting("embedder"),
            baseline=description.baseline,
            vector=description.embedding.astype("<f2").tobytes(),
        )
    return sighting


def add_crop(store: Store, track: str, sighting: int, crop: Array) -> None:
    """Keep the crop if it is among its track's best."""
    store.insert("crops", sighting=sighting, jpeg=pictures.encode_picture(crop))
    store.rows(
        "DELETE FROM crops WHERE sighting IN (SELECT id FROM sightings JOIN crops ON sighting = id"
        " WHERE track = ? ORDER BY quality DESC, id LIMIT -1 OFFSET ?)",
        *(track, _KEPT_CROPS),
    )


def add_look(store: Store, stamp: Stamp, track: str, *, found: bool) -> None:
    """Note what depth showed at a track's place. A run of like looks in a visit is one row."""
    run = store.value(
        """SELECT id FROM (SELECT * FROM looks WHERE track = :track ORDER BY id DESC LIMIT 1)
        WHERE found = :found AND last <= :time
          AND (SELECT count(DISTINCT visit) FROM keyframes WHERE id IN (keyframe, :keyframe)) = 1
          AND (found OR NOT EXISTS (SELECT 1 FROM sightings WHERE track = :track AND time > last))
        """,
        track=track,
        found=found,
        time=stamp.time,
        keyframe=stamp.keyframe,
    )
    if run is None:
        store.insert(
            "looks",
            ingest=stamp.ingest,
            keyframe=stamp.keyframe,
            track=track,
            first=stamp.time,
            last=stamp.time,
            found=found,
            frames=1,
        )
    else:
        store.rows("UPDATE looks SET last = ?, frames = frames + 1 WHERE id = ?", stamp.time, run)


def last_sighting(store: Store, track: str, until: float = np.inf) -> tuple[float, str]:
    """The time and keyframe at which perception last outlined the track."""
    sql = "SELECT time, keyframe FROM sightings WHERE track = ? AND time <= ? ORDER BY time DESC"
    time, keyframe = store.rows(f"{sql} LIMIT 1", track, until)[0]
    return time, keyframe


def last_look(store: Store, track: str, *, found: bool, until: float = np.inf) -> float:
    """When depth last met the track, or went through its place; -inf if it never has."""
    time = store.value(
        "SELECT max(CASE WHEN last <= :until THEN last ELSE first END) FROM looks"
        " WHERE track = :track AND found = :found AND first <= :until",
        track=track,
        found=found,
        until=until,
    )
    return -np.inf if time is None else float(time)


def last_seen(store: Store, track: str, until: float = np.inf) -> float:
    sighted, _ = last_sighting(store, track, until)
    return max(sighted, last_look(store, track, found=True, until=until))


def gone_at(store: Store, track: str, empty_looks: int) -> float | None:
    """The first empty look since the track was last seen, once there have been enough."""
    first, frames = store.rows(
        "SELECT min(first), total(frames) FROM looks WHERE track = ? AND NOT found AND first > ?",
        *(track, last_seen(store, track)),
    )[0]
    return float(first) if frames >= empty_looks else None


def is_glimpse(store: Store, track: str, keyframe: str) -> bool:
    """Whether a track rests on one frame of this keyframe's visit, which no other bore out.

    When such a track is seen through, bad depth or a passer-by is likelier than a removal.
    """
    sightings = store.rows(
        """SELECT visit = (SELECT visit FROM keyframes WHERE id = ?) FROM sightings
        JOIN keyframes ON keyframes.id = keyframe WHERE track = ? LIMIT 2""",
        *(keyframe, track),
    )
    return [row[0] for row in sightings] == [1] and last_look(store, track, found=True) == -np.inf
