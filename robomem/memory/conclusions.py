"""Drawing conclusions again, for the tracks that an update has touched and their neighbours."""

from collections.abc import Collection

from robomem.geometry import Vector, level_from_world
from robomem.memory import edits, stays
from robomem.memory.config import MemoryConfig
from robomem.memory.fragments import are_one
from robomem.memory.hindsight import Hindsight
from robomem.memory.identity import Identity
from robomem.memory.keyframes import Keyframes
from robomem.memory.rooms import update_rooms
from robomem.memory.store import Store
from robomem.memory.support import REACH, find_support
from robomem.memory.tracks import Track, Tracks
from robomem.perception.vocabulary import Vocabulary

_MOMENT = 60.0  # seconds within which an empty look at a piece of something may be noise
_PASSING = 10.0  # seconds for which someone may stand in a place that was empty
_SET_DOWN = """SELECT 1 FROM grips WHERE track = :id
    UNION SELECT 1 FROM tracks WHERE id = :id AND support NOT NULL AND :again"""


class Conclusions:
    """The writer's side of a memory. Its methods run inside the caller's transaction."""

    def __init__(
        self, store: Store, up: Vector, vocabulary: Vocabulary, config: MemoryConfig
    ) -> None:
        self._store, self._config = store, config
        level = level_from_world(up)
        self.keyframes = Keyframes(store, level)
        self.tracks = Tracks(store, level, vocabulary, config.tracks)
        self.hindsight = Hindsight(store, self.keyframes, config.view, config.absence)
        self._identity = Identity(store, self.tracks, config.identity)

    def forget_cache(self) -> None:
        self.keyframes.forget_cache()
        self.tracks.forget_cache()

    def draw(
        self, time: float, reshaped: Collection[str], looked_for: Collection[str] = ()
    ) -> None:
        """`reshaped` tracks have been revised, and those `looked_for` only have other looks."""
        for track in (*reshaped, *looked_for):
            self._settle(track)
        for track in reshaped:
            self._merge_around(self.tracks[self.tracks.current(track)], time)
        current = sorted({self.tracks.current(track) for track in reshaped})
        around = {other.id for t in current for other in self._neighbours(self.tracks[t], time)}
        for track in sorted(around):
            self._place(self.tracks[track], time)
        if changed := {*current, *map(self.tracks.current, looked_for)}:
            edits.apply(self._store, changed | self._identity.relink(changed, time))

    def update_rooms(self) -> None:
        update_rooms(self._store, self.keyframes, self.tracks.vocabulary, self._config.rooms)

    def _settle(self, track: str) -> None:
        own = stays.settle(self._store, track, self._config.absence.empty_looks)
        shown = self.tracks[track].shown and not self._is_glimpse(own)
        self._store.rows(
            "UPDATE tracks SET shown = :shown, revised = :ingest"
            " WHERE id = :id AND shown != :shown",
            shown=shown,
            ingest=self._store.setting("ingest"),
            id=track,
        )

    def _is_glimpse(self, own: list[stays.Stay]) -> bool:
        """Seen for a few seconds and then gone: bad depth or a passer-by, not a removal."""
        return all(
            s.end - s.last_seen < _MOMENT
            and s.last_seen - s.first_seen <= (0 if s.empty_before is None else _PASSING)
            and not self._store.value(_SET_DOWN, id=s.track, again=s.last_seen > s.first_seen)
            for s in own
        )

    def _place(self, track: Track, time: float) -> None:
        support = find_support(track, self._neighbours(track, time))
        self._store.update("tracks", track.id, {"support": support and support.id})

    def _merge_around(self, track: Track, time: float) -> None:
        for other in self._neighbours(track, time):
            if (
                other.id != track.id
                and are_one(track, other, self.tracks.vocabulary, self._config.fragments)
                and not (self._without(track, other) or self._without(other, track))
            ):
                merged = self.tracks.merge(track.id, other.id)
                self._settle(merged.id)
                self._merge_around(merged, time)
                return

    def _without(self, there: Track, absent: Track) -> bool:
        """Whether one was in its place at a time when the other's was empty."""
        return any(
            (b.gone_at is not None and a.last_seen >= b.gone_at > b.first_seen + _MOMENT)
            or (
                b.empty_before is not None
                and a.first_seen <= b.empty_before
                and a.first_seen < b.first_seen - _MOMENT
            )
            for a in stays.of_track(self._store, there.id)
            for b in stays.of_track(self._store, absent.id)
        )

    def _neighbours(self, track: Track, time: float) -> list[Track]:
        return self.tracks.within(track.low - REACH, track.high + REACH, time)
