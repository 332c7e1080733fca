"""The base's controller: velocity commands in, odometry out."""

import math

import numpy as np

from robomem.geometry import Array
from robomem.robot import Drive
from robomem_sim.home.body import Posture
from robomem_sim.home.world import HomeWorld
from robomem_sim.on_ros import incoming
from robomem_sim.on_ros.graph import Message, Topic
from robomem_sim.on_ros.settings import SimRobotSettings
from robomem_sim.strokes import Motion, Stroke, drive, wrap

SLIP = 0.002  # the share by which odometry overstates distances and turns


class Wheels:
    """Call `roll` before each step of the world, and `count` after it.

    Attributes:
        speeds: Forward in m/s and to the left in rad/s, over the last step.
        blocked: Whether the base or the arm ran into something in the last step.
    """

    def __init__(self, world: HomeWorld, settings: SimRobotSettings) -> None:
        kind = "TwistStamped" if settings.stamped_twist else "Twist"
        self.topic = Topic("/cmd_vel", f"geometry_msgs/msg/{kind}")
        self.accelerations = np.array([settings.acceleration, settings.turn_acceleration])
        self.speeds, self.blocked = np.zeros(2), False
        self._world, self._settings = world, settings
        self._wanted, self._until = np.zeros(2), -math.inf
        self._odometry, self._before = Posture(0.0, 0.0, 0.0), world.posture
        self._motion: Motion | None = None

    @property
    def odom_from_base(self) -> Array:
        return self._odometry.world_from_base

    @property
    def reported_from_base(self) -> Array:
        """Where the robot believes itself in the map."""
        return np.asarray(self._world.reported_from_world @ self._world.posture.world_from_base)

    def take(self, message: Message) -> None:
        """A command's age counts from its stamp, if it has one."""
        sent = now = self._world.time
        if self._settings.stamped_twist:
            stamped = incoming.parse(incoming.TwistStamped, message)
            twist, sent = stamped.twist, min(stamped.header.stamp.seconds or now, now)
        else:
            twist = incoming.parse(incoming.Twist, message)
        self.drive(twist.linear.x, twist.angular.z, sent + self._settings.command_timeout - now)

    def drive(self, forward: float, turn: float, seconds: float) -> None:
        (limited,) = drive(Drive(forward, turn, 0))
        self._wanted = np.array([limited.forward, limited.turn])
        self._until = self._world.time + seconds

    def brake(self) -> None:
        self._until = -math.inf

    def roll(self, seconds: float) -> None:
        speeds = np.zeros(2)
        if self._wanted.any() and self._world.time + seconds / 2 < self._until:
            change = self._wanted - self.speeds
            # Both speeds get there together, which keeps a curve's shape.
            excess = (np.abs(change) / (self.accelerations * seconds)).max()
            speeds = self.speeds + change / max(1, excess)
        self._before = self._world.posture
        self._motion = self._world.roll(Stroke(seconds, *speeds.tolist()))

    def count(self, seconds: float) -> None:
        before, after = self._before, self._world.posture
        turned = wrap(after.yaw - before.yaw)
        heading = before.yaw + turned / 2
        driven = (after.x - before.x) * math.cos(heading) + (after.y - before.y) * math.sin(heading)
        self.speeds = np.array([driven, turned]) / seconds
        self.blocked = bool(self._motion and self._motion.collided)
        counted = self.speeds * (1 + SLIP * self._settings.pose_noise)
        self._odometry = Stroke(seconds, *counted.tolist()).after(self._odometry, seconds)
