"""The state `held`: which remembered thing the gripper took, and where it was seen afterwards."""

import json
import math
import sqlite3

import numpy as np
from pydantic import Field

from robomem.geometry import Array, invert, level_from_world, transform
from robomem.memory import chains, evidence
from robomem.memory.evidence import Stamp
from robomem.memory.keyframes import level_pose
from robomem.memory.memory import Memory
from robomem.memory.objects import Object
from robomem.memory.states import Reading, add_reading
from robomem.memory.store import Store
from robomem.memory.tracks import Track
from robomem.robot import Observation
from robomem.settings import Settings

# `current` and `pose` are NULL for a thing that was not known, or has been forgotten.
_GRIPS = """SELECT grips.*, t.id AS current, t.gone_at, pose FROM grips
    LEFT JOIN tracks AS was ON was.id = track
    LEFT JOIN tracks AS t ON t.id = coalesce(was.merged_into, was.id)
    LEFT JOIN keyframes ON keyframes.id = keyframe"""


class HoldingConfig(Settings):
    reach: float = Field(0.05, gt=0)
    """Metres from the gripper within which a thing's bounds must lie for it to be the one held."""
    carried: float = Field(0.04, gt=0)
    """Metres from where the gripper took hold at which the thing has left its place."""
    awaited: float = Field(600, ge=0)
    """Seconds after a release in which a new thing at that spot is the one that was set down."""


