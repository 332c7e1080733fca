"""The base: velocities, and goals for Nav2."""

import math
from time import monotonic

import numpy as np

from robomem.geometry import Array
from robomem.logs.ros import building
from robomem.robot import Drive, Outcome
from robomem_ros.msg import NavigateToPose, Twist, TwistStamped
from robomem_ros.node import Node
from robomem_ros.robot.moves.goals import Server
from robomem_ros.robot.senses import Senses
from robomem_ros.robot.settings import RosSettings

_REPEAT_S = 0.05  # between velocity commands
_GAIN = 2.0  # per second; a link's delay of 0.3 s still leaves it stable
_CRAWL = 0.03, 0.06  # m/s and rad/s, below which wheels may not turn
_FACING, _ASTRAY = 0.08, 0.5  # radians from its heading, at which the base sets off and stops
_STUCK_S = 4.0  # without getting nearer
_PROGRESS = 0.02  # metres or radians


class Wheels:
    """The velocity topic. Nothing gets on it but through the limits."""

    def __init__(self, node: Node, settings: RosSettings, senses: Senses) -> None:
        assert settings.base and settings.base.velocity
        self._limits, self._now, self._frame = settings.guard, senses.now, settings.base_frame
        self._stamped = settings.base.stamped
        kind = TwistStamped if self._stamped else Twist
        self._publisher = node.create_publisher(kind, settings.base.velocity, 1)
        self._senses, self._forward, self._sent_at = senses, 0.0, -math.inf
        self._rolled_at, self._rolling, self.owes_a_stop = -math.inf, False, False
        node.on_link(self._on_link)

    @property
    def due(self) -> bool:
        return not 0 <= self._now() - self._sent_at < _REPEAT_S - 1e-3

    def roll(self, forward: float, turn: float) -> None:
        """Speeds above the limits are lowered together, which keeps the curve's shape."""
        limits = self._limits
        if self._senses.silence > limits.link_lag:
            if self._rolling:
                self.stop()
            return
        gained = limits.acceleration * np.clip(self._now() - self._sent_at, _REPEAT_S, 0.2)
        fastest = min(limits.speed, abs(self._forward) * (forward * self._forward > 0) + gained)
        excess = max(1, abs(forward) / fastest, abs(turn) / limits.turn_speed)
        self._publish(forward / excess, turn / excess)

    def stop(self) -> None:
        self.owes_a_stop = not self._publish(0, 0)

    def _publish(self, forward: float, turn: float) -> bool:
        self._forward, self._sent_at, self._rolling = forward, self._now(), bool(forward or turn)
        self._rolled_at = monotonic() if self._rolling else self._rolled_at
        message = building.twist_stamped(Drive(forward, turn, 0), self._sent_at)
        message.header.frame_id = self._frame
        return bool(self._publisher.publish(message if self._stamped else message.twist))

    def _on_link(self, up: bool) -> None:
        """A zero that was sent just before the link was found dead may never have arrived."""
        if not up:
            self.owes_a_stop |= monotonic() - self._rolled_at < 3 * self._limits.link_silence
        elif self.owes_a_stop:
            self.stop()


class Rolling:
    channel = "velocity"

    def __init__(self, wheels: Wheels, command: Drive) -> None:
        self._wheels, self._command = wheels, command

    def step(self, seconds: float, watched: bool) -> Outcome | None:
        if seconds >= self._command.seconds:
            return Outcome.DONE
        if self._wheels.due:
            self._wheels.roll(watched * self._command.forward, watched * self._command.turn)
        return None

    def halt(self) -> None:
        self._wheels.stop()


class Steering:
    """Turn, drive straight, turn. It avoids nothing: the agent gives it only clear legs."""

    channel = "velocity"

    def __init__(self, wheels: Wheels, senses: Senses, goal: Array, settings: RosSettings) -> None:
        assert settings.base
        self._wheels, self._senses, self._goal = wheels, senses, goal
        self._tolerance, self._braking = settings.base.tolerance, settings.guard.acceleration / 2
        self._stage, self._nearest, self._nearer_at = "facing", math.inf, 0.0

    def step(self, seconds: float, watched: bool) -> Outcome | None:
        if not self._wheels.due:
            return None
        if not watched or (base := self._senses.world_from_base()) is None:
            self._wheels.roll(0, 0)
            self._nearer_at = seconds
            return None
        stage, (forward, turn, left) = self._stage, self._steer(base)
        if self._stage == "arrived":
            return Outcome.DONE
        if stage != self._stage or left < self._nearest - _PROGRESS:
            self._nearest, self._nearer_at = left, seconds
        self._wheels.roll(forward, turn)
        return Outcome.BLOCKED if seconds - self._nearer_at > _STUCK_S else None

    def halt(self) -> None:
        self._wheels.stop()

    def _steer(self, base: Array) -> tuple[float, float, float]:
        """Speeds, and what is left of this stage."""
        ahead, aside = (self._goal[:3, 3] - base[:3, 3]) @ base[:3, :2]
        away, heading = math.hypot(ahead, aside), math.atan2(aside, ahead)
        near, aligned = self._tolerance
        if self._stage == "facing":
            if away > near and abs(heading) > _FACING:
                return 0, _towards(heading), abs(heading)
            self._stage = "driving" if away > near else "turning"
        if self._stage == "driving":
            # Close by, the heading is mostly the localisation's noise.
            far = away > 3 * near
            if far and abs(heading) > _ASTRAY:
                self._stage = "facing"
                return 0, 0, away
            if far or ahead > near / 3:
                speed = min(_GAIN * ahead, math.sqrt(2 * self._braking * ahead))
                return max(speed, _CRAWL[0]), far * _GAIN * heading, away
            self._stage = "turning"
        cos, sin = self._goal[:3, 0] @ base[:3, :2]
        if abs(yaw := math.atan2(sin, cos)) < aligned:
            self._stage = "arrived"
        return 0, _towards(yaw), abs(yaw)


class Navigating:
    channel = "navigate"

    def __init__(self, server: Server, wheels: Wheels | None, senses: Senses, goal: Array) -> None:
        self._server, self._wheels, self._senses = server, wheels, senses
        self._unsent: Array | None = goal

    def step(self, seconds: float, watched: bool) -> Outcome | None:
        if self._unsent is not None:
            pose = building.pose_stamped(self._unsent, self._senses.now(), self._senses.tf.world)
            self._server.send(NavigateToPose.Goal(pose=pose))
            self._unsent = None
        return self._server.poll()

    def halt(self) -> None:
        running = self._server.outcome is None
        self._server.cancel()
        if running and self._wheels:
            self._wheels.stop()


def _towards(angle: float) -> float:
    return math.copysign(max(_GAIN * abs(angle), _CRAWL[1]), angle)
