"""Moving keyframes, and withdrawing what only their wrong poses had shown."""

from collections.abc import Mapping
from itertools import groupby

import numpy as np

from robomem.geometry import Array, invert, transform
from robomem.memory import chains, evidence, stays
from robomem.memory.absence import Verdict
from robomem.memory.blobs import decode_pose
from robomem.memory.checking import Checker
from robomem.memory.conclusions import Conclusions
from robomem.memory.config import MemoryConfig
from robomem.memory.evidence import Stamp
from robomem.memory.fit import IDENTITY
from robomem.memory.store import Store
from robomem.memory.tracks import Track
from robomem.perception.view import View

_TRIES = 4  # keyframes of each visit in which a track is looked for again
# What a gripper has taken away, or has yet to put down, is not there whatever the poses.
SEEN_EMPTY = """NOT found AND NOT EXISTS (SELECT 1 FROM grips
    WHERE first BETWEEN taken AND coalesce(released, first)
      AND (grips.track = looks.track OR released - first < 1e-3))"""


class Revision:
    """One correction. It runs inside the caller's transaction."""

    def __init__(self, store: Store, conclusions: Conclusions, config: MemoryConfig) -> None:
        self._store, self._conclusions, self._config = store, conclusions, config
        self._motions: dict[str, Array] = {}  # new_from_old of each keyframe, in the level frame

    def apply(self, poses: Mapping[str, Array]) -> None:
        """`poses` are each keyframe's new `world_from_camera`."""
        store, conclusions = self._store, self._conclusions
        ingest, level = store.next_ingest(), conclusions.keyframes.level_from_world
        for keyframe, pose in poses.items():
            old = store.value("SELECT pose FROM keyframes WHERE id = ?", keyframe)
            motion = pose @ np.linalg.inv(decode_pose(old))
            self._motions[keyframe] = level @ motion @ invert(level)
            conclusions.keyframes.move(keyframe, pose)
        conclusions.forget_cache()
        seen_from: dict[str, list[str]] = {}
        for track, keyframe in store.rows("SELECT track, keyframe FROM sightings ORDER BY id"):
            seen_from.setdefault(track, []).append(keyframe)
        moved = {t for t, keyframes in seen_from.items() if not poses.keys().isdisjoint(keyframes)}
        for track in sorted(moved):
            conclusions.tracks.revise(track)
        disturbed = [t for t in seen_from if self._look_again(t, seen_from[t], ingest)]
        for track in disturbed:
            stays.settle(store, track, self._config.absence.empty_looks)
        # A thing is looked at among those of its own time, since it may have gone since.
        for track in disturbed:
            if conclusions.tracks.current(track) == track:
                conclusions.draw(evidence.nearest_sighting(store, track, np.inf).time, [track])
        rest = sorted({conclusions.tracks.current(t) for t in moved.difference(disturbed)})
        conclusions.draw(store.value("SELECT max(latest) FROM visits"), (), rest)
        conclusions.update_rooms()

    def _look_again(self, track_id: str, seen_from: list[str], ingest: int) -> bool:
        """Whether any keyframe round a track has moved against it. Its looks are then redone."""
        store, track = self._store, self._conclusions.tracks[track_id]
        centre = track.middle
        nearby = self._conclusions.keyframes.near(centre)

        def origin(keyframe: str) -> Array:
            return transform(invert(self._motions.get(keyframe, IDENTITY)), centre)

        own = np.array([origin(keyframe) for keyframe in seen_from])

        def has_slid(keyframe: str) -> bool:
            gaps = np.linalg.norm(own - origin(keyframe), axis=1)
            return bool(gaps.max() > self._config.poses.tolerance)

        facing = np.flatnonzero(nearby.seeing(centre[None], self._config.view.max_range)[:, 0])
        slid = [i for i in facing if has_slid(nearby.ids[i])]
        empty = store.rows(
            "SELECT looks.*, visit FROM looks JOIN keyframes ON keyframes.id = keyframe"
            f" WHERE track = ? AND {SEEN_EMPTY}",
            track_id,
        )
        doubtful = [look for look in empty if has_slid(look["keyframe"])]
        if not (slid or doubtful):
            return False
        for look in doubtful:
            if look["hindsight"] or not self._still_shows(track, dict(look)):
                store.rows("DELETE FROM looks WHERE id = ?", look["id"])
        sql = "SELECT id FROM tracks WHERE ? IN (id, follows) AND linked_at IS NOT NULL"
        if doubtful:
            chains.unlink(store, [follower for (follower,) in store.rows(sql, track_id)])
        if track.role == "background":
            return True
        self._conclusions.hindsight.review(track, ingest)
        made = store.value("SELECT min(ingest) FROM sightings WHERE track = ?", track_id)
        distances = nearby.distances(centre)
        for _, same in groupby(
            (i for i in slid if nearby.ingests[i] > made), nearby.visits.__getitem__
        ):
            for i in sorted(same, key=lambda i: distances[i])[:_TRIES]:
                self._add_look(track, Stamp(float(nearby.times[i]), ingest, nearby.ids[i]))
        return True

    def _still_shows(self, track: Track, look: Mapping[str, object]) -> bool:
        """Whether the keyframes of a run of empty looks bear it out from their new poses."""
        rows = self._store.rows(
            "SELECT id FROM keyframes WHERE visit = :visit AND time BETWEEN :first AND :last"
            " ORDER BY time LIMIT :most",
            **look,
            most=_TRIES,
        )
        verdicts = {self._conclusions.hindsight.look(track, keyframe)[1] for (keyframe,) in rows}
        return Verdict.FOUND not in verdicts and bool(verdicts - {None})

    def _add_look(self, track: Track, stamp: Stamp) -> None:
        """What a keyframe could not tell from its wrong pose, unless that moment has a word."""
        if self._store.value(
            "SELECT 1 FROM looks WHERE track = :track AND :time BETWEEN first AND last"
            " UNION SELECT 1 FROM sightings WHERE track = :track AND time = :time",
            track=track.id,
            time=stamp.time,
        ):
            return
        verdict = self._conclusions.hindsight.look(track, stamp.keyframe)[1]
        if verdict is Verdict.FOUND or (verdict is Verdict.EMPTY and self._is_sure(track, stamp)):
            found = verdict is Verdict.FOUND
            evidence.insert_look(self._store, stamp, track.id, found=found, frames=1)

    def _is_sure(self, track: Track, stamp: Stamp) -> bool:
        """Whether an empty look passes the doubts that a live one must."""
        keyframes, config = self._conclusions.keyframes, self._config
        keyframe = keyframes.load(stamp.keyframe)
        floor = keyframes.floor(keyframe.level_from_camera[:3, 3])
        view = View(keyframe.as_frame(), (0, 0, 1), config.view, floor)
        verdicts = Checker(self._store, keyframes, config).check(view, [track])
        return verdicts.get(track.id) is Verdict.EMPTY
