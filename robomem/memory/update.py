"""Folding one frame's evidence into the file, in one transaction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from robomem.errors import SetupError
from robomem.geometry import Array, invert
from robomem.memory import evidence, pictures, visits
from robomem.memory.config import MemoryConfig
from robomem.memory.evidence import Stamp
from robomem.memory.fragments import are_one
from robomem.memory.identity import link_moves
from robomem.memory.keyframes import Keyframes
from robomem.memory.store import Store, stable_id
from robomem.memory.support import REACH, find_support
from robomem.memory.tracks import Track, Tracks
from robomem.perception.segments import Segment
from robomem.perception.view import View


@dataclass(frozen=True, eq=False)
class CloseLook:
    """What the models found in a keyframe. `matches` gives a segment's track, by its index."""

    picture: Array
    floor: float | None
    segments: Sequence[Segment]
    matches: Mapping[int, Track] = field(default_factory=dict)


class Updater:
    def __init__(
        self, store: Store, keyframes: Keyframes, tracks: Tracks, config: MemoryConfig
    ) -> None:
        self._store, self._keyframes, self._tracks, self._config = store, keyframes, tracks, config
        self._ingest = 0
        self._privacy = pictures.Privacy(**store.setting("privacy"))

    def catch_up(self) -> None:
        """Call before reading tracks for a frame: another visit may have written since the last."""
        if (ingest := self._store.setting("ingest") or 0) != self._ingest:
            self._tracks.forget_cache()
            self._ingest = ingest

    def update(
        self, visit: visits.Visit, view: View, looks: Mapping[str, bool], close: CloseLook | None
    ) -> None:
        """Store a frame: whether depth found each track in `looks`, and any close look."""
        try:
            with self._store.transaction():
                stamp = self._stamp(visit, view, close)
                sighted = self._add_sightings(stamp, view, close) if close else []
                for track, found in looks.items():
                    if track not in sighted:
                        evidence.add_look(self._store, stamp, track, found=found)
                self._conclude(stamp, sighted, [track for track in looks if not looks[track]])
        except BaseException:
            self._tracks.forget_cache()  # it may hold what was rolled back
            raise
        self._ingest = stamp.ingest

    def _stamp(self, visit: visits.Visit, view: View, close: CloseLook | None) -> Stamp:
        time = view.frame.time
        ingest = visits.count_frame(self._store, visit, time)
        if ingest != self._ingest + 1:
            raise SetupError(
                f"Another program is writing to {self._store.path}.",
                "Let it finish, and run this again. What was stored before is kept.",
            )
        if close:
            picture = close.picture if self._privacy.pictures == "full" else None
            self._keyframes.add(view, picture, close.floor, visit, ingest)
            pictures.expire(self._store, self._privacy, time)
        keyframe = self._keyframes.newest(visit)
        assert keyframe is not None, "a visit's first frame is a keyframe"
        self._keyframes.note_position(view, keyframe, ingest)
        return Stamp(time, ingest, keyframe)

    def _add_sightings(self, stamp: Stamp, view: View, close: CloseLook) -> list[str]:
        sighted = []
        for i, segment in enumerate(close.segments):
            if i in close.matches:
                track = close.matches[i].id
            elif segment.description:
                track = stable_id(stamp.keyframe, i)
                self._store.insert("tracks", id=track, object=track)
            else:
                continue
            camera_from_level = invert(view.level_from_camera)
            sighting = evidence.add_sighting(self._store, stamp, track, segment, camera_from_level)
            if segment.description and self._privacy.pictures != "none":
                evidence.add_crop(self._store, track, sighting, segment.description.crop)
            self._tracks.revise(track)
            sighted.append(track)
        return sighted

    def _conclude(self, stamp: Stamp, sighted: list[str], not_found: list[str]) -> None:
        for track in sighted:
            self._merge_around(self._tracks[self._current(track)], stamp.time)
        changed = {self._current(track) for track in sighted + not_found}
        for track in changed:
            gone_at = evidence.gone_at(self._store, track, self._config.absence.empty_looks)
            self._store.update("tracks", track, {"gone_at": gone_at})
            if gone_at is not None and evidence.is_glimpse(self._store, track, stamp.keyframe):
                self._store.update("tracks", track, {"shown": False})
        around = {
            other.id
            for track in {self._current(track) for track in sighted}
            for other in self._neighbours(self._tracks[track], stamp.time)
        }
        for track in around:
            thing = self._tracks[track]
            support = find_support(thing, self._neighbours(thing, stamp.time))
            self._store.update("tracks", track, {"support": support and support.id})
        if changed:
            link_moves(self._store, self._tracks, changed, self._config.identity)

    def _merge_around(self, track: Track, time: float) -> None:
        for other in self._neighbours(track, time):
            if other.id != track.id and are_one(
                track, other, self._tracks.vocabulary, self._config.fragments
            ):
                self._merge_around(self._tracks.merge(track.id, other.id), time)
                return

    def _neighbours(self, track: Track, time: float) -> list[Track]:
        return self._tracks.within(track.low - REACH, track.high + REACH, time)

    def _current(self, track: str) -> str:
        return self._store.value("SELECT merged_into FROM tracks WHERE id = ?", track) or track
