"""Appending sightings and looks, and finding the latest."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from robomem.geometry import Array, transform
from robomem.memory import pictures
from robomem.memory.blobs import encode_embedding, encode_points
from robomem.memory.store import Store

if TYPE_CHECKING:
    from robomem.perception.segments import Segment

_KEPT_CROPS = 4  # of each track


@dataclass(frozen=True)
class Stamp:
    """When evidence was gathered: by the sensor's clock, in ingest order, and on which keyframe."""

    time: float
    ingest: int
    keyframe: str


def add_sighting(
    store: Store, stamp: Stamp, track: str, segment: "Segment", camera_from_level: Array
) -> int:
    description = segment.description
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
        color=json.dumps([*segment.color.tolist(), *segment.accent.tolist()]),
        contrast=round(segment.contrast, 1),
        stands=segment.stands,
        labels=description and json.dumps(description.labels),
        points=encode_points(transform(camera_from_level, segment.points)),
    )
    if description:
        store.insert(
            "embeddings",
            sighting=sighting,
            model=store.setting("embedder"),
            baseline=description.baseline,
            vector=encode_embedding(description.embedding),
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


def add_look(store: Store, stamp: Stamp, track: str, *, found: bool, frames: int = 1) -> None:
    """Note what a frame showed at a track's place. A run of like looks in a visit is one row."""
    run = store.value(
        """SELECT id FROM (SELECT * FROM looks WHERE track = :track AND first <= :time
                           ORDER BY first DESC LIMIT 1)
        WHERE found = :found AND last <= :time AND NOT hindsight
          AND (SELECT count(DISTINCT visit) FROM keyframes WHERE id IN (keyframe, :keyframe)) = 1
          AND (found OR NOT EXISTS (SELECT 1 FROM sightings WHERE track = :track
                                    AND time > last AND time <= :time))
        """,
        track=track,
        found=found,
        time=stamp.time,
        keyframe=stamp.keyframe,
    )
    if run is None:
        insert_look(store, stamp, track, found=found, frames=frames)
    else:
        sql = "UPDATE looks SET last = ?, frames = frames + ? WHERE id = ?"
        store.rows(sql, stamp.time, frames, run)


def insert_look(
    store: Store, stamp: Stamp, track: str, *, found: bool, frames: int, hindsight: bool = False
) -> None:
    store.insert(
        "looks",
        ingest=stamp.ingest,
        keyframe=stamp.keyframe,
        track=track,
        first=stamp.time,
        last=stamp.time,
        found=found,
        frames=frames,
        hindsight=hindsight,
    )


def withdraw_finds(store: Store, stamp: Stamp, track: str, since: float) -> None:
    """What this visit's depth took for a track since a time has turned out to be something else."""
    store.rows(
        """DELETE FROM looks WHERE track = :track AND found AND first > :since
        AND (SELECT count(DISTINCT visit) FROM keyframes WHERE id IN (keyframe, :keyframe)) = 1""",
        track=track,
        since=since,
        keyframe=stamp.keyframe,
    )


def withdraw_hindsight(store: Store, track: str) -> None:
    """Drop what stored frames were taken to show of a track's place."""
    store.rows("DELETE FROM looks WHERE track = ? AND hindsight", track)


def nearest_sighting(store: Store, track: str, time: float) -> Stamp:
    """When perception outlined the track last before a time, or else first after it."""
    sql = "SELECT time, ingest, keyframe FROM sightings WHERE track = ? AND time"
    rows = store.rows(f"{sql} <= ? ORDER BY time DESC LIMIT 1", track, time)
    return Stamp(*(rows or store.rows(f"{sql} > ? ORDER BY time LIMIT 1", track, time))[0])


def last_look(store: Store, track: str, *, found: bool, until: float = np.inf) -> float:
    """When a frame last found the track, or its place empty; -inf if none has."""
    time = store.value(
        "SELECT CASE WHEN last <= :until THEN last ELSE first END FROM looks"
        " WHERE track = :track AND found = :found AND first <= :until ORDER BY first DESC LIMIT 1",
        track=track,
        found=found,
        until=until,
    )
    return -np.inf if time is None else float(time)


def last_seen(store: Store, track: str, until: float) -> float:
    sighted = store.value(
        "SELECT max(time) FROM sightings WHERE track = ? AND time <= ?", track, until
    )
    return max(
        -np.inf if sighted is None else sighted, last_look(store, track, found=True, until=until)
    )
