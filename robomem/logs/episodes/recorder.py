"""A robot that writes down all that passes between it and an agent."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from robomem.errors import InputError
from robomem.frame import Frame
from robomem.logs.episodes import events
from robomem.logs.episodes.machine import describe_machine
from robomem.logs.episodes.writer import EpisodeWriter
from robomem.logs.ros import building
from robomem.logs.ros.building import BASE, GRIPPER, WORLD
from robomem.logs.ros.messages import STRING, make
from robomem.robot import (
    Action,
    Command,
    Drive,
    FollowChunk,
    LookAt,
    Navigate,
    Observation,
    Outcome,
    Robot,
    Stream,
    Wrapped,
    reason_of,
)


def record(robot: Robot, path: str | os.PathLike[str]) -> "Recorder":
    """The same robot, recorded into a new MCAP file. Give it to the agent, and close it after.

    Closing it closes the robot too. See docs/episodes.md.
    """
    return Recorder(robot, Path(path).expanduser())


class Recorder(Wrapped):
    """A `Witness`. Pictures are stored without loss, so that recording changes no decision."""

    def __init__(self, robot: Robot, path: Path) -> None:
        if path.suffix.lower() != ".mcap":
            raise InputError(f"{path} is not named like an MCAP file.", "End its name in .mcap.")
        super().__init__(robot)
        self._writer, self._time = EpisodeWriter(path), 0
        self._memory: object = None
        self._agents, self._streams = 0, False
        self._latest: Observation | None = None
        self._written: dict[str, Frame] = {}
        self.note(
            "robot",
            format=events.FORMAT,
            machine=describe_machine(),
            **{name: getattr(self, name) for name in ("name", "up", "radius")},
            capabilities=sorted(kind.__name__ for kind in self.capabilities),
            verbs=sorted(self.verbs),
        )

    def now(self) -> float:
        with self._failures():
            now = super().now()
        self.note("clock", now=now)
        return now

    def observe(self) -> Observation:
        with self._failures():
            seen = super().observe()
        self._latest = None
        self.show(seen)
        return seen

    def send(self, command: Command, *, timeout: float) -> Action:
        self.note("command", **events.command_facts(command), timeout=timeout)
        with self._failures():
            action = _Recorded(super().send(command, timeout=timeout), self)
        for topic, message in _as_messages(command, self._time / 1e9):
            self._write(f"/robomem/commands/{topic}", message)
        return action

    @contextmanager
    def streaming(self, stream: Stream) -> Iterator[None]:
        with super().streaming(stream):
            self.note("stream", **asdict(stream))
            self._streams = True
            try:
                yield
            finally:
                self._streams = False
                self.note("stream")

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._writer.close()

    def join(self, memory: object, copy_memory: Callable[[Path], None], **facts: Any) -> int:
        if self._memory is None:
            with tempfile.TemporaryDirectory(prefix="robomem-") as folder:
                copy_memory(copy := Path(folder, events.MEMORY))
                data = copy.read_bytes()
            self._writer.attach(events.MEMORY, "application/vnd.sqlite3", data, self._time)
        elif self._memory is not memory:
            raise InputError(
                "A recording is of one open memory.", "Record another into a new file."
            )
        self._memory, self._agents = memory, self._agents + 1
        self.note("agent", agent=self._agents, **facts)
        return self._agents

    def note(self, kind: str, **facts: Any) -> None:
        text = json.dumps(events.plain({"kind": kind, **facts}))
        self._write(events.TOPIC_OF[kind], make(STRING, data=text))

    def consult(self, ask: Callable[[], Any], **question: Any) -> Any:
        try:
            reply = events.plain(ask())
        except Exception as error:
            self.note("model", question=question, **events.failure_facts(error))
            raise
        self.note("model", question=question, reply=reply)
        return reply

    def show(self, seen: Observation) -> None:
        if seen is self._latest:
            return
        self._latest, topics = seen, {name: self._namespace(name) for name in seen.frames}
        poses = (WORLD, BASE, seen.world_from_base), (BASE, GRIPPER, seen.base_from_gripper)
        links = [(seen.time, parent, child, pose) for parent, child, pose in poses]
        for name, frame in seen.frames.items():
            if self._written.get(topics[name]) is not frame:
                self._written[topics[name]], optical = frame, f"{_word(name)}_optical_frame"
                self._write_frame(frame, topics[name], optical)
                links.append((frame.time, WORLD, optical, frame.world_from_camera))
        if known := [(time, a, b, pose) for time, a, b, pose in links if pose is not None]:
            self._write("/tf", building.tf(known))
        if seen.joints:
            self._write("/joint_states", building.joint_state(seen.joints, seen.time))
        self.note("observation", **events.observation_facts(seen, topics))

    def _write_frame(self, frame: Frame, topic: str, optical: str) -> None:
        for kind, pixels in (("color", frame.color), ("depth", frame.depth)):
            if pixels is not None:
                self._write(f"{topic}/{kind}/camera_info", building.camera_info(frame, optical))
                self._write(
                    f"{topic}/{kind}/image_raw", building.image(pixels, frame.time, optical)
                )

    def _namespace(self, camera: str) -> str:
        return f"{'/robomem/stream' if self._streams else ''}/{_word(camera)}"

    def _write(self, topic: str, message: Any) -> None:
        with suppress(Exception):  # a failure is recorded too, when the robot may have no clock
            self._time = max(self._time, building.nanoseconds(self.robot.now()))
        self._writer.write(topic, message, self._time)

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.note("failure", **events.failure_facts(error))
            raise


class _Recorded:
    def __init__(self, action: Action, recorder: Recorder) -> None:
        self._action, self._recorder = action, recorder

    @property
    def outcome(self) -> Outcome | None:
        outcome = self._action.outcome
        why = {"reason": self.reason} if self.reason else {}
        self._recorder.note("outcome", outcome=outcome, **why)
        return outcome

    @property
    def reason(self) -> str | None:
        return reason_of(self._action)

    def cancel(self) -> None:
        self._action.cancel()
        self._recorder.note("cancel")


def _word(name: str) -> str:
    """As ROS allows it in a topic, and different for different names."""
    word = re.sub(r"[^A-Za-z0-9_]", lambda odd: f"_{ord(odd[0]):x}", name)
    return word if word[:1].isalpha() else f"camera{word}"


def _as_messages(command: Command, time: float) -> list[tuple[str, Any]]:
    if isinstance(command, Navigate):
        return [("goal", building.pose_stamped(command.world_from_base, time, WORLD))]
    if isinstance(command, Drive):
        return [("cmd_vel", building.twist_stamped(command, time))]
    if isinstance(command, FollowChunk):
        path, openings = building.gripper_path, building.gripper_openings
        return [("chunk", path(command, time)), ("gripper", openings(command, time))]
    topic = "look_at" if isinstance(command, LookAt) else "interact"
    return [(topic, building.point_stamped(command.point, time))]
