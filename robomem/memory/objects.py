"""Objects as users see them, at any time."""

import json
import sqlite3
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any, Literal

from robomem.geometry import Vector, vector
from robomem.memory import states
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
_LOOK = """(SELECT CASE WHEN last <= :at THEN last ELSE first END FROM looks
    WHERE track = p.id AND found = {} AND first <= :at ORDER BY first DESC LIMIT 1)"""
_NEIGHBOUR = """LEFT JOIN tracks AS {0} ON {0}.id = p.{1} AND {0}.shown
    AND EXISTS (SELECT 1 FROM stays WHERE track = {0}.id AND first_seen <= :at)"""
# All that `_build` needs, in one statement: each further one would cost as much as its work.
_DESCRIBED = f"""SELECT p.number, p.object, p.label, p.name, p.position, p.size, p.confidence,
    p.gone_at <= :at,
    (SELECT min(first_seen) FROM tracks JOIN stays ON track = id WHERE object = p.object AND shown),
    CASE WHEN p.last_seen <= :at THEN p.last_seen ELSE max(
        coalesce((SELECT max(time) FROM sightings WHERE track = p.id AND time <= :at), 0),
        coalesce({_LOOK.format(1)}, 0)) END,
    coalesce({_LOOK.format(0)}, 0),
    EXISTS (SELECT 1 FROM tracks JOIN readings ON track = tracks.id WHERE object = p.object),
    below.object, coalesce(below.given_label, below.label),
    around.object, coalesce(around.given_label, around.label)
    FROM ({_PLACED}) AS p
    {_NEIGHBOUR.format("below", "support")} {_NEIGHBOUR.format("around", "container")} {{}}"""
_NUMBERS = "number IN (SELECT value FROM json_each(:numbers))"
_ALL = _DESCRIBED.format("", "")
_ONE = _DESCRIBED.format("AND t.object = :id", "")
_IN_TRACKS = _DESCRIBED.format(
    f"AND t.object IN (SELECT object FROM tracks WHERE {_NUMBERS})", f"WHERE p.{_NUMBERS}"
)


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
        things = [self._build(row, at) for row in self._store.rows(_ALL, at=at)]
        return sorted(things, key=lambda thing: (thing.label, thing.first_seen, thing.id))

    def get(self, object_id: str, at: float) -> Object | None:
        rows = self._store.rows(_ONE, at=at, id=object_id)
        return self._build(rows[0], at) if rows else None

    def best(self, tiers: Iterable[dict[int, float]], at: float, limit: int | None) -> list[Match]:
        """The objects that were in tracks with these numbers, by those tracks' scores."""
        matches: list[Match] = []
        for scores in tiers:
            matches += self._best(scores, at, limit - len(matches) if limit else len(scores))
            if len(matches) == limit:
                break
        return matches

    def placement(self, object_id: str, at: float) -> sqlite3.Row | None:
        """The track that an object was in."""
        rows = self._store.rows(_PLACED.format("AND t.object = :id"), at=at, id=object_id)
        return rows[0] if rows else None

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

    def _best(self, scores: dict[int, float], at: float, wanted: int) -> list[Match]:
        waiting = sorted(scores, key=scores.__getitem__)
        rows: list[sqlite3.Row] = []
        while waiting and len(rows) < wanted:
            # As many as are lacking, and all that tie with the last of them.
            least = scores[waiting[max(len(waiting) - wanted + len(rows), 0)]]
            start = bisect_left(waiting, least, key=scores.__getitem__)
            rows += self._store.rows(_IN_TRACKS, at=at, numbers=json.dumps(waiting[start:]))
            del waiting[start:]
        rows.sort(key=lambda row: (-scores[row[0]], row[1]))
        return [Match.of(self._build(row, at), scores[row[0]]) for row in rows[:wanted]]

    def _build(self, row: sqlite3.Row, at: float) -> Object:
        _, thing, label, name, place, size, confidence, gone, first, seen, empty, read, *near = row
        position = vector(json.loads(place))
        state = states.state_at(self._store, thing, at) if read else {}
        return Object(
            id=thing,
            label=label,
            position=position,
            size=vector(json.loads(size)),
            status="missing" if gone and not state.get("held") else "present",
            confidence=confidence,
            on=near[0] and ObjectRef(*near[:2]),
            first_seen=to_datetime(first, self.zone),
            last_seen=to_datetime(seen, self.zone),
            last_checked=to_datetime(max(seen, empty), self.zone),
            name=name,
            room=self._rooms.at(position),
            inside=near[2] and ObjectRef(*near[2:]),
            state=state,
        )
