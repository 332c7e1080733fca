"""Objects as users see them, at any time."""

import json
import sqlite3
from dataclasses import dataclass, field, fields
from datetime import datetime, tzinfo
from typing import Any, Literal

from robomem.geometry import Vector, vector
from robomem.memory import evidence
from robomem.memory.store import Store
from robomem.times import to_datetime

# An object's place at a time is the last of its tracks that had begun by then.
_PLACED = """SELECT t.*, s.object AS on_id, s.label AS on_label,
    (SELECT min(first_seen) FROM tracks WHERE object = t.object) AS discovered
    FROM tracks AS t LEFT JOIN tracks AS s ON s.id = t.support AND s.shown AND s.first_seen <= :at
    WHERE t.id = (SELECT id FROM tracks WHERE object = t.object AND shown AND first_seen <= :at
                  ORDER BY first_seen DESC LIMIT 1)
    ORDER BY t.label, discovered, t.rowid"""


@dataclass(frozen=True)
class Support:
    """The object that another stands on."""

    id: str
    label: str


@dataclass(frozen=True)
class Evidence:
    """A keyframe that shows something."""

    time: datetime
    keyframe: str


@dataclass(frozen=True)
class Object:
    """A thing, as it was believed to be at one time.

    Attributes:
        position: The centre of its seen surface's bounds, in the input's world frame.
        size: Those bounds' sides along the world's axes.
        status: "present" if it is believed there. A "missing" object keeps its last position.
        confidence: How sure the label is, from 0 to 1.
        last_checked: When its place was last looked at, whether or not it was there.
    """

    id: str
    label: str
    position: Vector
    size: Vector
    status: Literal["present", "missing"]
    confidence: float
    on: Support | None
    first_seen: datetime
    last_seen: datetime
    last_checked: datetime
    name: str | None = None
    room: None = None
    state: dict[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Match(Object):
    """An object that fits a search; `score` runs from 0 to 1."""

    score: float = 0.0

    @classmethod
    def of(cls, found: Object, score: float) -> "Match":
        values: dict[str, Any] = {f.name: getattr(found, f.name) for f in fields(Object)}
        return cls(**values, score=score)


def placements(store: Store, at: float) -> list[sqlite3.Row]:
    """Each object's track at a time."""
    return store.rows(_PLACED, at=at)


def to_object(store: Store, track: sqlite3.Row, at: float, zone: tzinfo) -> Object:
    seen = evidence.last_seen(store, track["id"], at)
    checked = max(seen, evidence.last_look(store, track["id"], found=False, until=at))
    return Object(
        id=track["object"],
        label=track["label"],
        position=vector(json.loads(track["position"])),
        size=vector(json.loads(track["size"])),
        status="missing" if track["gone_at"] is not None and track["gone_at"] <= at else "present",
        confidence=track["confidence"],
        on=track["on_id"] and Support(track["on_id"], track["on_label"]),
        first_seen=to_datetime(track["discovered"], zone),
        last_seen=to_datetime(seen, zone),
        last_checked=to_datetime(checked, zone),
    )


def latest_evidence(store: Store, object_id: str, at: float, zone: tzinfo) -> list[Evidence]:
    """The last keyframe that showed an object, and the one that then showed its place empty."""
    rows = store.rows(
        """SELECT * FROM (SELECT time, keyframe FROM sightings JOIN tracks ON tracks.id = track
            WHERE object = :id AND time <= :at ORDER BY time DESC LIMIT 1)
        UNION SELECT * FROM (SELECT first, keyframe FROM looks JOIN tracks ON tracks.id = track
            WHERE object = :id AND first = gone_at AND first <= :at ORDER BY first DESC LIMIT 1)
        ORDER BY 1""",
        id=object_id,
        at=at,
    )
    return [Evidence(to_datetime(time, zone), keyframe) for time, keyframe in rows]
