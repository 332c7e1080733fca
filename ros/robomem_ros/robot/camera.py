"""A live camera. Its messages are kept as they came, and only the pair that is used is decoded."""

import logging
import math
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from robomem.errors import InputError, RobotError
from robomem.frame import Frame
from robomem.geometry import Array
from robomem.logs.contents import Dropped
from robomem.logs.depth_scale import INDOORS, MILLIMETRES
from robomem.logs.images import as_depth
from robomem.logs.lenses import Camera, size_of
from robomem.logs.problems import Findings
from robomem.logs.rig import Rig, fit_rig
from robomem.logs.ros import pictures
from robomem.logs.ros.camera_info import camera_of
from robomem.logs.ros.messages import frame_name
from robomem.logs.stamps import JUMP, MAX_POSE_OFFSET, partners
from robomem_ros.msg import CameraInfo, CompressedImage, Image, from_dict
from robomem_ros.node import Node, QoSProfile, ReliabilityPolicy
from robomem_ros.robot.settings import CameraSettings
from robomem_ros.robot.tf import LiveTf

_KEPT = 24  # messages of a topic, since a picture may have to wait for its pose
_QOS = QoSProfile(depth=4, reliability=ReliabilityPolicy.BEST_EFFORT)
_DEPTH_FIX = "Name the camera's own depth topic, of 16UC1 or 32FC1."
_log = logging.getLogger(__name__)


def image_type(topic: str) -> Any:
    """By image_transport's names for its topics."""
    return CompressedImage if topic.endswith(("/compressed", "/compressedDepth")) else Image


class _Heard(NamedTuple):
    stamp: float
    frame: str
    message: dict[str, Any]


