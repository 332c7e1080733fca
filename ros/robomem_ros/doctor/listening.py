"""A few seconds of listening to the robot, through the same senses that the agent would use."""

import time
from collections import deque
from typing import Any, NamedTuple

from robomem.frame import Frame
from robomem_ros.msg import Bool, CameraInfo, Clock, JointState, from_dict
from robomem_ros.node import Node, qos_profile_sensor_data
from robomem_ros.robot.camera import image_type
from robomem_ros.robot.senses import Senses
from robomem_ros.robot.settings import RosSettings

_LEAST_S = 2.0
_ENOUGH = 5  # messages for a rate
_POLL_S = 0.2


class Arrival(NamedTuple):
    """`stamp` is the header's, or else 0. `now` is on the clock that the agent would go by."""

    stamp: float
    now: float


class Tally:
    """One topic's arrivals, and its last message."""

    def __init__(self, node: Node, kind: Any, topic: str) -> None:
        self.topic, self.kind, self._node = topic, kind, node
        self._arrivals = deque[Arrival](maxlen=1000)
        self._last: dict[str, Any] = {}
        qos = 10 if kind is Bool else qos_profile_sensor_data
        self.subscription = node.create_subscription(kind, topic, self._hear, qos, raw=True)

    @property
    def arrivals(self) -> list[Arrival]:
        return [*self._arrivals.copy()]

    @property
    def last(self) -> Any:
        return from_dict(self.kind, self._last)

    @property
    def rate(self) -> float:
        """A second of the robot's time, of those that arrive. 0 if there was only one."""
        times = sorted({each.stamp or each.now for each in self.arrivals})
        return (len(times) - 1) / (times[-1] - times[0]) if times[1:] else 0.0

    def _hear(self, values: dict[str, Any]) -> None:
        stamp = values.get("header", {}).get("stamp", {})
        seconds, self._last = stamp.get("sec", 0) + stamp.get("nanosec", 0) / 1e9, values
        self._arrivals.append(Arrival(seconds, self._node.get_clock().now().nanoseconds / 1e9))


class Heard:
    """All that has come on the topics that the settings name.

    Attributes:
        frames: One from each camera that has given a usable one.
    """

    def __init__(self, settings: RosSettings, node: Node, picture_node: Node) -> None:
        self.settings, self.senses = settings, Senses(settings, node, picture_node)
        self.frames: dict[str, Frame] = {}
        self.images: dict[str, Tally] = {}
        self.infos: dict[str, Tally] = {}
        for name, camera in settings.cameras.items():
            self.senses.cameras[name].listen()
            for topic in filter(None, (camera.color, camera.depth)):
                self.images[topic] = Tally(picture_node, image_type(topic), topic)
            for topic in filter(None, (camera.info, camera.depth_info)):
                self.infos[topic] = Tally(picture_node, CameraInfo, topic)
        self.clock = Tally(node, Clock, "/clock")
        self.joints = Tally(node, JointState, settings.joint_states) if settings.jointed else None
        self.estop = Tally(node, Bool, settings.guard.estop) if settings.guard.estop else None

    def listen(self) -> None:
        """Until all is well, or the settings' patience has run out."""
        began = time.monotonic()
        while (spent := time.monotonic() - began) < self.settings.patience:
            time.sleep(_POLL_S)
            for name, camera in self.senses.cameras.items():
                if name not in self.frames and (frame := camera.frame()):
                    self.frames[name] = frame
            counted = all(len(tally.arrivals) >= _ENOUGH for tally in self.images.values())
            seen = self.frames.keys() == self.senses.cameras.keys()
            if spent > _LEAST_S and counted and seen and not self.senses.lacks_but_pictures():
                return

    def stop_counting(self) -> None:
        for tally in self.images.values():
            tally.subscription.destroy()
