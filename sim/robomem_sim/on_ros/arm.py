"""The arm's controller. It only sets the servos' targets: physics decides where the arm goes."""

from robomem.errors import InputError
from robomem.geometry import Array
from robomem_sim.home.arm import chunk
from robomem_sim.home.arm.ik import InverseKinematics
from robomem_sim.home.arm.joints import ARM, ARM_JOINTS, apart
from robomem_sim.home.world import HomeWorld
from robomem_sim.on_ros import incoming
from robomem_sim.on_ros.graph import Goal, Message, Status, Topic
from robomem_sim.on_ros.outgoing import BASE
from robomem_sim.on_ros.trajectory import Trajectory, TrajectoryController

TARGET_POSE = Topic("/arm_controller/target_pose", "geometry_msgs/msg/PoseStamped")
TARGET_POSE_S = 0.1  # the least time that the way to such a pose takes


class ArmController(TrajectoryController):
    """It is blocked, or has arrived, by the same measures as a chunk in lockstep."""

    def __init__(self, world: HomeWorld) -> None:
        super().__init__(world, "arm_controller", ARM_JOINTS)
        self._ik = InverseKinematics()
        self._behind_s = self._ended_s = 0.0
        self._stopping = False

    @property
    def active(self) -> bool:
        return self._task is not None or self._stopping

    def start(self, goal: Goal | None, task: Trajectory) -> None:
        super().start(goal, task)
        self._ended_s = 0.0

    def aim(self, message: Message) -> None:
        """Take the gripper to a pose."""
        target = incoming.parse(incoming.PoseStamped, message)
        if target.header.frame_id != BASE:
            raise InputError(
                f"The target pose is in the frame '{target.header.frame_id}'.",
                f"Give it in '{BASE}'.",
            )
        angles = self._ik.solve(target.pose.matrix(), self._world.arm.angles)
        if angles is None:
            raise InputError("The target pose is out of the arm's reach.", "Drive nearer to it.")
        self.start(None, Trajectory([angles[ARM]], [TARGET_POSE_S], self._speeds))

    def eased(self, targets: Array, angles: Array) -> Array:
        """An arm that was stopped stays where it is, and pushes no more."""
        stopping, self._stopping = self._stopping, False
        return angles if stopping else targets

    def advance(self, targets: Array, seconds: float) -> Array:
        return self._task.advance(targets, seconds) if self._task else targets

    def judge(self, targets: Array, angles: Array, seconds: float) -> None:
        if self._task is None:
            return
        lag = apart(targets, angles)
        self._behind_s = self._behind_s + seconds if lag > chunk.BLOCKED_M else 0.0
        self._ended_s += seconds * self._task.finished
        if self._ended_s and lag < chunk.ARRIVED_M:
            self._end(Status.SUCCEEDED)
        elif self._behind_s > chunk.BLOCKED_S or self._ended_s > chunk.SETTLING_S:
            self.abort("Something is in the arm's way.")

    def _stop(self, status: Status, why: str = "") -> None:
        self._stopping, self._behind_s = True, 0.0
        super()._stop(status, why)
