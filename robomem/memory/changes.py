"""Changes: what lies between one stay of an object and the next, and between its states."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from robomem.geometry import Vector
from robomem.memory import states, stays
from robomem.memory.objects import Object, ObjectRef, Objects
from robomem.memory.rooms import RoomRef
from robomem.memory.steps import ChangeConfig, Kind, Step, Steps
from robomem.memory.store import Store, stable_id
from robomem.times import to_datetime

_ACTIVE = """SELECT object FROM stays JOIN tracks ON id = track WHERE first_seen BETWEEN :a AND :b
    AND (empty_before IS NOT NULL OR follows IS NOT NULL OR id != object)
    UNION SELECT object FROM stays JOIN tracks ON id = track
    WHERE stays.gone_at BETWEEN :a AND :b"""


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


class Changes:
    def __init__(self, store: Store, objects: Objects, config: ChangeConfig) -> None:
        self._store, self._objects, self._steps = store, objects, Steps(store, config)

    def between(self, since: float, until: float) -> list[Change]:
        """Those that were noticed in a time, in that order."""
        changes: list[Change] = []
        for (thing,) in self._store.rows(_ACTIVE, a=since, b=until):
            changes += self._of_place(thing, since, until)
        for thing in states.objects_read(self._store, since, until):
            changes += self._of_state(thing, since, until)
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

    def _of_place(self, object_id: str, since: float, until: float) -> Iterator[Change]:
        for kind, old, new, after, before in self._store.kept(self._all_steps, object_id):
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

    def _of_state(self, object_id: str, since: float, until: float) -> Iterator[Change]:
        for flip in self._store.kept(states.flips, object_id):
            if since <= flip.before <= until and (
                chain := self._store.kept(stays.of_object, object_id)
            ):
                yield Change(
                    stable_id("state", object_id, flip.name, flip.before),
                    "state",
                    self._object(object_id, max(flip.before, chain[0].first_seen)),
                    {flip.name: not flip.value},
                    {flip.name: flip.value},
                    self._datetime(flip.after),
                    self._datetime(flip.before),
                )

    def _all_steps(self, store: Store, object_id: str) -> list[Step]:
        return list(self._steps.of(stays.of_object(store, object_id)))

    def _object(self, object_id: str, at: float) -> Object:
        thing = self._objects.get(object_id, at)
        assert thing is not None, "one of its stays had begun"
        return thing

    def _datetime(self, seconds: float) -> datetime:
        return to_datetime(seconds, self._objects.zone)


def _place(thing: Object) -> Place:
    return Place(thing.position, thing.room, thing.on, thing.inside)
