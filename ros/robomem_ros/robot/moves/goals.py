"""An action server, of which one goal at a time matters."""

from typing import Any

from robomem.errors import RobotError
from robomem.robot import Outcome
from robomem_ros.msg import GoalStatus
from robomem_ros.node import ActionClient, ClientGoalHandle, Node

_OUTCOMES = {
    GoalStatus.STATUS_SUCCEEDED: Outcome.DONE,
    GoalStatus.STATUS_CANCELED: Outcome.CANCELLED,
    GoalStatus.STATUS_ABORTED: Outcome.BLOCKED,
}


class Server:
    """A new goal is left to replace the one before, as Nav2's and ros2_control's do."""

    def __init__(self, node: Node, kind: Any, name: str) -> None:
        self.name, self._client = name, ActionClient(node, kind, name)
        self._sent: list[ClientGoalHandle] = []

    def require(self, seconds: float) -> None:
        if not self._client.wait_for_server(timeout_sec=seconds):
            raise RobotError(
                f"There is no action server at {self.name}.",
                "Start it, or correct its name in the robot's file. `robomem doctor` checks all.",
            )

    def send(self, goal: Any) -> None:
        handle = self._client.send_goal_async(goal).result()
        self._sent = [*(each for each in self._sent if not each.get_result_async().done()), handle]

    @property
    def outcome(self) -> Outcome | None:
        """Of the last goal."""
        if not self._sent or not (reply := self._sent[-1].get_result_async()).done():
            return None
        return Outcome.UNREACHABLE if reply.exception() else _OUTCOMES[reply.result().status]

    @property
    def result(self) -> Any:
        """The last goal's, if it has given one."""
        if self.outcome in (None, Outcome.UNREACHABLE):
            return None
        return self._sent[-1].get_result_async().result().result

    def cancel(self) -> None:
        """Every goal that has not ended, since a server need not have replaced them."""
        while self._sent:
            self._sent.pop().cancel_goal_async()