class Holding:
    """One robot's gripper. All its state is in the file, so a grip outlasts a restart."""

    def __init__(self, memory: Memory, robot: str, config: HoldingConfig) -> None:
        self._memory, self._store, self._robot, self._config = memory, memory.store, robot, config

    def feel(self, seen: Observation) -> None:
        """Call before an observation's frames are mapped, which may show the old place empty."""
        if seen.holding is None or seen.world_from_base is None or seen.base_from_gripper is None:
            return
        self.note(seen.time, (seen.world_from_base @ seen.base_from_gripper)[:3, 3], seen.holding)

    def note(self, time: float, gripper: Array, holding: bool) -> None:
        """That the gripper is at a point in the world, and full or empty."""
        last = self._last_grip()
        if last and time < (last["released"] or last["taken"]):
            return  # an older log says nothing about what the gripper holds now
        if last and last["released"] is None:
            with self._store.transaction():
                self._carry(last, time, gripper, lets_go=not holding)
        elif holding:
            with self._store.transaction():
                self._take(time, gripper)

    @property
    def is_full(self) -> bool:
        return bool((last := self._last_grip()) and last["released"] is None)

    @property
    def held(self) -> Object | None:
        """None if the gripper is empty, or holds a thing that the memory did not know."""
        last = self._last_grip()
        track = last["current"] if last and last["released"] is None else None
        return self._memory.get(track) if track else None

    def recognise(self, time: float) -> None:
        """Call after a frame is mapped. Where a thing was put outranks what it looks like."""
        sql = f"{_GRIPS} WHERE awaited AND released BETWEEN ? AND ? AND t.id NOT NULL"
        for grip in self._store.rows(sql, time - self._config.awaited, time):
            if grip["pose"] and (track := self._thing_at(_point(grip), time, grip["released"])):
                with self._store.transaction():
                    self._link(grip, track.id, time)
        if (last := self._last_grip()) and last["released"] is None:
            with self._store.transaction():
                self._disown_look_alikes(last["current"])

    def _take(self, time: float, gripper: Array) -> None:
        """A grip on an unknown thing is kept too, or all that it is carried past would be taken."""
        grip = self._store.insert("grips", robot=self._robot, taken=time)
        track = self._thing_at(gripper, time)
        if track and (stamp := self._stamp(time)):
            self._store.update("grips", grip, {"track": track.id} | self._anchor(stamp, gripper))
            self._note(stamp, track.id, there=True)
            for probability in (0.0, 1.0):  # the first makes a change of it
                add_reading(self._store, stamp, Reading(track.id, "held", probability, 1.0))

    def _carry(self, grip: sqlite3.Row, time: float, gripper: Array, *, lets_go: bool) -> None:
        track = grip["current"]
        away = not grip["pose"] or math.dist(_point(grip), gripper) > self._config.carried
        leaves = away and grip["gone_at"] is None
        if lets_go:
            self._store.update("grips", grip["id"], {"released": time})
        if not (track and (leaves or lets_go) and (stamp := self._stamp(time))):
            return
        if leaves or not away:
            self._note(stamp, track, there=not away)
            self._disown_look_alikes(track)
        if lets_go:
            add_reading(self._store, stamp, Reading(track, "held", 0.0, 1.0))
            spot = self._anchor(stamp, gripper)
            self._store.update("grips", grip["id"], {"awaited": away} | spot)

    def _link(self, grip: sqlite3.Row, track: str, time: float) -> None:
        # Hindsight may mistake the thing in an old place near by for itself in the new one.
        before = Stamp(
            math.nextafter(grip["released"], 0), self._store.next_ingest(), grip["keyframe"]
        )
        self._note(before, track, there=False)
        self._disown_look_alikes(grip["current"])
        chains.unlink(self._store, [track])
        chains.link(self._store, grip["current"], track, None)
        self._store.update("grips", grip["id"], {"awaited": False})
        self._memory.conclusions().draw(time, (), [track])

    def _note(self, stamp: Stamp, track: str, *, there: bool) -> None:
        """The gripper's word on a place is as good as any number of looks."""
        frames = self._memory.config.absence.empty_looks
        evidence.insert_look(self._store, stamp, track, found=there, frames=frames)
        self._memory.conclusions().draw(stamp.time, (), [track])

    def _disown_look_alikes(self, track: str | None) -> None:
        sql = "SELECT id FROM tracks WHERE follows = ? AND linked_at NOT NULL"
        if followers := [row[0] for row in self._store.rows(sql, track)]:
            self._store.next_ingest()
            chains.unlink(self._store, followers)

    def _thing_at(self, gripper: Array, time: float, since: float = 0.0) -> Track | None:
        """The nearest small object in the gripper's reach, of those first outlined since a time.

        What has come since a release needs no name: the gripper knows what it put there.
        """
        if self._memory.up is None:
            return None
        point, reach = transform(level_from_world(self._memory.up), gripper), self._config.reach
        sql = """SELECT min(time) FROM sightings JOIN tracks ON tracks.id = track
            WHERE track = ? AND (shown OR latent AND ?) AND role = 'thing'"""
        things = [
            track
            for track in self._memory.conclusions().tracks.within(
                point - reach, point + reach, time
            )
            if (first := self._store.value(sql, track.id, since > 0)) is not None
            and since <= first <= time
        ]
        return min(things, key=lambda t: math.dist(point, t.middle), default=None)

    def _last_grip(self) -> sqlite3.Row | None:
        sql = f"{_GRIPS} WHERE robot = ? ORDER BY grips.id DESC LIMIT 1"
        return next(iter(self._store.rows(sql, self._robot)), None)

    def _stamp(self, time: float) -> Stamp | None:
        sql = "SELECT id FROM keyframes WHERE time <= ? ORDER BY time DESC LIMIT 1"
        keyframe = self._store.value(sql, time)
        return Stamp(time, self._store.next_ingest(), keyframe) if keyframe else None

    def _anchor(self, stamp: Stamp, gripper: Array) -> dict[str, str]:
        """A point as it is stored: relative to a keyframe, whose pose may yet be corrected."""
        pose = self._store.value("SELECT pose FROM keyframes WHERE id = ?", stamp.keyframe)
        point = transform(invert(level_pose(np.eye(4), pose)), gripper)
        return {"keyframe": stamp.keyframe, "point": json.dumps(point.round(4).tolist())}


def carried(store: Store, robot: str | None) -> list[str]:
    """The objects that a robot, or any, has taken from their places: ids, the latest first."""
    sql = f"{_GRIPS} WHERE robot = coalesce(?, robot) AND t.gone_at NOT NULL ORDER BY grips.id DESC"
    things = (chains.object_of(store, grip["current"]) for grip in store.rows(sql, robot))
    return [*dict.fromkeys(filter(None, things))]


def _point(grip: sqlite3.Row) -> Array:
    """Where in the world the gripper took hold, or let go."""
    return transform(level_pose(np.eye(4), grip["pose"]), np.array(json.loads(grip["point"])))
