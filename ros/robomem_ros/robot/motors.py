"""From a command to the move that carries it out, within the limits."""

import math

import numpy as np

from robomem.errors import RobotError
from robomem.geometry import Array, invert, transform, vector
from robomem.logs.ros import building
from robomem.robot import Command, Drive, FollowChunk, LookAt, Navigate, Outcome
from robomem_ros.msg import FollowJointTrajectory, NavigateToPose, PoseStamped
from robomem_ros.node import Node
from robomem_ros.robot.guard import Move
from robomem_ros.robot.model import Model
from robomem_ros.robot.moves import arm
from robomem_ros.robot.moves.base import Navigating, Rolling, Steering, Wheels
from robomem_ros.robot.moves.goals import Server
from robomem_ros.robot.moves.gripper import Gripper
from robomem_ros.robot.moves.joints import Following, Timeline
from robomem_ros.robot.senses import Senses
from robomem_ros.robot.settings import RosSettings

_GLANCE_S = 0.15  # the least that the head takes for a move
_FRESH_S = 0.15
_OFF_FLOOR_M, _OFF_LEVEL = 0.3, 0.2  # of a goal, from the base: metres and radians


class Motors:
    """It exists only if motion is allowed, so that until then no command topic is advertised."""

    def __init__(
        self, node: Node, settings: RosSettings, senses: Senses, model: Model | None
    ) -> None:
        self._settings, self._limits = settings, settings.guard
        self._node, self._senses, self._model = node, senses, model
        base, head, own_arm = settings.base, settings.head, settings.arm

        def server(kind: object, name: str | None) -> Server | None:
            return Server(node, kind, name) if name else None

        self._wheels = Wheels(node, settings, senses) if base and base.velocity else None
        self._nav2 = server(NavigateToPose, base.navigate if base else None)
        self._head = server(FollowJointTrajectory, head.action if head else None)
        self._arm = server(FollowJointTrajectory, own_arm.action if own_arm else None)
        self.gripper = Gripper(node, settings.gripper, senses) if settings.gripper else None
        if own_arm and own_arm.pose_topic:
            self._targets = node.create_publisher(PoseStamped, own_arm.pose_topic, 1)
        for each in (self._nav2, self._head, self._arm, self.gripper and self.gripper.server):
            if each:
                each.require(settings.patience)
        parts = {Navigate: base, Drive: self._wheels, LookAt: head, FollowChunk: own_arm}
        self.capabilities = frozenset[type[Command]](kind for kind in parts if parts[kind])

    @property
    def owe_a_stop(self) -> bool:
        """Whether the robot may be moving on a command of ours, and has yet to be told to stop."""
        return self._node.has_orphaned_goals or bool(self._wheels and self._wheels.owes_a_stop)

    def move_for(self, command: Command) -> Move:
        """The command must be well formed, and among the capabilities."""
        if isinstance(command, Drive):
            assert self._wheels
            return Rolling(self._wheels, command)
        if isinstance(command, Navigate):
            return self._navigate(np.array(command.world_from_base, float))
        if isinstance(command, LookAt):
            return self._look_at(np.array(command.point, float))
        assert isinstance(command, FollowChunk)
        return self._follow(command)

    def _navigate(self, goal: Array) -> Move:
        assert self._settings.base
        base, area = self._base_pose(), self._limits.area
        away = math.dist(goal[:2, 3], base[:2, 3])
        upright = abs(goal[2, 3] - base[2, 3]) < _OFF_FLOOR_M and goal[2, 2] > math.cos(_OFF_LEVEL)
        inside = area is None or area.holds(vector(goal[:3, 3]))
        if not (upright and inside and away <= self._limits.goal_distance):
            return _Refused()
        if self._nav2 and not (self._wheels and away < self._settings.base.near):
            return Navigating(self._nav2, self._wheels, self._senses, goal)
        assert self._wheels
        return Steering(self._wheels, self._senses, goal, self._settings)

    def _look_at(self, point: Array) -> Move:
        assert self._model and self._head and self._settings.head
        senses, names = self._senses, self._settings.head.joints
        link, optical = self._model.moved_by(names), senses.main.optical_frame or ""
        if (link_from_camera := senses.tf.pose(link, optical)) is None:
            raise RobotError(
                f"tf does not link the head's '{link}' to the camera's '{optical}'.",
                "Start robot_state_publisher, or give that link in static_links.",
            )
        joints, point = senses.joints.at(), transform(invert(self._base_pose()), point)
        if (aimed := self._model.aim(names, link_from_camera, point, joints)) is None:
            return _Refused()
        start = np.array([joints[name] for name in names])
        seconds = (abs(aimed - start) / self._model.speeds(names, self._limits.joint_speed)).max()
        timeline = Timeline(np.array([0, max(seconds, _GLANCE_S)]), np.array([start, aimed]))
        return Following(self._head, names, timeline, self._limits.horizon)

    def _follow(self, chunk: FollowChunk) -> Move:
        assert self._model and self.gripper and self._settings.arm
        course = arm.plan(chunk, self._senses.joints.at(), self._model, self._settings)
        if not len(course.openings):
            return _Refused()
        if self._arm:
            names, horizon = self._settings.arm.joints, self._limits.horizon
            move: Move = Following(self._arm, names, course.joints, horizon)
        else:
            move = arm.Leading(self._lead_to, self._gripper_pose, self._joints_are_fresh, course)
        return arm.Reaching(move, self.gripper, course)

    def _lead_to(self, base_from_gripper: Array) -> None:
        assert self._model and self._settings.base_frame
        pose, frame = self._model.base_from_link(base_from_gripper), self._settings.base_frame
        self._targets.publish(building.pose_stamped(pose, self._senses.now(), frame))

    def _gripper_pose(self) -> Array:
        assert self._model
        return self._model.base_from_gripper(self._senses.joints.at())

    def _joints_are_fresh(self) -> bool:
        return self._senses.now() - self._senses.jointed_until < _FRESH_S

    def _base_pose(self) -> Array:
        if (pose := self._senses.world_from_base()) is None:
            raise self._senses.tf.why_not(self._settings.base_frame or "", self._senses.now())
        return pose


class _Refused:
    channel = "none"

    def step(self, seconds: float, watched: bool) -> Outcome | None:
        return Outcome.UNREACHABLE

    def halt(self) -> None:
        """It has moved nothing."""
