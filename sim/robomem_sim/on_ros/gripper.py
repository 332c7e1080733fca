"""The gripper's controller. Its servos keep their last target, and with that their squeeze."""

import numpy as np

from robomem.errors import InputError
from robomem.geometry import Array
from robomem_sim.home.arm.arm import SHORT_M, STALLED_M_S
from robomem_sim.home.arm.chunk import GRIPPING_S
from robomem_sim.home.arm.joints import FINGERS, MAX_OPENING_M, SPEEDS
from robomem_sim.home.body import joint_limit
from robomem_sim.home.world import HomeWorld
from robomem_sim.on_ros import incoming
from robomem_sim.on_ros.controller import Controller
from robomem_sim.on_ros.graph import Goal, Message, Status
from robomem_sim.on_ros.trajectory import BEYOND_LIMIT

FORCE_N = joint_limit("left_finger_slide", "effort")
SLIPPING_S = 1.0  # fingers that still creep this long after their target has stopped have stalled


class GripperController(Controller[float]):
    """A position is one finger's distance from the middle. A stall is a success."""

    name = "/gripper_controller/gripper_cmd"
    kind = "control_msgs/action/GripperCommand"

    def __init__(self, world: HomeWorld) -> None:
        self._world = world
        self._was = self._due_s = 0.0

    @property
    def active(self) -> bool:
        return self._task is not None

    def check(self, request: Message) -> float:
        position = incoming.parse(incoming.GripperCommand, request).command.position
        allowed = min(max(position, 0.0), MAX_OPENING_M / 2)
        if abs(position - allowed) > BEYOND_LIMIT:
            raise InputError(
                f"The gripper's position is {position:g}.",
                f"Give half the opening, from 0 to {MAX_OPENING_M / 2:g} metres.",
            )
        return allowed

    def start(self, goal: Goal | None, task: float) -> None:
        super().start(goal, task)
        self._due_s = 0.0

    def eased(self, targets: Array, angles: Array) -> Array:
        """Fingers that are to let go start from where they are, and not from their squeeze."""
        self._was = now = float(angles.mean())
        letting_go = self._task is not None and targets.mean() < now < self._task
        return np.full(2, now) if letting_go else targets

    def advance(self, targets: Array, seconds: float) -> Array:
        if self._task is None:
            return targets
        most = SPEEDS[FINGERS] * seconds
        return np.asarray(targets + np.clip(self._task - targets, -most, most))

    def judge(self, targets: Array, angles: Array, seconds: float) -> None:
        if self._task is None or not np.allclose(targets, self._task):
            return
        self._due_s += seconds
        still = 2 * abs(angles.mean() - self._was) < STALLED_M_S * seconds
        if self._due_s > (GRIPPING_S if still else SLIPPING_S):
            self._end(Status.SUCCEEDED)

    def _result(self, status: Status, why: str) -> Message:
        assert self._task is not None
        position, done = float(self._world.arm.angles[FINGERS].mean()), status is Status.SUCCEEDED
        stalled = done and 2 * abs(position - self._task) > SHORT_M
        return {
            "position": position,
            "effort": FORCE_N if stalled else 0.0,
            "stalled": stalled,
            "reached_goal": done and not stalled,
        }
