"""Folding one frame's evidence into the file, in one transaction."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import cv2

from robomem.errors import SetupError
from robomem.geometry import Array, invert
from robomem.memory import edits, evidence, pictures, states, stays, veils, visits
from robomem.memory.conclusions import Conclusions
from robomem.memory.config import MemoryConfig
from robomem.memory.evidence import Stamp
from robomem.memory.store import Store, stable_id
from robomem.memory.tracks import Track
from robomem.memory.waypoints import Calm, Waypoints
from robomem.perception.segments import Segment
from robomem.perception.view import View

Watch: TypeAlias = Callable[[], Sequence[states.Reading]]

_THUMBNAIL = 160  # pixels
_REVIEWS = 2  # a track is looked for in hindsight after each of its first embedded views


@dataclass(frozen=True, eq=False)
class CloseLook:
    """What the models found in a frame.

    Attributes:
        matches: A segment's track, by the segment's index.
        replaced: The track in whose place a segment shows another thing, by the same index.
    """

    picture: Array
    floor: float | None
    segments: Sequence[Segment]
    matches: Mapping[int, Track] = field(default_factory=dict)
    replaced: Mapping[int, Track] = field(default_factory=dict)

    def bare(self) -> "CloseLook":
        """Just what the gate needs to know this view again."""
        scale = min(1, _THUMBNAIL / max(self.picture.shape))
        small = cv2.resize(self.picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return CloseLook(small, self.floor, [])


@dataclass(frozen=True, eq=False)
class Findings:
    """All that a frame has to say. `looks` holds whether it found each track that it could judge.

    A frame with a close look is kept as a keyframe.
    """

    view: View
    looks: Mapping[str, bool]
    close: CloseLook | None = None
    calm: Calm = Calm.NOT


class Updater:
    def __init__(self, store: Store, conclusions: Conclusions, config: MemoryConfig) -> None:
        self._store, self._conclusions, self._config = store, conclusions, config
        self._keyframes, self._tracks = conclusions.keyframes, conclusions.tracks
        self._waypoints = Waypoints(store, self._keyframes.level_from_world)
        self._ingest = 0
        self._privacy = pictures.stored_privacy(store)

    def catch_up(self) -> None:
        """Call before reading tracks for a frame: an edit or a visit may have come between."""
        if (ingest := self._store.setting("ingest") or 0) != self._ingest:
            self._conclusions.forget_cache()
            self._ingest, self._privacy = ingest, pictures.stored_privacy(self._store)

    def update(self, visit: visits.Visit, findings: Findings, watch: Watch) -> None:
        """`watch` reads states once the frame's new tracks are known."""
        try:
            with self._store.transaction():
                stamp = self._stamp(visit, findings)
                close, looks = findings.close, dict(findings.looks)
                sighted = self._add_sightings(stamp, findings.view, close) if close else []
                replaced = [track.id for track in close.replaced.values()] if close else []
                for track in sighted + replaced:
                    looks.pop(track, None)
                unsettled = [
                    track for track in looks if not self._add_look(stamp, track, looks[track])
                ]
                self._conclusions.draw(stamp.time, sighted, unsettled + replaced)
                self._add_readings(stamp, watch())
                if close:
                    pictures.expire(self._store, self._privacy)
                if findings.calm:
                    veils.check(self._store, findings.view, self._config.absence)
        except BaseException:
            self._conclusions.forget_cache()  # it may hold what was rolled back
            raise
        self._ingest = stamp.ingest

    def _stamp(self, visit: visits.Visit, findings: Findings) -> Stamp:
        view, close, time = findings.view, findings.close, findings.view.frame.time
        ingest = visits.count_frame(self._store, visit, time)
        if ingest != self._ingest + 1:
            raise SetupError(
                f"Another program is writing to {self._store.path}.",
                "Let it finish, and run this again. What was stored before is kept.",
            )
        if close:
            picture = close.picture if self._privacy.pictures == "full" else None
            self._keyframes.add(view, picture, close.floor, visit, ingest)
        keyframe = self._keyframes.newest(visit)
        assert keyframe is not None, "a visit's first frame is a keyframe"
        stamp = Stamp(time, ingest, keyframe)
        self._waypoints.note(stamp, view, findings.calm)
        return stamp

    def _add_readings(self, stamp: Stamp, readings: Sequence[states.Reading]) -> None:
        for reading in readings:
            states.add_reading(self._store, stamp, reading)
        opened = [r.track for r in readings if r.name == "open" and r.probability > 0.5]
        self._conclusions.place_around(opened, stamp.time)

    def _add_look(self, stamp: Stamp, track: str, found: bool) -> bool:
        """Whether the track's stays are still up to date."""
        evidence.add_look(self._store, stamp, track, found=found)
        return found and stays.extend(self._store, track, stamp.time)

    def _add_sightings(self, stamp: Stamp, view: View, close: CloseLook) -> list[str]:
        sighted = []
        for i, segment in enumerate(close.segments):
            if i in close.matches:
                track_id = close.matches[i].id
            elif segment.description:
                track_id = stable_id(stamp.keyframe, i)
                self._store.insert("tracks", id=track_id, object=track_id)
            else:
                continue
            camera_from_level = invert(view.level_from_camera)
            sighting = evidence.add_sighting(
                self._store, stamp, track_id, segment, camera_from_level
            )
            if segment.description and self._privacy.pictures != "none":
                evidence.add_crop(self._store, track_id, sighting, segment.description.crop)
            track = self._tracks.revise(track_id)
            if (
                segment.description
                and len(track.qualities) <= _REVIEWS
                and track.role != "background"
            ):
                self._conclusions.hindsight.review(track, stamp.ingest)
                edits.bound_hindsight(self._store, track)
            if i in close.replaced:
                self._exchange(stamp, close.replaced[i].id, track_id)
            sighted.append(track_id)
        return sighted

    def _exchange(self, stamp: Stamp, old: str, new: str) -> None:
        """Two things in one place: whenever one was seen, the other was surely not there."""
        store, frames = self._store, self._config.absence.empty_looks
        then = evidence.nearest_sighting(store, old, stamp.time)
        evidence.withdraw_finds(store, stamp, old, since=min(then.time, stamp.time))
        evidence.add_look(store, stamp, old, found=False, frames=frames)
        seen = max(then.time, evidence.last_seen(store, old, stamp.time))
        evidence.withdraw_hindsight(store, new)
        before = Stamp(seen, stamp.ingest, then.keyframe)
        evidence.insert_look(store, before, new, found=False, frames=frames)
