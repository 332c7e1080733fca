"""Joint trajectories: their checks, their timing, and the controller that follows them."""

from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from robomem.errors import InputError
from robomem.geometry import Array
from robomem_sim.home.body import joint_limit
from robomem_sim.home.world import HomeWorld
from robomem_sim.on_ros import incoming
from robomem_sim.on_ros.controller import REPLACED, Controller
from robomem_sim.on_ros.graph import Message, Status
from robomem_sim.strokes import INSTANT_S

BEYOND_LIMIT = 0.01  # metres or radians that are forgiven: a measured joint can be a little past
_INVALID_GOAL, _PATH_TOLERANCE_VIOLATED = -1, -4  # of FollowJointTrajectory's result


class Trajectory:
    """Even motion from point to point. A stretch that is too fast for a joint takes longer."""

    def __init__(self, points: Iterable[Array], durations: Iterable[float], speeds: Array) -> None:
        self._waiting, self._speeds = deque(zip(points, durations, strict=True)), speeds
        self._due_s = 0.0

    @property
    def finished(self) -> bool:
        return not self._waiting and self._due_s <= INSTANT_S

    def advance(self, positions: Array, seconds: float) -> Array:
        while seconds > INSTANT_S and not self.finished:
            if self._due_s <= INSTANT_S:
                self._point, duration = self._waiting.popleft()
                needed = float((np.abs(self._point - positions) / self._speeds).max())
                self._due_s = max(duration, needed, INSTANT_S)
            span = min(seconds, self._due_s)
            positions = positions + (self._point - positions) * span / self._due_s
            self._due_s -= span
            seconds -= span
        return positions


class TrajectoryController(Controller[Trajectory]):
    kind = "control_msgs/action/FollowJointTrajectory"

    def __init__(self, world: HomeWorld, name: str, joints: Sequence[str]) -> None:
        self.name, self._world, self._joints = f"/{name}/follow_joint_trajectory", world, joints
        self._lower, self._upper, self._speeds = (
            np.array([joint_limit(joint, kind) for joint in joints])
            for kind in ("lower", "upper", "velocity")
        )

    def check(self, request: Message) -> Trajectory:
        trajectory = incoming.parse(incoming.FollowJointTrajectory, request).trajectory
        points = self._positions(trajectory)
        times = np.array([point.time_from_start.seconds for point in trajectory.points])
        if times[0] < 0 or (np.diff(times) <= 0).any():
            raise InputError(
                "The trajectory's times do not increase from 0.",
                "Give each point a later time_from_start than the one before.",
            )
        if start := trajectory.header.stamp.seconds:
            times += start - self._world.time
        if times[-1] < 0:
            raise InputError(
                f"The trajectory ended {-times[-1]:.2f} s ago.",
                "Stamp it by /clock, or with 0 to start now.",
            )
        ahead = times >= 0
        return Trajectory(points[ahead], np.diff(times[ahead], prepend=0), self._speeds)

    def _positions(self, trajectory: incoming.JointTrajectory) -> Array:
        """(N, joints), in this controller's order."""
        names, joints = trajectory.joint_names, self._joints
        if sorted(names) != sorted(joints):
            raise InputError(
                f"The trajectory is for the joints {list(names)}.",
                f"Name each of these once: {', '.join(joints)}.",
            )
        if {len(point.positions) for point in trajectory.points} != {len(joints)}:
            raise InputError(
                "The trajectory is empty, or a point does not match its joints.",
                f"Give one point or more, each with {len(joints)} positions.",
            )
        given = np.array([point.positions for point in trajectory.points])
        given = given[:, [names.index(joint) for joint in joints]]
        allowed: Array = given.clip(self._lower, self._upper)
        for point, joint in np.argwhere(np.abs(given - allowed) > BEYOND_LIMIT):
            raise InputError(
                f"Point {point} takes {joints[joint]} to {given[point, joint]:g}.",
                f"Keep it from {self._lower[joint]:g} to {self._upper[joint]:g}.",
            )
        return allowed

    def _result(self, status: Status, why: str) -> Message:
        failure = _INVALID_GOAL if why == REPLACED else _PATH_TOLERANCE_VIOLATED
        return {"error_code": failure if status is Status.ABORTED else 0, "error_string": why}
