"""An action server, of which one goal at a time matters."""

from typing import Any

from robomem.errors import RobotError
from robomem.robot import Outcome
from robomem_ros.msg import GoalStatus
from robomem_ros.node import ActionClient, Node

_OUTCOMES = {
    GoalStatus.STATUS_SUCCEEDED: Outcome.DONE,
    GoalStatus.STATUS_CANCELED: Outcome.CANCELLED,
    GoalStatus.STATUS_ABORTED: Outcome.BLOCKED,
}


class Server:
    """A new goal is left to replace the one before, as Nav2's and ros2_control's do."""

    def __init__(self, node: Node, kind: Any, name: str) -> None:
        self.name, self._client = name, ActionClient(node, kind, name)
        self._sent: list[Any] = []

    def require(self, seconds: float) -> None:
        if not self._client.wait_for_server(timeout_sec=seconds):
            raise RobotError(
                f"There is no action server at {self.name}.",
                "Start it, or correct its name in the robot's file. `robomem doctor` checks all.",
            )

    def send(self, goal: Any) -> None:
        self._sent = [each for each in self._sent if _ending(each) is None]
        self._sent.append(self._client.send_goal_async(goal))

    @property
    def outcome(self) -> Outcome | None:
        """Of the last goal."""
        return _ending(self._sent[-1]) if self._sent else None

    @property
    def result(self) -> Any:
        """The last goal's, if it has given one."""
        reply = _reply(self._sent[-1]) if self._sent else None
        return reply.result if reply else None

    def cancel(self) -> None:
        """Every goal that has not ended, since a server need not have replaced them."""
        for sent in reversed(self._sent):
            if _ending(sent) is None:
                sent.add_done_callback(_cancel)
        self._sent = []


def _cancel(sent: Any) -> None:
    if not sent.exception() and sent.result().accepted:
        sent.result().cancel_goal_async()


def _reply(sent: Any) -> Any:
    if not sent.done() or sent.exception() or not sent.result().accepted:
        return None
    reply = sent.result().get_result_async()
    return reply.result() if reply.done() and not reply.exception() else None


def _ending(sent: Any) -> Outcome | None:
    if not sent.done():
        return None
    if sent.exception() or not sent.result().accepted:
        return Outcome.UNREACHABLE
    if not sent.result().get_result_async().done():
        return None
    reply = _reply(sent)
    return _OUTCOMES.get(reply.status if reply else 0, Outcome.UNREACHABLE)
