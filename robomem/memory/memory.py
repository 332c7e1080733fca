"""The memory as users open and query it.

Whatever writes is imported when it is first used: it takes a second, which a reader is spared.
"""

import math
import os
from collections.abc import Callable
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from robomem import times
from robomem.errors import InputError
from robomem.geometry import Vector, vector
from robomem.memory import chains, search
from robomem.memory.changes import Change, Changes, Period
from robomem.memory.experience import Experiences
from robomem.memory.habits.forecast import Habits, Whereabouts
from robomem.memory.objects import Evidence, Match, Object, Objects
from robomem.memory.pictures import decode_picture, stored_picture
from robomem.memory.query_config import QueryConfig
from robomem.memory.rooms import RoomRef, Rooms
from robomem.memory.short_term import ShortTerm
from robomem.memory.store import Store
from robomem.models import DEFAULT_EMBEDDER, ModelConfig, Models
from robomem.perception.vocabulary import Vocabulary, load_vocabulary
from robomem.settings import is_class_path

if TYPE_CHECKING:
    import networkx as nx

    from robomem.geometry import Array
    from robomem.memory.conclusions import Conclusions
    from robomem.memory.config import MemoryConfig
    from robomem.memory.editor import Editor
    from robomem.memory.poses import Correction, KeyframePose

When: TypeAlias = str | float | datetime | None


