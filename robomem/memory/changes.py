"""Changes: what lies between one stay of an object and the next, and between its states."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

from pydantic import Field

from robomem.geometry import Vector
from robomem.memory import evidence, states, stays
from robomem.memory.objects import Object, ObjectRef, Objects
from robomem.memory.rooms import RoomRef
from robomem.memory.stays import Stay
from robomem.memory.store import Store, stable_id
from robomem.settings import Settings
from robomem.times import to_datetime

Kind: TypeAlias = Literal["appeared", "moved", "disappeared", "state"]

_ACTIVE = """SELECT object FROM stays JOIN tracks ON id = track WHERE first_seen BETWEEN :a AND :b
    AND (empty_before IS NOT NULL OR follows IS NOT NULL OR id != object)
    UNION SELECT object FROM stays JOIN tracks ON id = track
    WHERE stays.gone_at BETWEEN :a AND :b"""


class ChangeConfig(Settings):
    min_move: float = Field(0.1, ge=0)
    """Metres within which a thing is in the same place; up to thrice as many for a large one."""
    away: float = Field(900, ge=0)
    """Seconds for which a thing must be out of both places to have disappeared and appeared."""


@dataclass(frozen=True)
class Place:
    position: Vector
    room: RoomRef | None
    on: ObjectRef | None
    inside: ObjectRef | None


@dataclass(frozen=True)
class Change:
    """It happened between `after` and `before`, and was noticed at `before`.

    Attributes:
        object: As last seen in its new place; or as it was when it went or its state changed.
        from_, to: Places, with None for being away; for a change of state, that state.
    """

    id: str
    kind: Kind
    object: Object
    from_: Place | dict[str, bool] | None
    to: Place | dict[str, bool] | None
    after: datetime
    before: datetime

    @property
    def rooms(self) -> set[str]:
        """The ids of the rooms that it touched."""
        ends = [
            end for end in (self.object, self.from_, self.to) if isinstance(end, Object | Place)
        ]
        return {end.room.id for end in ends if end.room}


@dataclass(frozen=True)
class Period:
    """A time in which an object's place, status and states were believed to be as in `object`."""

    since: datetime
    until: datetime | None
    object: Object


class Step(NamedTuple):
    kind: Kind
    old: Stay | None
    new: Stay | None
    after: float
    before: float


def steps(
    chain: Sequence[Stay],
    same_place: Callable[[Stay, Stay], bool],
    last_checked: Callable[[Stay], float],
    away: float,
) -> Iterator[Step]:
    """The changes of place in one object's stays, which are in order of time.

    `last_checked` gives when a stay's place was last looked over before the thing was seen there.
    """
    if chain and chain[0].empty_before is not None:  # a first discovery is no change
        yield Step("appeared", None, chain[0], chain[0].empty_before, chain[0].first_seen)
    for old, new in pairwise(chain):
        same, empty = same_place(old, new), max(new.empty_before or 0, old.last_seen)
        if new.first_seen - old.end > away and (same or last_checked(new) > old.end - away):
            yield Step("disappeared", old, None, old.last_seen, old.end)
            yield Step("appeared", None, new, max(empty, old.end * same), new.first_seen)
        elif not same:
            before = min(old.end, new.first_seen)
            yield Step("moved", old, new, min(old.last_seen, before), before)
    if chain and chain[-1].gone_at is not None:
        yield Step("disappeared", chain[-1], None, chain[-1].last_seen, chain[-1].gone_at)


class Changes:
    def __init__(self, store: Store, objects: Objects, config: ChangeConfig) -> None:
        self._store, self._objects, self._config = store, objects, config

    def between(self, since: float, until: float) -> list[Change]:
        """Those that were noticed in a time, in that order."""
        active = {row[0] for row in self._store.rows(_ACTIVE, a=since, b=until)}
        active |= states.objects_read(self._store, since, until)
        changes = [change for thing in active for change in self._of(thing, since, until)]
        return sorted(changes, key=lambda change: (change.before, change.id))

    def history(self, object_id: str) -> list[Period]:
        chain = stays.of_object(self._store, object_id)
        if not chain:
            return []
        starts = {stay.first_seen for stay in chain}
        starts |= {old.end for old, new in pairwise(chain) if old.end < new.first_seen}
        starts |= {flip.before for flip in states.flips(self._store, object_id)} | {chain[-1].end}
        times = [time for time in sorted(starts | {math.inf}) if time >= chain[0].first_seen]
        return [
            Period(
                self._datetime(since),
                None if until == math.inf else self._datetime(until),
                self._object(object_id, math.nextafter(until, 0)),
            )
            for since, until in pairwise(times)
        ]

    def _of(self, object_id: str, since: float, until: float) -> Iterator[Change]:
        chain = stays.of_object(self._store, object_id)
        for kind, old, new, after, before in steps(
            chain, self._same_place, self._last_checked, self._config.away
        ):
            if since <= before <= until:
                thing = self._object(object_id, new.last_seen if new else before)
                if new or thing.status == "missing":  # what the robot holds has not disappeared
                    yield Change(
                        stable_id(kind, *(stay and stay.track for stay in (old, new)), before),
                        kind,
                        thing,
                        _place(self._object(object_id, old.last_seen)) if old else None,
                        _place(thing) if new else None,
                        self._datetime(after),
                        self._datetime(before),
                    )
        for flip in states.flips(self._store, object_id) if chain else ():
            if since <= flip.before <= until:
                yield Change(
                    stable_id("state", object_id, flip.name, flip.before),
                    "state",
                    self._object(object_id, max(flip.before, chain[0].first_seen)),
                    {flip.name: not flip.value},
                    {flip.name: flip.value},
                    self._datetime(flip.after),
                    self._datetime(flip.before),
                )

    def _last_checked(self, stay: Stay) -> float:
        """A thing may be too small for a sure empty look, on a top that was looked at."""
        support = self._store.value("SELECT support FROM tracks WHERE id = ?", stay.track)
        until = stay.first_seen - self._config.away
        top_seen = evidence.last_seen(self._store, support, until) if support else -math.inf
        return max(top_seen, stay.empty_before or -math.inf)

    def _same_place(self, a: Stay, b: Stay) -> bool:
        sql = "SELECT position, span FROM tracks WHERE id = ?"
        (p, span), (q, _) = (self._store.rows(sql, stay.track)[0] for stay in (a, b))
        limit = max(self._config.min_move, min(span / 3, 3 * self._config.min_move))
        return bool(math.dist(json.loads(p), json.loads(q)) < limit)

    def _object(self, object_id: str, at: float) -> Object:
        thing = self._objects.get(object_id, at)
        assert thing is not None, "one of its stays had begun"
        return thing

    def _datetime(self, seconds: float) -> datetime:
        return to_datetime(seconds, self._objects.zone)


def _place(thing: Object) -> Place:
    return Place(thing.position, thing.room, thing.on, thing.inside)
