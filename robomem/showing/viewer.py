"""A memory in Rerun: its past on a timeline, and then whatever an agent adds."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from robomem.errors import InputError
from robomem.frame import Frame
from robomem.geometry import Array, level_from_world
from robomem.memory.keyframes import Keyframes
from robomem.memory.memory import Memory
from robomem.memory.objects import Object
from robomem.memory.rooms import Room
from robomem.memory.visits import last_written, latest_time
from robomem.memory.waypoints import Waypoint, Waypoints
from robomem.planning.listener import Guess
from robomem.planning.value import Option
from robomem.showing.floor import cutaway
from robomem.showing.stage import Stage
from robomem.showing.window import open_window
from robomem.showing.words import how, title

_VOXEL = 0.03  # metres: the map keeps the first point in each
_TRAIL = 400  # waypoints that the path shows, about 40 m
_STRIDE = 5  # waypoints between two states of the path
_PAUSE = 1.0  # seconds of the sensor's time between two readings of the file
_HINDSIGHT = 3600.0  # seconds by which a change may be concluded after the frame that showed it
_TICK = 1e-3  # seconds
_FLUSH = 30.0  # seconds to wait for a viewer to take the last data


class Viewer:
    """Shows a memory in Rerun. As an agent's `listener`, it follows the run. See docs/viewing.md.

    It shows only what the file holds, so the memory's privacy settings hold for it too.

    Args:
        save: An .rrd file to write, in place of opening a window. It is there once closed.
    """

    def __init__(self, memory: Memory, save: str | os.PathLike[str] | None = None) -> None:
        self._memory, self._stage = memory, Stage()
        self._target = None if save is None else Path(save).expanduser()
        self._draft = self._target and _draft_of(self._target, memory)
        if self._draft:
            self._stage.stream.save(self._draft)
        else:
            self._stage.stream.connect_grpc(open_window())
        self._voxels = np.zeros(0, np.int64)
        self._told: set[str] = set()  # keyframes and changes
        self._things: dict[str, tuple[object, ...]] = {}
        self._rooms: list[Room] = []
        self._trail: list[Waypoint] = []
        self._passed: set[tuple[str, float]] = set()  # waypoints, by visit and time
        self._read_at, self._thought_at = latest_time(memory.store) or 0.0, -math.inf
        with memory.store.transaction(write=False):
            self._show_map()
            things = memory.objects()
            self._stage.lay_out([thing.position for thing in things])
            for thing in things:
                for period in memory.history(thing.id):
                    self._show_thing(period.object, period.since.timestamp())
            self._show_changes(None)

    def __enter__(self) -> "Viewer":
        return self

    def __exit__(self, _: object, failure: BaseException | None, __: object) -> None:
        """A run that was refused leaves an earlier recording as it was."""
        if failure is None:
            self.close()
        else:
            self._end(keep=not isinstance(failure, InputError))

    def close(self) -> None:
        """The window stays open."""
        try:
            self.catch_up()
        finally:
            self._end(keep=True)

    def catch_up(self, *, spare: bool = False) -> None:
        """Show what the file has gained. With `spare`, only if its clock has moved on enough."""
        memory = self._memory
        now = last_written(memory.store)
        if now is None or (spare and abs(now - self._read_at) < _PAUSE):
            return
        if now < self._read_at:  # an older log
            self._things, self._read_at = {}, now
        with memory.store.transaction(write=False):
            had_rooms = bool(self._rooms)
            self._show_map()
            things = memory.objects(now)
            if self._rooms and not had_rooms:  # only now is it known where to look from
                self._stage.lay_out([thing.position for thing in things])
            for thing in things:
                self._show_thing(thing, now)
            self._stage.at(now)
            for merged in self._things.keys() - {thing.id for thing in things}:
                self._stage.clear(f"objects/{merged}", f"edges/{merged}")
                del self._things[merged]
            self._show_changes(max(self._read_at - _HINDSIGHT, 0))
        self._read_at = now

    def saw(self, frame: Frame) -> None:
        self.catch_up(spare=True)

    def weighed(self, time: float, guesses: Sequence[Guess], options: Sequence[Option]) -> None:
        self._next_moment(time)
        self._stage.beliefs(guesses)
        self._stage.decision(options)

    def said(self, time: float, text: str) -> None:
        """The planner's beliefs hold for a search, which has ended once anything is said."""
        self._next_moment(time)
        self._stage.clear("beliefs")
        self._stage.say(text)

    def _end(self, keep: bool) -> None:
        with suppress(RuntimeError):  # the user has closed the window
            self._stage.stream.flush(timeout_sec=_FLUSH)
        self._stage.stream.disconnect()
        draft, self._draft = self._draft, None
        if draft and self._target and keep:
            draft.replace(self._target)
        elif draft:
            draft.unlink()

    def _next_moment(self, time: float) -> None:
        """A robot's clock may stand still while it thinks, and each thought needs its own time."""
        self.catch_up()
        self._thought_at = max(time, self._thought_at + _TICK)
        self._stage.at(self._thought_at)

    def _show_map(self) -> None:
        memory, stage = self._memory, self._stage
        if memory.up is None:
            return
        stage.level_from_world = level_from_world(memory.up)
        keyframes = Keyframes(memory.store, stage.level_from_world)
        for name in (pose.id for pose in memory.keyframes() if pose.id not in self._told):
            keyframe = keyframes.load(name)
            stage.at(keyframe.time)
            stage.surface(name, *self._unseen(*cutaway(keyframe)))
            stage.camera(keyframe, memory.picture(name))
            self._told.add(name)
        self._show_path(Waypoints(memory.store, stage.level_from_world))
        if (rooms := memory.rooms.all()) != self._rooms:
            self._rooms = rooms
            stage.rooms(memory.rooms)

    def _unseen(self, points: Array, colors: Array) -> tuple[Array, Array]:
        codes = np.floor(points / _VOXEL).astype(np.int64) @ (1 << 42, 1 << 21, 1)
        codes, first = np.unique(codes, return_index=True)
        slots = np.searchsorted(self._voxels, codes)
        new = np.searchsorted(self._voxels, codes, side="right") == slots
        self._voxels = np.insert(self._voxels, slots[new], codes[new])
        return points[first[new]], colors[first[new]]

    def _show_path(self, waypoints: Waypoints) -> None:
        latest = waypoints.newest(_TRAIL if self._passed else -1)
        fresh = [point for point in latest if (point.visit, point.first) not in self._passed]
        self._passed.update((point.visit, point.first) for point in fresh)
        for number, point in enumerate(fresh):
            goes_on = self._trail and self._trail[-1].visit == point.visit
            self._trail = [*self._trail[-_TRAIL:], point] if goes_on else [point]
            ends = number + 1 == len(fresh) or fresh[number + 1].visit != point.visit
            if ends or not goes_on or number % _STRIDE == 0:
                self._stage.at(point.first)
                self._stage.path([each.eye for each in self._trail])

    def _show_thing(self, thing: Object, time: float) -> None:
        holder = thing.inside or thing.on
        look = title(thing), thing.position, thing.status, thing.state, holder, thing.room
        if self._things.get(thing.id) == look:
            return
        self._things[thing.id], stage, parent = look, self._stage, None
        if holder and (below := self._memory.get(holder.id, thing.last_seen)):
            parent = stage.level(below.position)
        elif room := next((room for room in self._rooms if room.ref == thing.room), None):
            parent = stage.room_node(room.position)
        stage.at(time)
        stage.thing(thing, self._memory.vocabulary[thing.label].role == "furniture", parent)

    def _show_changes(self, since: float | None) -> None:
        for change in self._memory.changes(since):
            if change.id not in self._told:
                self._told.add(change.id)
                self._stage.at(change.before.timestamp())
                verb = "is" if change.kind == "state" else change.kind
                words = how(change, rooms=len(self._rooms) > 1)
                self._stage.say(f"{title(change.object)} {verb} {words}")


def _draft_of(path: Path, memory: Memory) -> Path:
    if path.suffix.lower() != ".rrd" or path.is_dir() or path.resolve() == memory.path.resolve():
        raise InputError(f"{path} is no name for a Rerun recording.", "Name an .rrd file.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        (draft := path.with_name(f"{path.name}.part")).touch()
    except OSError as error:
        fix = "Name a file in a folder that you can write to."
        raise InputError(f"{path} cannot be written: {error.strerror}.", fix) from error
    return draft
