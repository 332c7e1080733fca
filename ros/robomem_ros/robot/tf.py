"""The last few seconds of a live robot's tf."""

import math
import threading
from typing import Any

import numpy as np

from robomem.errors import RobotError
from robomem.geometry import Array
from robomem.logs.ros.tf import TfTree
from robomem.logs.stamps import JUMP
from robomem_ros.robot.settings import RosSettings

_KEPT_S = 6.0


class LiveTf:
    """It may be used from any thread."""

    def __init__(self, settings: RosSettings) -> None:
        self.world = settings.world_frame
        self._tree = TfTree([self.world, settings.base_frame or self.world])
        self._lock = threading.Lock()
        self._trimmed = -math.inf
        for link in settings.static_links:
            self._tree.add(link.parent, link.child, link.pose, None)

    def hear(self, message: Any, now: float, *, static: bool) -> None:
        with self._lock:
            if abs(now - self._trimmed) > 1:
                self._trim(now)
            self._tree.hear(message, static=static, received=now)

    def want(self, frame: str) -> None:
        with self._lock:
            self._tree.want(frame)

    def latest(self, target: str, source: str) -> float:
        """The last time for which every link between two frames is known.

        It is infinity if they are fixed to each other, and minus infinity if they are not linked.
        """
        with self._lock:
            if (route := self._tree.route(target, source)) is None:
                return -math.inf
            return min((link.poses.latest for link in route if not link.static), default=math.inf)

    def pose(self, target: str, source: str, time: float | None = None) -> Array | None:
        """`target_from_source` at a time, or else at the latest."""
        if time is None:
            time = self.latest(target, source)
            time = time if math.isfinite(time) else 0.0
        with self._lock:
            (pose,) = self._tree.lookup(target, source, np.array([time]))
        return pose if np.isfinite(pose).all() else None

    def why_not(self, frame: str, time: float) -> RobotError:
        """Why a frame has no pose in the world at a time."""
        with self._lock:
            route, outline = self._tree.route(self.world, frame), self._tree.outline(frame)
            moving = [(link.poses.latest, link.child) for link in route or () if not link.static]
            heard = bool(self._tree.links)
        if route is None:
            return RobotError(
                f"There is no transform from '{self.world}' to '{frame}'. "
                + (f"tf holds {outline}." if heard else "No tf has come."),
                "Start localisation and robot_state_publisher, check world_frame and base_frame, "
                "or give a missing fixed link in static_links.",
            )
        latest, child = min(moving, default=(time, frame))
        return RobotError(
            f"The pose of '{child}' is not known at {time:.2f}: tf last gave it for {latest:.2f}.",
            "Keep the node that publishes it running, at 4 Hz or more, on the camera's clock.",
        )

    def _trim(self, now: float) -> None:
        """By each link's own stamps, since the robot's clock need not be ours."""
        set_back = now < self._trimmed - JUMP
        self._trimmed = now
        for link in self._tree.links.values():
            if not link.static:
                ages = abs(link.poses.stamps - link.poses.latest)
                link.poses.keep(ages < (0 if set_back else _KEPT_S))
