"""The conditions under which the robot must not move."""

import math
from collections.abc import Callable
from time import monotonic
from typing import Any

from robomem.errors import RobotError
from robomem.geometry import vector
from robomem_ros.msg import Bool
from robomem_ros.node import Node
from robomem_ros.robot.senses import Senses
from robomem_ros.robot.settings import RosSettings

_CLOCKS = "If the machines' clocks differ, run chrony or NTP; for a simulator, set use_sim_time."


class Hazards:
    def __init__(self, settings: RosSettings, senses: Senses) -> None:
        self._settings, self._limits, self._senses = settings, settings.guard, senses
        self._pressed, self._estop_at = False, -math.inf
        self._ticked = senses.now(), monotonic()

    def listen(self, node: Node, stop: Callable[[RobotError], None]) -> None:
        """`stop` hears of the e-stop as soon as it is pressed, for however short a time."""

        def hear(message: Any) -> None:
            was, self._pressed, self._estop_at = self._pressed, bool(message.data), monotonic()
            if not was and (pressed := self._estop()):
                stop(pressed)

        if self._limits.estop:
            node.create_subscription(Bool, self._limits.estop, hear, 10)

    @property
    def hears_estop(self) -> bool:
        return self._estop_at > -math.inf

    def first(self) -> RobotError | None:
        now = self._senses.now()
        return (
            self._estop()
            or self._senses.lost_link()
            or self._silent_estop()
            or self._stuck_clock(now)
            or self._stale_camera(now)
            or self._stale_state(now)
            or self._out_of_bounds()
        )

    def _estop(self) -> RobotError | None:
        if not self._pressed:
            return None
        fix = f"Once it is safe, publish false on {self._limits.estop}."
        return RobotError("The emergency stop is pressed.", fix)

    def _silent_estop(self) -> RobotError | None:
        limits = self._limits
        if not (limits.estop and limits.estop_age):
            return None
        if monotonic() - self._estop_at <= limits.estop_age:
            return None
        return RobotError(
            f"The emergency stop has been silent for over {limits.estop_age:g} s.",
            f"Check the node that publishes {limits.estop}.",
        )

    def _stuck_clock(self, now: float) -> RobotError | None:
        """While it stands still, nothing else would ever be found stale."""
        if now != self._ticked[0]:
            self._ticked = now, monotonic()
        if monotonic() - self._ticked[1] <= self._limits.link_silence:
            return None
        return RobotError("The simulated clock has stopped.", "Let the simulator run.")

    def _stale_camera(self, now: float) -> RobotError | None:
        camera = self._senses.main
        if abs(age := now - camera.latest) <= self._limits.camera_age:
            return None
        if (silence := self._senses.silence) > self._limits.camera_age / 2:
            cause = f"The link to {self._settings.url} has been silent for {silence:.1f} s."
            return RobotError(cause, "Check the network and the rosbridge server.")
        when = f"is {age:.1f} s old" if age > 0 else f"is stamped {-age:.1f} s ahead"
        return RobotError(
            f"The newest picture of the camera '{camera.name}' {when}.",
            f"Check its driver and the network's speed, or raise guard.camera_age. {_CLOCKS}",
        )

    def _stale_state(self, now: float) -> RobotError | None:
        senses, settings = self._senses, self._settings
        sources = {"The base's pose in tf": senses.posed_until}
        sources[f"The state of a joint in {settings.joint_states}"] = senses.jointed_until
        for what, latest in sources.items():
            if now - latest > self._limits.tf_age:
                fix = f"Check the node that publishes it, or raise guard.tf_age. {_CLOCKS}"
                return RobotError(f"{what} is {now - latest:.1f} s old.", fix)
        return None

    def _out_of_bounds(self) -> RobotError | None:
        if not (area := self._limits.area) or (base := self._senses.world_from_base()) is None:
            return None
        if area.holds(vector(base[:3, 3])):
            return None
        cause = "The base is at ({:.2f}, {:.2f}), outside guard.area.".format(*base[:2, 3])
        return RobotError(cause, "Drive it back by hand, or widen the area.")
