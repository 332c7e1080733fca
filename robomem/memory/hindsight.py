"""Looking for a new track in the stored frames: was it there before, and in later logs?"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from robomem.memory import evidence
from robomem.memory.absence import AbsenceConfig, Verdict, look_for
from robomem.memory.evidence import Stamp
from robomem.memory.keyframes import Keyframe, Keyframes
from robomem.memory.store import Store
from robomem.memory.tracks import Track
from robomem.memory.waypoints import Calm, Waypoints
from robomem.perception.view import View, ViewConfig

_VISITS = 8  # that are gone through, each way in time
_TRIES = 5  # keyframes of each
_WAYPOINTS = 2000
_NOTICED = 0.08, 2.0  # metres: the gate cannot miss a thing of this height from this near
_OUTLINED = 1.6  # metres within which the models cannot miss any
_LEFT = """SELECT max(last_seen) FROM tracks JOIN stays ON track = follows WHERE id = :id
    AND last_seen < (SELECT min(time) FROM sightings WHERE track = :id)"""


class _Look(NamedTuple):
    stamp: Stamp
    found: bool
    frames: int


def look_in(
    keyframe: Keyframe, track: Track, floor: float | None, view: ViewConfig, absence: AbsenceConfig
) -> Verdict | None:
    """`look_for` in a keyframe, whose depth has half the cells of a view's."""
    coarse = absence.model_copy(update={"min_cells": 0.6 * absence.min_cells})
    stored = View(keyframe.as_frame(), (0, 0, 1), view, floor)
    return look_for(stored, track, coarse, colored=keyframe.color is not None)


class Hindsight:
    def __init__(
        self, store: Store, keyframes: Keyframes, view: ViewConfig, absence: AbsenceConfig
    ) -> None:
        self._store, self._keyframes, self._view = store, keyframes, view
        self._waypoints = Waypoints(store, keyframes.level_from_world)
        self._absence = absence

    def review(self, track: Track, ingest: int) -> None:
        """Replace a track's looks in hindsight with those that its present shape gives."""
        store = self._store
        evidence.withdraw_hindsight(store, track.id)
        first, last = (evidence.nearest_sighting(store, track.id, t) for t in (0, np.inf))
        before, after = self._search(track, first, -1), self._search(track, last, 1)
        # What an earlier frame shows here was something else, if the thing was known elsewhere.
        elsewhere = store.value(_LEFT, id=track.id) or -math.inf
        before = [look for look in before if not look.found or look.stamp.time > elsewhere]
        # Frames that were calm about a map without the thing did not show it either.
        if empty_before := [look.stamp.time for look in before if not look.found]:
            seen = [
                first.time,
                last.time,
                *(look.stamp.time for look in before + after if look.found),
            ]
            before += self._calm_looks(track, max(empty_before), min(seen))[-1:]
            after += self._calm_looks(track, max(seen), np.inf, other_than=last)[:1]
        for stamp, found, frames in before + after:
            stamp = replace(stamp, ingest=ingest)
            evidence.insert_look(store, stamp, track.id, found=found, frames=frames, hindsight=True)

    def _search(self, track: Track, start: Stamp, way: int) -> list[_Look]:
        """Go one way in time, until a visit shows the place empty."""
        looks, needed, own = [], self._absence.empty_looks, self._visit_of(start)
        # Frames that came after the track was made have been asked about it already.
        made = self._store.value("SELECT min(ingest) FROM sightings WHERE track = ?", track.id)
        for visit, verdicts in islice(self._visits(track, start.time, way, made), _VISITS):
            found = [
                _Look(stamp, True, 1) for stamp, verdict in verdicts if verdict is Verdict.FOUND
            ]
            # Another visit may have kept only one frame of the place, so that one must do.
            frames = needed if visit != own and not found else 1
            empty = [_Look(stamp, False, frames) for stamp, v in verdicts if v is Verdict.EMPTY]
            looks += found + empty
            if len(empty) * frames >= needed:
                break
        return looks

    def _visit_of(self, stamp: Stamp) -> str:
        return str(self._store.value("SELECT visit FROM keyframes WHERE id = ?", stamp.keyframe))

    def _visits(
        self, track: Track, start: float, way: int, made: int
    ) -> Iterator[tuple[str, list[tuple[Stamp, Verdict | None]]]]:
        """What each visit's best keyframes of the place show, going one way in time."""
        centre = track.middle
        nearby = self._keyframes.near(centre)
        ahead, distances = way * (nearby.times - start), nearby.distances(centre)
        fit = nearby.seeing(centre[None], self._view.max_range)[:, 0] & (ahead > 0)
        fit &= nearby.ingests < made
        in_order = sorted(np.flatnonzero(fit), key=lambda i: ahead[i])
        for visit, group in groupby(in_order, lambda i: nearby.visits[i]):
            keyframes = list(group)
            nearest = sorted(keyframes[2:], key=lambda i: distances[i])
            chosen = [nearby.ids[i] for i in (keyframes[:2] + nearest)[:_TRIES]]
            yield visit, [self.look(track, keyframe) for keyframe in chosen]

    def look(self, track: Track, keyframe_id: str) -> tuple[Stamp, Verdict | None]:
        keyframe = self._keyframes.load(keyframe_id)
        floor = self._keyframes.floor(keyframe.level_from_camera[:3, 3])
        verdict = look_in(keyframe, track, floor, self._view, self._absence)
        return Stamp(keyframe.time, 0, keyframe_id), verdict

    def _calm_looks(
        self, track: Track, since: float, until: float, other_than: Stamp | None = None
    ) -> list[_Look]:
        """The frames that would have been kept as keyframes, had the thing been there."""
        corners, looks = np.array([track.low, track.high]), []
        is_tall = track.high[2] - track.low[2] > _NOTICED[0]
        own = other_than and self._visit_of(other_than)
        for waypoint in self._waypoints.ended(since, until, _WAYPOINTS):
            distance = math.dist(waypoint.eye, corners.mean(axis=0))
            noticed = is_tall and waypoint.calm >= Calm.BY_THE_GATE and distance < _NOTICED[1]
            outlined = waypoint.calm is Calm.BY_THE_MODELS and distance < _OUTLINED
            if (noticed or outlined) and waypoint.visit != own and waypoint.sees(corners).all():
                frames = self._absence.empty_looks if own else 1
                looks.append(_Look(Stamp(waypoint.last, 0, waypoint.keyframe), False, frames))
        return looks
