"""The gripper: its action, and what it can tell of what it holds."""

import math

from robomem.robot import Outcome
from robomem_ros.msg import GripperCommand, JointState, ParallelGripperCommand
from robomem_ros.node import Node
from robomem_ros.robot.moves.goals import Server
from robomem_ros.robot.senses import Senses
from robomem_ros.robot.settings import GripperSettings

_CHANGE_M = 0.002  # of the opening, that is worth a new goal
_SHORT_M = 0.004  # of its target, at which it has stopped short
_STILL_M, _STILL_S = 0.0007, 0.2
_STARTING_S = 0.45  # that fingers may take to set off


def opening_of(gripper: GripperSettings, joints: dict[str, float]) -> float:
    """In metres."""
    share = (joints[gripper.joint] - gripper.closed) / (gripper.open - gripper.closed)
    return gripper.opening * share


class Gripper:
    """No stop ever opens it."""

    def __init__(self, node: Node, settings: GripperSettings, senses: Senses) -> None:
        self._settings, self._senses = settings, senses
        self._parallel = settings.kind == "ParallelGripperCommand"
        kind = ParallelGripperCommand if self._parallel else GripperCommand
        self.server = Server(node, kind, settings.action)
        self._target: float | None = None
        self._closing_since, self._gripping, self._halted = math.inf, False, False

    def aim_for(self, opening: float) -> None:
        """Call it at every step, since it also brings `failed` and `settled` up to date."""
        own, opening = self._settings, min(max(opening, 0), self._settings.opening)
        if self._target is not None and abs(opening - self._target) < _CHANGE_M:
            self.server.poll()
            return
        self._target = opening
        if opening > opening_of(self._settings, self._senses.joints.at()) - _SHORT_M:
            self._closing_since, self._gripping = math.inf, False
        else:
            self._closing_since = min(self._closing_since, self._senses.now())
        position = own.closed + (own.open - own.closed) * opening / own.opening
        if self._parallel:
            efforts = [own.effort] if own.effort else []
            state = JointState(name=[own.joint], position=[position], effort=efforts)
            goal = ParallelGripperCommand.Goal(command=state)
        else:
            goal = GripperCommand.Goal()
            goal.command.position, goal.command.max_effort = position, own.effort
        self.server.send(goal)

    def halt(self) -> None:
        """Fingers that are on their way stay where they are. Those that grip go on gripping."""
        if (self.failed or not self.settled) and not self.holding():
            self.server.cancel()
            self._target, self._closing_since, self._halted = None, math.inf, True

    @property
    def failed(self) -> bool:
        """An abort is no failure: that is how some controllers report a stall."""
        lost = self.server.outcome in (Outcome.UNREACHABLE, Outcome.CANCELLED)
        return lost and not self.holding()

    @property
    def settled(self) -> bool:
        return self._target is None or self.server.outcome is not None or bool(self.holding())

    def holding(self) -> bool | None:
        """Whether it was told to close and has stopped short. None until it has been told."""
        if (target := self._target) is None:
            return False if self._halted else None
        joints, latest = self._senses.joints, self._senses.jointed_until
        opening = opening_of(self._settings, joints.at())
        if opening < target + _SHORT_M:
            self._closing_since, self._gripping = math.inf, False
        elif latest - self._closing_since > _STARTING_S:
            before = opening_of(self._settings, joints.at(latest - _STILL_S))
            self._gripping |= abs(opening - before) < _STILL_M
        else:
            self._gripping |= bool(getattr(self.server.result, "stalled", False))
        return self._gripping