class Memory:
    """What a robot has seen, in one SQLite file.

    `store`, `models`, `vocabulary`, `conclusions`, `seconds` and `span` serve robomem's own
    modules: not public.

    A time `at` is a datetime, an ISO 8601 string or seconds since 1970; None is the latest.

    Args:
        path: The file.
        config: From `robomem.load_config`. It also serves whatever writes to this memory.
        timezone: For times without an offset. A new file keeps it; the default is the machine's.
        create: Whether a missing file is made, or is an error.
        read_only: Refuses whatever would write. The file must exist.
        models: Makes the models that a config names; benchmarks share theirs through it.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        config: QueryConfig | None = None,
        *,
        timezone: str | None = None,
        create: bool = True,
        read_only: bool = False,
        models: Callable[[ModelConfig], Models] = Models,
    ) -> None:
        if not isinstance(config, QueryConfig | None):
            raise InputError(f"{config!r} is not a config.", "Give robomem.load_config(...).")
        self._make_models = lru_cache(maxsize=2)(models)
        self.path, self._config = Path(path).expanduser(), config or QueryConfig()
        given_zone = times.zone(timezone)
        create = create and not read_only
        self.store = Store(self.path, create=create, read_only=read_only)
        stored_zone = self.store.setting("timezone")
        self.timezone = times.zone(stored_zone) if stored_zone and not timezone else given_zone
        if create and not stored_zone:
            self.store.set("timezone", self.timezone.key)
        self.rooms = Rooms(self.store, self._config.rooms, self.timezone)
        self._objects = Objects(self.store, self.rooms, self.timezone)
        self._changes = Changes(self.store, self._objects, self._config.changes)
        self._habits = Habits(self.store, self._objects, self.rooms, self._config.habits)
        self.experiences = Experiences(self.store, self.timezone)
        self.short_term = ShortTerm(
            self.store, self._objects, self._changes, self._config.short_term
        )

    def __enter__(self) -> "Memory":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        try:
            if self.store.visiting and self.up:  # a visit of live frames has no other end
                with self.store.transaction():
                    self.conclusions().update_rooms()
        finally:
            self.store.close()

    @property
    def config(self) -> "MemoryConfig":
        from robomem.memory.config import MemoryConfig

        if not isinstance(self._config, MemoryConfig):
            self._config = MemoryConfig(**dict(self._config))
        return self._config

    @config.setter
    def config(self, config: "MemoryConfig") -> None:
        self._config = config

    @cached_property
    def edit(self) -> "Editor":
        """Corrections, forgetting and privacy. See docs/editing.md."""
        from robomem.memory.editor import Editor

        return Editor(self, self._make_models)

    @property
    def up(self) -> Vector | None:
        """Which way is up in the world frame; None until the first frame is stored."""
        up = self.store.setting("up")
        return up and vector(up)

    def objects(self, at: When = None) -> list[Object]:
        """Everything known, missing things too, by label."""
        with self.store.transaction(write=False):
            return self._objects.all(self.seconds(at))

    def get(self, object_id: str, at: When = None) -> Object | None:
        """The object with this id. An id that has since been merged into another still works."""
        with self.store.transaction(write=False):
            return self._objects.get(self._resolve(object_id), self.seconds(at))

    def find(self, text: str, at: When = None, *, limit: int | None = 50) -> list[Match]:
        """The best `limit` objects that fit a description, best first; empty when nothing fits."""
        if not text.strip():
            raise InputError("The search text is empty.", 'Describe a thing, such as "blue mug".')
        if limit is not None and limit < 1:
            raise InputError(f"The limit is {limit}.", "Give 1 or more, or None for every match.")
        time = self.seconds(at)
        with self.store.transaction(write=False):
            if not self.store.value("SELECT 1 FROM tracks WHERE shown LIMIT 1"):
                return []  # and no model is loaded
            return self._objects.best(self._search.tiers(text, self.models.embedder), time, limit)

    def changes(
        self,
        since: When = None,
        until: When = None,
        *,
        room: str | None = None,
        label: str | None = None,
    ) -> list[Change]:
        """The changes that were noticed in a time, in that order.

        Args:
            room: Only those that began or ended in the room with this name or id.
            label: Only those of things with this label, or of a sort of it.
        """
        with self.store.transaction(write=False):
            changes = self._changes.between(*self.span(since, until))
            if room is not None:
                wanted = self.rooms.named(room).id
                changes = [change for change in changes if wanted in change.rooms]
        return [
            c for c in changes if label is None or self.vocabulary.covers(label, c.object.label)
        ]

    def unchecked(self, since: When = None, until: When = None) -> list[RoomRef]:
        """The rooms that were not seen in a time, and so may hold changes that nobody noticed."""
        with self.store.transaction(write=False):
            return self.rooms.unchecked(*self.span(since, until))

    def history(self, object_id: str) -> list[Period]:
        """An object's life, oldest first: a period for each place, absence and change of state."""
        with self.store.transaction(write=False):
            return self._changes.history(self._resolve(object_id))

    def places(self, object_id: str, at: When = None) -> list[Vector]:
        """Each position that an object has had, oldest first."""
        periods, time = self.history(object_id), self.seconds(at)
        begun = (period.object.position for period in periods if period.since.timestamp() <= time)
        return [position for position, _ in groupby(begun)]

    def predict(self, object_id: str, at: When = None, *, now: When = None) -> list[Whereabouts]:
        """Where an object is likely to be at a time, likeliest first, by the evidence up to `now`.

        The probabilities sum to 1. The list is empty for an object that had not been seen.
        """
        with self.store.transaction(write=False):
            return self._habits.predict(self._resolve(object_id), *map(self.seconds, (at, now)))

    def graph(self, at: When = None) -> "nx.DiGraph[str]":
        """The scene graph: the building, its rooms, their furniture and objects, and viewpoints."""
        from robomem.memory.graph import scene_graph

        time = self.seconds(at)
        with self.store.transaction(write=False):
            things = self._objects.all(time)
            return scene_graph(self.store, things, time, self.vocabulary, self._config.rooms)

    def evidence(self, object_id: str, at: When = None) -> list[Evidence]:
        """The last keyframe that showed an object, and any that showed it gone from a place."""
        return self._objects.evidence(self._resolve(object_id), self.seconds(at))

    def picture(self, keyframe: str) -> "Array | None":
        """A keyframe's upright RGB picture, if one is kept."""
        jpeg = stored_picture(self.store, keyframe)
        return None if jpeg is None else decode_picture(jpeg)

    def keyframes(self) -> list["KeyframePose"]:
        """The stored frames' ids, times, cameras and poses, in the order of storing."""
        from robomem.memory import poses

        return poses.listed(self.store, self.timezone)

    def correct_poses(
        self,
        correction: "Correction",
        since: When = None,
        until: When = None,
        *,
        camera: str | None = None,
    ) -> int:
        """Move keyframes, with all that they showed, and return how many. See docs/poses.md.

        Args:
            correction: One 4x4 `new_from_old`, or `world_from_camera` by time or keyframe id.
        """
        from robomem.memory import poses

        span, zone = self.span(since, until), self.timezone
        with self.store.transaction():
            return poses.correct(
                self.store, self.conclusions(), self.config, correction, span, camera, zone
            )

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return load_vocabulary(self._config.vocabulary)

    @property
    def models(self) -> Models:
        """The config's models. Embeddings only compare within a model, so the file's is used."""
        stored, named = self.store.setting("embedder"), self._config.models.embedder
        # A file that came from somebody else must not choose code to import.
        if stored and stored != named and (named or is_class_path(stored)):
            raise InputError(
                f"{self.path} holds embeddings from '{stored}', which the config does not name.",
                f"Use --set models.embedder={stored}, or replay your logs into a new memory.",
            )
        config = self._config.models.model_copy(
            update={"embedder": stored or named or DEFAULT_EMBEDDER}
        )
        return self._make_models(config)

    def conclusions(self) -> "Conclusions":
        """The means to revise a memory that holds evidence."""
        from robomem.memory.conclusions import Conclusions

        if self.up is None:
            raise InputError(f"{self.path} is empty.", "Replay a log into it first.")
        return Conclusions(self.store, self.up, self.vocabulary, self.config)

    @cached_property
    def _search(self) -> search.Search:
        return search.Search(self.store, self.vocabulary, self._config.search)

    def _resolve(self, object_id: str) -> str:
        return chains.object_of(self.store, object_id) or object_id

    def span(self, since: When, until: When) -> tuple[float, float]:
        first = 0 if since is None else times.parse_time(since, self.timezone) - 1e-6
        if first > (last := self.seconds(until)):
            raise InputError(f"{since} is later than {until}.", "Give the earlier time as `since`.")
        return first, last

    def seconds(self, at: When) -> float:
        # Times are printed to the microsecond, and a printed time must find what happened at it.
        return math.inf if at is None else times.parse_time(at, self.timezone) + 1e-6
