"""NavigateToPose: plans a route, and steers the wheels along it."""

import math

import numpy as np

from robomem.errors import InputError
from robomem.geometry import Array, invert, yaw_of
from robomem_sim.home.world import HomeWorld
from robomem_sim.on_ros import incoming, outgoing
from robomem_sim.on_ros.controller import Controller
from robomem_sim.on_ros.graph import Goal, Message, Status
from robomem_sim.on_ros.outgoing import BASE, MAP, ODOM
from robomem_sim.on_ros.route import route
from robomem_sim.on_ros.wheels import Wheels
from robomem_sim.strokes import SPEED_M_S, TURN_RAD_S, wrap

NEAR_M = 0.01  # a place this near is no reason to turn towards it
ARRIVED_M, ARRIVED_RAD = 0.001, 0.002  # along the way, and in heading
STEERING_PER_S, STEERING_M = 2.0, 0.1  # the gain on the heading, and the shortest look ahead
BRAKING = 0.7  # the share of the wheels' acceleration that a stop is planned with
FEEDBACK_S = 0.5
FARTHEST_M = 1e6


class Navigator(Controller[Array]):
    """At each corner it stops and turns. It arrives where the robot believes the goal to be."""

    name = "/navigate_to_pose"
    kind = "nav2_msgs/action/NavigateToPose"

    def __init__(self, world: HomeWorld, wheels: Wheels) -> None:
        self._world, self._wheels = world, wheels
        self._corners: list[Array] = []
        self._driving = self._there = False
        self._started = self._reported = 0.0

    def check(self, request: Message) -> Array:
        goal = incoming.parse(incoming.NavigateToPose, request).pose
        base, odometry = self._wheels.reported_from_base, self._wheels.odom_from_base
        frames = {MAP: np.eye(4), ODOM: base @ invert(odometry), BASE: base}
        if goal.header.frame_id not in frames:
            raise InputError(
                f"The goal is in the frame '{goal.header.frame_id}'.",
                f"Give it in one of: {', '.join(frames)}.",
            )
        pose = goal.pose.matrix()
        pose[:3, 3] = pose[:3, 3].clip(-FARTHEST_M, FARTHEST_M)
        return np.asarray(frames[goal.header.frame_id] @ pose)

    def start(self, goal: Goal | None, task: Array) -> None:
        super().start(goal, task)
        here, there = self._here(), self._true(task)[:2, 3]
        corners = [] if math.dist(here, there) < NEAR_M else route(self._world, here, there)
        if corners is None:
            self.abort("There is no way to the goal.")
            return
        self._corners, self._driving, self._there = corners, False, False
        self._started, self._reported = self._world.time, -math.inf

    def steer(self, seconds: float) -> None:
        """Before a step. While there is a goal, this overrules /cmd_vel."""
        if self._task is None:
            return
        if self._world.time == self._started:
            self._wheels.brake()  # the route starts where the base is now
        elif self._wheels.blocked:
            self.abort("The robot has run into something.")
        elif (speeds := self._speeds(self._true(self._task), seconds)) is None:
            self._stop(Status.SUCCEEDED)
        else:
            self._wheels.drive(*speeds, seconds)
            self._report(self._task)

    def _speeds(self, goal: Array, seconds: float) -> tuple[float, float] | None:
        """None at the goal."""
        yaw, (ahead, turning) = self._world.posture.yaw, self._wheels.accelerations
        if self._there:
            off = wrap(yaw_of(goal) - yaw)
            arrived = abs(off) < ARRIVED_RAD
            return None if arrived else (0.0, _closing(off, TURN_RAD_S, turning, seconds))
        way = (self._corners[0] if self._corners else goal[:2, 3]) - self._here()
        length, off = math.hypot(*way), wrap(math.atan2(way[1], way[0]) - yaw)
        along, aside = length * math.cos(off), length * math.sin(off)
        if along < ARRIVED_M if self._driving else length < NEAR_M:
            self._driving = False
            if self._corners:
                del self._corners[0]
            else:
                self._there = length < NEAR_M
            return 0.0, 0.0
        self._driving = self._driving or abs(off) < ARRIVED_RAD
        if not self._driving:
            return 0.0, _closing(off, TURN_RAD_S, turning, seconds)
        steering = STEERING_PER_S * math.atan2(aside, max(along, STEERING_M))
        return _closing(along, SPEED_M_S, ahead, seconds), steering

    def _report(self, goal: Array) -> None:
        now = self._world.time
        if self._goal is None or now < self._reported + FEEDBACK_S:
            return
        self._reported, base = now, self._wheels.reported_from_base
        way = np.array([base[:2, 3], *self._corners, goal[:2, 3]])
        left = float(np.linalg.norm(np.diff(way, axis=0), axis=1).sum())
        self._goal.feedback(
            {
                "current_pose": {"header": outgoing.header(now, MAP), "pose": outgoing.pose(base)},
                "navigation_time": outgoing.stamp(now - self._started),
                "estimated_time_remaining": outgoing.stamp(left / SPEED_M_S),
                "number_of_recoveries": 0,
                "distance_remaining": left,
            }
        )

    def _here(self) -> Array:
        return np.array([self._world.posture.x, self._world.posture.y])

    def _true(self, reported: Array) -> Array:
        return np.asarray(invert(self._world.reported_from_world) @ reported)

    def _stop(self, status: Status, why: str = "") -> None:
        self._wheels.brake()
        super()._stop(status, why)

    def _result(self, status: Status, why: str) -> Message:
        return {"error_code": 0, "error_msg": why}


def _closing(gap: float, fastest: float, acceleration: float, seconds: float) -> float:
    """The highest speed from which the base still comes to rest at the end of a gap."""
    stoppable = math.sqrt(2 * BRAKING * acceleration * abs(gap))
    return math.copysign(min(fastest, stoppable, abs(gap) / (2 * seconds)), gap)
