"""Objects as users see them, at any time."""

import json
import sqlite3
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any, Literal

from robomem.geometry import Vector, vector
from robomem.memory import evidence, states
from robomem.memory.rooms import RoomRef, Rooms
from robomem.memory.store import Store
from robomem.times import to_datetime

# An object's place at a time is that of the last of its stays that had begun by then. With max(),
# SQLite takes the other columns from the row that has it.
_PLACED = """SELECT t.id, t.object, coalesce(given_label, label) AS label, name, position, size,
    CASE WHEN given_label IS NULL THEN confidence ELSE 1.0 END AS confidence,
    support, container, number, max(s.first_seen) AS since, s.last_seen, s.gone_at
    FROM tracks AS t JOIN stays AS s ON s.track = t.id
    WHERE shown AND s.first_seen <= :at {} GROUP BY t.object"""
_OF_TRACKS = """AND t.object IN
    (SELECT object FROM tracks WHERE number IN (SELECT value FROM json_each(:numbers)))"""
_DISCOVERED = (
    "SELECT min(first_seen) FROM tracks JOIN stays ON track = id WHERE object = ? AND shown"
)
_NEIGHBOUR = """SELECT object, coalesce(given_label, label) FROM tracks WHERE id = :id AND shown
    AND EXISTS (SELECT 1 FROM stays WHERE track = :id AND first_seen <= :at)"""


@dataclass(frozen=True)
class ObjectRef:
    """The object that another stands on, or is inside."""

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
        name: What a user has called it.
        state: Those of "open", "on" and "held" that are known.
    """

    id: str
    label: str
    position: Vector
    size: Vector
    status: Literal["present", "missing"]
    confidence: float
    on: ObjectRef | None
    first_seen: datetime
    last_seen: datetime
    last_checked: datetime
    name: str | None = None
    room: RoomRef | None = None
    inside: ObjectRef | None = None
    state: dict[str, bool] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Match(Object):
    """An object that fits a search; `score` runs from 0 to 1."""

    score: float = 0.0

    @classmethod
    def of(cls, found: Object, score: float) -> "Match":
        values: dict[str, Any] = vars(found) | {"score": score}
        return cls(**values)


class Objects:
    """Reads objects from the file. Times are seconds since 1970; infinity is the latest."""

    def __init__(self, store: Store, rooms: Rooms, zone: tzinfo) -> None:
        self._store, self._rooms, self.zone = store, rooms, zone

    def all(self, at: float) -> list[Object]:
        things = [self.build(row, at) for row in self.placements(at)]
        return sorted(things, key=lambda thing: (thing.label, thing.first_seen, thing.id))

    def get(self, object_id: str, at: float) -> Object | None:
        rows = self.placements(at, object_id)
        return self.build(rows[0], at) if rows else None

    def best(self, scores: dict[int, float], at: float, limit: int | None) -> list[Match]:
        """The objects that were in tracks with these numbers, by those tracks' scores."""
        rows = self._store.rows(_PLACED.format(_OF_TRACKS), at=at, numbers=json.dumps([*scores]))
        rows = [row for row in rows if row["number"] in scores]
        rows.sort(key=lambda row: (-scores[row["number"]], row["object"]))
        return [Match.of(self.build(row, at), scores[row["number"]]) for row in rows[:limit]]

    def placements(self, at: float, object_id: str | None = None) -> list[sqlite3.Row]:
        """The track that each object, or one, was in."""
        sql = _PLACED.format("AND t.object = :id" if object_id is not None else "")
        return self._store.rows(sql, at=at, id=object_id)

    def build(self, track: sqlite3.Row, at: float) -> Object:
        store, seen = self._store, track["last_seen"]
        if seen > at:
            seen = evidence.last_seen(store, track["id"], at)
        checked = max(seen, evidence.last_look(store, track["id"], found=False, until=at))
        position, state = (
            vector(json.loads(track["position"])),
            states.state_at(store, track["object"], at),
        )
        gone = track["gone_at"] is not None and track["gone_at"] <= at
        return Object(
            id=track["object"],
            label=track["label"],
            position=position,
            size=vector(json.loads(track["size"])),
            status="missing" if gone and not state.get("held") else "present",
            confidence=track["confidence"],
            on=self._neighbour(track["support"], at),
            first_seen=to_datetime(store.value(_DISCOVERED, track["object"]), self.zone),
            last_seen=to_datetime(seen, self.zone),
            last_checked=to_datetime(checked, self.zone),
            name=track["name"],
            room=self._rooms.at(position),
            inside=self._neighbour(track["container"], at),
            state=state,
        )

    def evidence(self, object_id: str, at: float) -> list[Evidence]:
        """The last keyframe that showed an object, and the one that then showed its place empty."""
        rows = self._store.rows(
            """SELECT * FROM (SELECT time, keyframe FROM sightings JOIN tracks ON tracks.id = track
                WHERE object = :id AND time <= :at ORDER BY time DESC LIMIT 1)
            UNION SELECT * FROM (SELECT first, keyframe FROM looks JOIN tracks ON tracks.id = track
                WHERE object = :id AND first = gone_at AND first <= :at ORDER BY first DESC LIMIT 1)
            ORDER BY 1""",
            id=object_id,
            at=at,
        )
        return [Evidence(to_datetime(time, self.zone), keyframe) for time, keyframe in rows]

    def _neighbour(self, track: str | None, at: float) -> ObjectRef | None:
        rows = self._store.rows(_NEIGHBOUR, id=track, at=at) if track else []
        return ObjectRef(*rows[0]) if rows else None
