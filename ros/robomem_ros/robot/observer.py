"""Observations from what the robot has last reported. Whatever came in between is passed over."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import cv2
import numpy as np

from robomem.errors import RobotError, suggest
from robomem.frame import Frame
from robomem.geometry import Array
from robomem.logs.stamps import JUMP, MAX_POSE_OFFSET
from robomem.robot import Observation, Stream
from robomem_ros.robot.camera import LiveCamera
from robomem_ros.robot.model import Model
from robomem_ros.robot.moves.gripper import opening_of
from robomem_ros.robot.senses import Senses
from robomem_ros.robot.settings import RosSettings

_EARLY = 0.02  # of a step


class Observer:
    """`check` is called throughout each wait, and raises if there is no more use in waiting."""

    def __init__(
        self, settings: RosSettings, senses: Senses, model: Model | None, check: Callable[[], None]
    ) -> None:
        self._settings, self._senses, self._model, self._check = settings, senses, model, check
        self._mapping = [senses.cameras[n] for n, each in settings.cameras.items() if each.maps]
        self._seen = dict.fromkeys(settings.cameras, -math.inf)
        self._stream: Stream | None = None
        self._steps, self._due = 0, 0.0
        self._pictured: tuple[dict[str, Frame], Array | None] = {}, None
        self.time = 0.0
        """Of the last observation."""

    def observe(self, not_before: float) -> Observation:
        """Its main picture is new, and no older than `not_before`."""
        if self._senses.now() < self.time - JUMP and self._settings.use_sim_time:
            self._seen, self.time = dict.fromkeys(self._seen, -math.inf), 0.0
            raise RobotError("The simulator's clock was set back.", "Begin a new memory for it.")
        return self._next_step(self._stream) if self._stream else self._next_view(not_before)

    @contextmanager
    def streaming(self, stream: Stream) -> Iterator[None]:
        cameras = self._senses.cameras
        for name in stream.cameras:
            if name not in cameras:
                raise RobotError(f"The robot has no camera '{name}'.", suggest(name, cameras))
        others = [cameras[name] for name in stream.cameras if cameras[name] not in self._mapping]
        try:
            for camera in others:
                camera.listen()
            self._stream, self._steps, self._pictured = stream, 0, ({}, None)
            yield
        finally:
            self._stream = None
            for camera in others:
                camera.stop_listening()

    def _next_view(self, not_before: float) -> Observation:
        """All is as it was when the main picture was taken."""
        main, *others = self._mapping
        first = self._new_frame(main, max(not_before, self.time))
        frames = [first, *filter(None, map(self._frame_if_new, others))]
        return self._observation(first.time, first.time, *self._with_body(frames))

    def _next_step(self, stream: Stream) -> Observation:
        """The joints are the newest, and the pictures the newest at every so many steps."""
        senses, period = self._senses, 1 / stream.rate
        cameras = [senses.cameras[name] for name in stream.cameras]
        if not self._steps:
            began = senses.now() - MAX_POSE_OFFSET
            frames = [_shrunk(self._new_frame(camera, began), stream.width) for camera in cameras]
            self._pictured, self._due = self._with_body(frames), senses.now()
        self._wait(lambda: senses.now() >= self._due - _EARLY * period or None, senses.main)
        if self._steps and self._steps % stream.picture_every == 0:
            self._pictured = self._with_body([self._renewed(each, stream) for each in cameras])
        self._steps += 1
        time = max(senses.now(), self.time)
        self._due = max(self._due + period, time + period / 2)
        return self._observation(time, None, *self._pictured)

    def _renewed(self, camera: LiveCamera, stream: Stream) -> Frame:
        new, last = self._frame_if_new(camera), self._pictured[0][camera.name]
        if not new and self._senses.now() - last.time > self._settings.guard.camera_age:
            raise camera.why_not()
        return _shrunk(new, stream.width) if new else last

    def _new_frame(self, camera: LiveCamera, after: float) -> Frame:
        self._seen[camera.name] = max(self._seen[camera.name], after)
        frame = self._wait(lambda: self._frame_if_new(camera), camera)
        assert isinstance(frame, Frame)
        return frame

    def _frame_if_new(self, camera: LiveCamera) -> Frame | None:
        senses = self._senses
        until = min(senses.posed_until, senses.jointed_until) + MAX_POSE_OFFSET
        if frame := camera.frame(self._seen[camera.name], until):
            self._seen[camera.name] = frame.time
        return frame

    def _wait(self, ready: Callable[[], object], camera: LiveCamera) -> object:
        def checked() -> object:
            self._check()
            return ready()

        if (found := self._senses.wait(checked)) is None:
            raise self._senses.why_no_picture(camera)
        return found

    def _with_body(self, frames: Sequence[Frame]) -> tuple[dict[str, Frame], Array | None]:
        """The body is where it was in each picture."""
        named = {frame.camera: frame for frame in frames}
        if not (frames and self._model and self._settings.arm):
            return named, None
        postures = map(self._senses.joints.at, sorted({frame.time for frame in frames}))
        return named, np.concatenate([*map(self._model.body, postures)])

    def _observation(
        self, time: float, as_of: float | None, frames: dict[str, Frame], body: Array | None
    ) -> Observation:
        self.time, joints, gripper = time, self._senses.joints.at(as_of), None
        if self._model and self._settings.gripper:
            gripper = self._model.base_from_gripper(joints)
            joints["gripper_opening"] = opening_of(self._settings.gripper, joints)
        return Observation(time, frames, joints, self._senses.world_from_base(as_of), gripper, body)


def _shrunk(frame: Frame, width: int) -> Frame:
    rows, columns = frame.color.shape[:2]
    if columns <= width:
        return frame
    size = width, round(rows * width / columns)
    depth = frame.depth
    return replace(
        frame,
        color=cv2.resize(frame.color, size, interpolation=cv2.INTER_AREA),
        depth=None
        if depth is None
        else cv2.resize(depth, size, None, 0, 0, cv2.INTER_NEAREST_EXACT),
        intrinsics=frame.intrinsics.scaled(size[0] / columns, size[1] / rows),
    )
