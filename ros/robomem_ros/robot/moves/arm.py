"""A chunk of gripper poses, as a joint trajectory or for a Cartesian controller."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from robomem.geometry import Array, rigid, vector
from robomem.robot import FollowChunk, Outcome
from robomem_ros.robot.guard import Move
from robomem_ros.robot.model import Model
from robomem_ros.robot.moves.gripper import Gripper
from robomem_ros.robot.moves.joints import Timeline
from robomem_ros.robot.settings import RosSettings

_REPEAT_S = 0.04  # between two Cartesian targets
_ARRIVED_M, _BLOCKED_M = 0.008, 0.06
_SETTLING_S = 0.6


@dataclass(frozen=True, eq=False)
class Course:
    """As much of a chunk as the limits allow, slowed to keep to them. Row 0 is the start.

    Attributes:
        whole: False if a pose was out of reach or refused, so that it ends before that one.
    """

    joints: Timeline
    poses: Array
    openings: Array
    whole: bool


def plan(chunk: FollowChunk, joints: dict[str, float], model: Model, own: RosSettings) -> Course:
    assert own.arm
    names, limits = own.arm.joints, own.guard
    speeds = model.speeds(names, limits.joint_speed)
    times, poses, rows = [0.0], [model.base_from_gripper(joints)], [[joints[n] for n in names]]
    for pose in np.array(chunk.base_from_gripper, float):
        step = math.dist(pose[:3, 3], poses[-1][:3, 3])
        allowed = step <= limits.arm_step and limits.workspace.holds(vector(pose[:3, 3]))
        if not allowed or (reached := model.reach(pose, joints)) is None:
            break
        joints = reached
        rows.append([joints[name] for name in names])
        slowest = (abs(np.subtract(rows[-1], rows[-2])) / speeds).max()
        times.append(times[-1] + max(chunk.period, step / limits.arm_speed, slowest))
        poses.append(pose)
    kept = len(poses) - 1
    timeline = Timeline(np.array(times), np.array(rows))
    openings = np.array(chunk.openings, float)
    return Course(timeline, np.array(poses), openings[:kept], kept == len(openings))


class Reaching:
    """The arm's own move, with the fingers going to each opening as its pose falls due."""

    def __init__(self, arm: Move, gripper: Gripper, course: Course) -> None:
        self.channel, self._arm, self._gripper, self._course = arm.channel, arm, gripper, course

    def step(self, seconds: float, watched: bool) -> Outcome | None:
        course, outcome = self._course, self._arm.step(seconds, watched)
        if outcome not in (None, Outcome.DONE):
            return outcome
        heading_for = np.searchsorted(course.joints.times[1:-1], seconds, "right")
        self._gripper.aim_for(float(course.openings[-1 if outcome else heading_for]))
        if self._gripper.failed:
            return Outcome.UNREACHABLE
        if outcome is None or not self._gripper.settled:
            return None
        return Outcome.DONE if course.whole else Outcome.UNREACHABLE

    def halt(self) -> None:
        try:
            self._arm.halt()
        finally:
            self._gripper.halt()


class Leading:
    """A Cartesian controller's target is led along, so that it is never far from the gripper."""

    channel = "gripper's pose"

    def __init__(
        self,
        publish: Callable[[Array], None],
        present: Callable[[], Array],
        is_fresh: Callable[[], bool],
        course: Course,
    ) -> None:
        """`present` gives the gripper's pose, and `is_fresh` whether that is up to date."""
        self._is_fresh = is_fresh
        self._publish, self._present, self._times = publish, present, course.joints.times
        self._way = Timeline(self._times, course.poses[:, :3, 3])
        self._turn = Slerp(self._times, Rotation.from_matrix(course.poses[:, :3, :3]))
        self._sent_at, self._blocked = -math.inf, False

    def step(self, seconds: float, watched: bool) -> Outcome | None:
        due = min(seconds, self._way.end)
        target = rigid(self._turn(due).as_matrix(), self._way.at(due))
        lag = math.dist(target[:3, 3], self._present()[:3, 3])
        if self._sent_at >= self._way.end and lag < _ARRIVED_M:
            return Outcome.DONE
        if seconds > self._way.end + _SETTLING_S or lag > _BLOCKED_M + self._leeway(due):
            self._blocked = True
            return Outcome.BLOCKED
        if seconds >= self._sent_at + _REPEAT_S:
            self._sent_at = seconds
            self._publish(target)
        return None

    def halt(self) -> None:
        """The last target stays, unless the arm is known to push against something for it."""
        if self._blocked and self._is_fresh():
            self._publish(self._present())

    def _leeway(self, seconds: float) -> float:
        """A controller, and the news of it, are always some way behind."""
        return math.dist(self._way.at(seconds), self._way.at(seconds - _SETTLING_S / 2))
