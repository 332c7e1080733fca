"""Where an object is likely to be at a time, from its habits and those of its kind."""

import math
from dataclasses import dataclass
from functools import lru_cache

from robomem.memory.changes import Place
from robomem.memory.habits import checks
from robomem.memory.habits.checks import Site
from robomem.memory.habits.model import Habit, HabitConfig
from robomem.memory.objects import Objects
from robomem.memory.rooms import Rooms
from robomem.memory.store import Store
from robomem.memory.visits import latest_time

_KIN = """SELECT DISTINCT object FROM tracks
    WHERE shown AND coalesce(given_label, label) = :label AND object != :id
    AND EXISTS (SELECT 1 FROM stays WHERE track = id AND first_seen <= :now)
    ORDER BY number LIMIT :most"""
_CACHED = 256  # objects


@dataclass(frozen=True)
class Whereabouts:
    """How likely an object is to be in a place. No `place` means elsewhere, or away."""

    place: Place | None
    probability: float


class Habits:
    """Reads only. Times are seconds since 1970."""

    def __init__(self, store: Store, objects: Objects, rooms: Rooms, config: HabitConfig) -> None:
        self._store, self._objects, self._rooms, self._config = store, objects, rooms, config
        self._learned = lru_cache(_CACHED)(self._learn)
        self._ingest: int | None = None

    def predict(self, object_id: str, at: float, now: float) -> list[Whereabouts]:
        """From the evidence up to `now`, and never from any after `at`. Infinity is the latest."""
        latest = latest_time(self._store) or 0
        at = next(time for time in (at, now, latest) if time < math.inf)
        now = min(now, at, latest)
        if (ingest := self._store.setting("ingest")) != self._ingest:
            self._learned.cache_clear()
            self._ingest = ingest
        learned = self._learned(object_id, now, self._config.kin)
        if learned is None:
            return []
        sites, habit = learned
        chances = [
            Whereabouts(None if key is None else self._place(sites[key]), probability)
            for key, probability in habit.at(at).items()
        ]
        return sorted(chances, key=lambda chance: -chance.probability)

    def _learn(self, object_id: str, now: float, most: int) -> tuple[dict[str, Site], Habit] | None:
        """With the help of at most `most` others of its label."""
        store, config = self._store, self._config
        sites, own = checks.read(store, object_id, now, config)
        if not own:
            return None
        track = self._objects.placement(object_id, now)
        assert track is not None, "it had been seen"
        fixed = store.value("SELECT role != 'thing' FROM tracks WHERE id = ?", track["id"])
        others = store.rows(_KIN, label=track["label"], id=object_id, now=now, most=most)
        kin = [learned for (other,) in others if (learned := self._learned(other, now, 0))]
        theirs = {key: site for places, _ in kin for key, site in places.items()}
        habit = Habit(own, config, self._objects.zone, [h for _, h in kin], fixed=bool(fixed))
        return theirs | sites, habit

    def _place(self, site: Site) -> Place:
        return Place(site.position, self._rooms.at(site.position), site.on, site.inside)
