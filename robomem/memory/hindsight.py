"""Looking for a new track in the stored frames: was it there before, and in later logs?"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice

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
        store.rows("DELETE FROM looks WHERE track = ? AND hindsight", track.id)
        first, last = (evidence.nearest_sighting(store, track.id, t) for t in (0, np.inf))
        own = store.value("SELECT visit FROM keyframes WHERE id = ?", first.keyframe)
        # Frames that came after the track was made have been asked about it already.
        made = store.value("SELECT min(ingest) FROM sightings WHERE track = ?", track.id)
        for start, way in ((first.time, -1), (last.time, 1)):
            for visit, looks in islice(self._visits(track, start, way, made), _VISITS):
                found = [stamp for stamp, verdict in looks if verdict is Verdict.FOUND]
                empty = [stamp for stamp, verdict in looks if verdict is Verdict.EMPTY]
                # Another visit may have kept only one frame of the place, so that one must do.
                frames = self._absence.empty_looks if visit != own and not found else 1
                if way < 0 and empty and not found:
                    empty += self._calm_look(track, max(stamp.time for stamp in empty), start)
                for stamp in found + empty:
                    evidence.insert_look(
                        store,
                        replace(stamp, ingest=ingest),
                        track.id,
                        found=stamp in found,
                        frames=frames,
                        hindsight=True,
                    )
                if len(empty) * frames >= self._absence.empty_looks:
                    break
                start = min((stamp.time for stamp in found), default=start)

    def _visits(
        self, track: Track, start: float, way: int, made: int
    ) -> Iterator[tuple[str, list[tuple[Stamp, Verdict | None]]]]:
        """What each visit's best keyframes of the place show, going one way in time."""
        centre = (track.low + track.high) / 2
        nearby = self._keyframes.near(centre)
        ahead, distances = way * (nearby.times - start), nearby.distances(centre)
        fit = nearby.seeing(centre[None], self._view.max_range)[:, 0] & (ahead > 0)
        fit &= nearby.ingests < made
        in_order = sorted(np.flatnonzero(fit), key=lambda i: ahead[i])
        for visit, group in groupby(in_order, lambda i: nearby.visits[i]):
            keyframes = list(group)
            nearest = sorted(keyframes[2:], key=lambda i: distances[i])
            chosen = [nearby.ids[i] for i in (keyframes[:2] + nearest)[:_TRIES]]
            yield visit, [self._look(track, keyframe) for keyframe in chosen]

    def _look(self, track: Track, keyframe_id: str) -> tuple[Stamp, Verdict | None]:
        keyframe = self._keyframes.load(keyframe_id)
        floor = self._keyframes.floor(keyframe.level_from_camera[:3, 3])
        verdict = look_in(keyframe, track, floor, self._view, self._absence)
        return Stamp(keyframe.time, 0, keyframe_id), verdict

    def _calm_look(self, track: Track, since: float, until: float) -> list[Stamp]:
        """The last frame that would have been kept as a keyframe, had the thing been there."""
        corners = np.array([track.low, track.high])
        is_tall = track.high[2] - track.low[2] > _NOTICED[0]
        for waypoint in reversed(self._waypoints.between(since, until, _WAYPOINTS)):
            distance = np.linalg.norm(waypoint.eye - corners.mean(axis=0))
            noticed = is_tall and waypoint.calm >= Calm.BY_THE_GATE and distance < _NOTICED[1]
            outlined = waypoint.calm is Calm.BY_THE_MODELS and distance < _OUTLINED
            if (
                (noticed or outlined)
                and since < waypoint.last < until
                and waypoint.sees(corners).all()
            ):
                return [Stamp(waypoint.last, 0, waypoint.keyframe)]
        return []
