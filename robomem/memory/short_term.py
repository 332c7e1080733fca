"""Short-term memory: the few objects that were lately used or changed.

It is worked out when it is read, by passing the file's recent changes and this process's uses
through a replacement policy in order of time. So it costs the mapper nothing, writes nothing, and
follows every revision: merges, forgetting, and older logs that arrive late.
"""

import math
from collections import deque
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from robomem.errors import InputError
from robomem.geometry import Array
from robomem.memory import chains
from robomem.memory.changes import Changes
from robomem.memory.objects import Object, Objects
from robomem.memory.pictures import best_crop, decode_picture
from robomem.memory.replacement import Fifo, Lru, Replacement, WTinyLfu
from robomem.memory.steps import Kind
from robomem.memory.store import Store
from robomem.memory.visits import latest_time
from robomem.settings import Settings
from robomem.times import to_datetime

_EMBEDDING = """SELECT vector FROM tracks JOIN sightings ON track = tracks.id
    JOIN embeddings ON sighting = sightings.id
    WHERE object = ? AND model = ? ORDER BY quality DESC, sightings.id LIMIT 1"""


class ShortTermConfig(Settings):
    policy: Literal["fifo", "lru", "w-tinylfu"] = "w-tinylfu"
    capacity: int = Field(16, ge=1, le=10_000)
    """Objects."""
    horizon: float = Field(3 * 86400, ge=0)
    """Seconds before the memory's latest stamp for which a change counts."""
    uses: int = Field(1000, ge=1)
    """How many of the latest uses count."""
    window: float = Field(0.5, ge=0, le=1)
    """W-TinyLFU's share of the capacity for newcomers."""
    period: int = Field(20, ge=1, le=100)
    """Touches for each object of capacity after which W-TinyLFU halves its frequencies."""

    def replacement(self) -> Replacement:
        """An empty set that keeps to these settings."""
        if self.policy == "w-tinylfu":
            return WTinyLfu(self.capacity, self.window, self.period)
        return (Lru if self.policy == "lru" else Fifo)(self.capacity)


@dataclass(frozen=True)
class Recent:
    """An object in short-term memory.

    Attributes:
        object: As it is believed to be now, with its place and state.
        reason, time: What last brought it to mind, and when by the memory's clock.
        picture: Its best RGB crop, if one is kept.
        embedding: That of its best view.
    """

    object: Object
    reason: Kind | Literal["used"]
    time: datetime
    picture: Array | None = field(compare=False, repr=False)
    embedding: Array | None = field(compare=False, repr=False)


class _Touch(NamedTuple):
    time: float
    id: str
    reason: Kind | Literal["used"]


class ShortTerm:
    def __init__(
        self, store: Store, objects: Objects, changes: Changes, config: ShortTermConfig
    ) -> None:
        self._store, self._objects, self._changes, self._config = store, objects, changes, config
        self._uses: deque[_Touch] = deque(maxlen=config.uses)
        self._changed: list[_Touch] = []
        self._ingest: int | None = None

    def use(self, *object_ids: str) -> None:
        """Bring objects to mind, the first of them foremost. Uses last until the file is closed."""
        with self._store.transaction(write=False):
            for object_id in object_ids:
                if self._current(object_id) is None:
                    raise InputError(
                        f"There is no object '{object_id}' in {self._store.path}.",
                        "Give an id from Memory.objects() or Memory.find().",
                    )
            # Rounded as the times of changes are, so that the newest of those is no later.
            time = to_datetime(latest_time(self._store) or 0, self._objects.zone).timestamp()
        self._uses.extend(_Touch(time, object_id, "used") for object_id in reversed(object_ids))

    def units(self) -> list[Recent]:
        """What is in mind, most recent first."""
        with self._store.transaction(write=False):
            # The sort is stable, so a use comes after the changes that were known at the time.
            touches = sorted([*self._recent_changes(), *self._uses], key=lambda touch: touch.time)
            things = {name: self._current(name) for name in {touch.id for touch in touches}}
            kept, last = self._config.replacement(), {}
            for order, touch in enumerate(touches):
                if thing := things[touch.id]:
                    kept.touch(thing)
                    last[thing] = order
            newest_first = sorted(kept, key=lambda thing: -last[thing])
            return [self._unit(thing, touches[last[thing]]) for thing in newest_first]

    def _recent_changes(self) -> list[_Touch]:
        if (ingest := self._store.setting("ingest")) != self._ingest:
            since = (latest_time(self._store) or 0) - self._config.horizon
            self._changed = [
                _Touch(change.before.timestamp(), change.object.id, change.kind)
                for change in self._changes.between(since, math.inf)
            ]
            self._ingest = ingest
        return self._changed

    def _current(self, object_id: str) -> str | None:
        """The id that an object goes by now; None if it has been forgotten."""
        current = chains.object_of(self._store, object_id)
        return current if current and self._objects.placement(current, math.inf) else None

    def _unit(self, object_id: str, touch: _Touch) -> Recent:
        store, objects = self._store, self._objects
        thing = objects.get(object_id, math.inf)
        assert thing is not None, "`_current` gave its id"
        jpeg = best_crop(store, object_id)
        vector = store.value(_EMBEDDING, object_id, store.setting("embedder"))
        return Recent(
            thing,
            touch.reason,
            to_datetime(touch.time, objects.zone),
            None if jpeg is None else decode_picture(jpeg),
            None if vector is None else np.frombuffer(vector, "<f2").astype(np.float32),
        )