class LiveCamera:
    """Nothing is heard before `listen`. `on_news` is called after each message."""

    def __init__(
        self,
        name: str,
        settings: CameraSettings,
        node: Node,
        tf: LiveTf,
        on_news: Callable[[], None],
    ) -> None:
        self.name, self._settings, self._node, self._tf = name, settings, node, tf
        self._on_news, self._lock = on_news, threading.Lock()
        self._images = [*filter(None, (settings.color, settings.depth))]
        self._infos = [*filter(None, (settings.info, settings.depth_info))]
        self._heard = {topic: deque[_Heard](maxlen=_KEPT) for topic in self._images}
        self._heard |= {topic: deque[_Heard](maxlen=1) for topic in self._infos}
        self._subscriptions: list[Any] = []
        self._warned: set[str] = set()
        self._fault: RobotError | None = None
        self._tried = math.nan

    def listen(self) -> None:
        if not self._subscriptions:
            self._subscriptions = [self._subscribe(topic) for topic in self._heard]

    def stop_listening(self) -> None:
        while self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.pop())
        with self._lock:
            for topic in self._images:
                self._heard[topic].clear()

    @property
    def latest(self) -> float:
        """The last stamp up to which both colour and depth have come."""
        with self._lock:
            heard = [self._heard[topic] for topic in self._images]
            return min(each[-1].stamp if each else -math.inf for each in heard)

    @property
    def optical_frame(self) -> str | None:
        with self._lock:
            colors = self._heard[self._settings.color]
            return self._settings.frame or (colors[-1].frame if colors else None)

    def frame(self, after: float = -math.inf, until: float = math.inf) -> Frame | None:
        """The newest that has a pose, if it is later than `after` and no later than `until`."""
        if (optical := self.optical_frame) is None or self._silent():
            return None
        self._tf.want(optical)
        until = min(until, self._tf.latest(self._tf.world, optical) + MAX_POSE_OFFSET)
        pairs = [pair for pair in self._pairs() if after < pair[0].stamp <= until]
        if not pairs or (self._fault and pairs[-1][0].stamp == self._tried):
            return None
        color, depth = pairs[-1]
        self._tried = color.stamp
        try:
            if (pose := self._tf.pose(self._tf.world, optical, color.stamp)) is None:
                raise self._tf.why_not(optical, color.stamp)
            frame, self._fault = self._decoded(color, depth, pose), None
        except RobotError as fault:
            self._fault = fault
            return None
        return frame

    def why_not(self) -> RobotError:
        """Why `frame` gives nothing new."""
        if silent := self._silent():
            return RobotError(
                f"Nothing has come on {' or '.join(silent)}.",
                "Start the camera, and check its topics' names with `robomem doctor`.",
            )
        if self._fault:
            return self._fault
        optical, pairs = self.optical_frame or "", self._pairs()
        if not pairs:
            return RobotError(
                f"The stamps of {' and '.join(self._images)} are never within 50 ms of each other.",
                "Turn on the driver's synchronisation of colour and depth.",
            )
        if self._tf.latest(self._tf.world, optical) + MAX_POSE_OFFSET < pairs[-1][0].stamp:
            return self._tf.why_not(optical, pairs[-1][0].stamp)
        return RobotError(
            f"The camera '{self.name}' has given no new picture since {self.latest:.2f}.",
            "Check its driver and its cable.",
        )

    def _subscribe(self, topic: str) -> Any:
        def hear(message: dict[str, Any]) -> None:
            header = message["header"]
            stamp = header["stamp"]["sec"] + header["stamp"]["nanosec"] / 1e9
            if not stamp:
                self._warn(f"{topic} has no stamps, so the times of receipt are used. Those lag.")
                stamp = self._node.get_clock().now().nanoseconds / 1e9
            with self._lock:
                heard = self._heard[topic]
                if heard and stamp < heard[-1].stamp - JUMP:
                    heard.clear()
                if not heard or stamp > heard[-1].stamp or topic in self._infos:
                    heard.append(_Heard(stamp, frame_name(header["frame_id"]), message))
            self._on_news()

        return self._node.create_subscription(self._kind(topic), topic, hear, _QOS, raw=True)

    def _kind(self, topic: str) -> Any:
        return CameraInfo if topic in self._infos else image_type(topic)

    def _silent(self) -> list[str]:
        with self._lock:
            return [topic for topic, heard in self._heard.items() if not heard]

    def _pairs(self) -> list[tuple[_Heard, _Heard | None]]:
        with self._lock:
            colors, *others = ([*self._heard[topic]] for topic in self._images)
        if not others:
            return [(color, None) for color in colors]
        if not (colors and (depths := others[0])):
            return []
        found = partners([each.stamp for each in colors], [each.stamp for each in depths])
        # A colour picture that has come ahead of its depth must not take the one before.
        interval = np.median(np.diff([each.stamp for each in depths])) if depths[1:] else 0.1
        return [
            (color, depths[index])
            for color, index in zip(colors, found, strict=True)
            if index is not None and color.stamp < depths[-1].stamp + 0.6 * interval
        ]

    def _decoded(self, color: _Heard, depth: _Heard | None, pose: Array) -> Frame:
        settings = self._settings
        picture = self._read(settings.color, color, pictures.color_of)
        metres = self._metres(depth) if depth else np.zeros(picture.shape[:2], np.float32)
        rig = self._rig(picture, metres, color, depth)
        picture, metres, intrinsics = rig.register(picture, metres)
        return Frame(color.stamp, picture, metres if depth else None, intrinsics, pose, self.name)

    def _metres(self, depth: _Heard) -> Array:
        topic = self._settings.depth or ""
        image = as_depth(self._read(topic, depth, pictures.depth_of), topic, _DEPTH_FIX)
        if isinstance(image, Dropped):
            raise RobotError(image.message, "It must give distances, for mapping and driving.")
        scale = self._settings.depth_scale or (1 if image.dtype.kind == "f" else MILLIMETRES)
        metres = image.astype(np.float32) / np.float32(scale)
        typical = float(np.median(metres[metres > 0][::16]))
        if not INDOORS[0] / 10 < typical < INDOORS[1]:
            raise RobotError(
                f"At {scale:g} units per metre, the typical surface in {topic} is "
                f"{typical:.3g} m away.",
                "Set this camera's depth_scale: 1000 for millimetres, or 1 for metres.",
            )
        return metres

    def _rig(self, picture: Array, metres: Array, color: _Heard, depth: _Heard | None) -> Rig:
        settings, findings = self._settings, Findings()
        lens = self._lens(settings.info, settings.color)
        own = self._lens(settings.depth_info, settings.depth or "") if settings.depth_info else None
        try:
            rig = fit_rig(lens, size_of(picture), own, size_of(metres), findings)
        except InputError as error:
            raise RobotError(
                f"The camera '{self.name}' cannot be used. {error.cause}",
                "Check its info topic, and name depth that is aligned to colour, or a depth_info.",
            ) from error
        for message in findings.messages:
            self._warn(message.partition(" Give ")[0])
        if depth is None or depth.frame == color.frame:
            return rig
        if own is None:
            self._warn(
                f"{settings.depth} is in the frame '{depth.frame}', not in '{color.frame}', and is "
                "taken to be aligned to colour. If it is not, give this camera's depth_info."
            )
            return rig
        if (offset := self._tf.pose(color.frame, depth.frame)) is None:
            raise self._tf.why_not(depth.frame, depth.stamp)
        return replace(rig, color_from_depth=offset)

    def _lens(self, info: str, image: str) -> Camera:
        with self._lock:
            heard = self._heard[info][-1]
        lens: Camera = self._read(info, heard, lambda message: camera_of(message, image))
        return lens

    def _read(self, topic: str, heard: _Heard, decode: Callable[[Any], Any]) -> Any:
        try:
            return decode(from_dict(self._kind(topic), heard.message))
        except ValueError as error:
            raise RobotError(
                f"{topic} cannot be read: {getattr(error, 'cause', error)}".rstrip(".") + ".",
                "Name a calibrated camera's topics: raw, JPEG, PNG or compressedDepth.",
            ) from error

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            _log.warning(message)
