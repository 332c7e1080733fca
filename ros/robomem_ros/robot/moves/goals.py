"""An action server, of which one goal at a time matters."""

import math
from time import monotonic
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
_ON_THE_WAY_S = 3.0  # that a goal may take to reach its server
_CROSSING_S = 0.25  # within which two results may come back in either order


class Server:
    """A new goal is left to replace the one before, as Nav2's and ros2_control's do.

    A bridge hands each goal on by itself and acknowledges none, so an older goal can arrive last
    and replace the newer. The sign is that it outlives the newer, which is then sent again.

    Attributes:
        outcome: Of the last goal, as of the last `poll`.
    """

    def __init__(self, node: Node, kind: Any, name: str) -> None:
        self.name, self._client = name, ActionClient(node, kind, name)
        self.outcome: Outcome | None = None
        self._goal: Any = None
        self._last: ClientGoalHandle | None = None
        self._sent_at: dict[ClientGoalHandle, float] = {}
        self._rivals: list[ClientGoalHandle] = []
        self._rivalled_at, self._repeats_left = -math.inf, 0

    def require(self, seconds: float) -> None:
        if not self._client.wait_for_server(timeout_sec=seconds):
            raise RobotError(
                f"There is no action server at {self.name}.",
                "Start it, or correct its name in the robot's file. `robomem doctor` checks all.",
            )

    def send(self, goal: Any) -> None:
        self._sent_at = {each: at for each, at in self._sent_at.items() if _is_open(each)}
        lately = monotonic() - _ON_THE_WAY_S
        self._rivals = [each for each, at in self._sent_at.items() if at > lately]
        self._goal, self._repeats_left = goal, len(self._rivals)
        self._dispatch()

    def poll(self) -> Outcome | None:
        """The last goal's outcome. It may send that goal again, so a stop must not call it."""
        outcome = _outcome_of(self._last)
        if self._rivals:
            self._rivalled_at = monotonic()
            self._rivals = [*filter(_is_open, self._rivals)]
        crossed = outcome is not Outcome.DONE and monotonic() - self._rivalled_at < _CROSSING_S
        if outcome and self._repeats_left and (self._rivals or crossed):
            self._repeats_left -= 1
            for rival in self._rivals:
                rival.cancel_goal_async()
            self._dispatch()
        elif outcome:
            self.outcome, self._repeats_left = outcome, 0
        return self.outcome

    @property
    def result(self) -> Any:
        """The last goal's, if it has given one. It may be read from any thread."""
        if (last := self._last) is None or _outcome_of(last) in (None, Outcome.UNREACHABLE):
            return None
        return last.get_result_async().result().result

    def cancel(self) -> None:
        """Every goal that has not ended, since a server need not have replaced them."""
        self._last = self.outcome = None
        for each in reversed(self._sent_at):
            each.cancel_goal_async()

    def _dispatch(self) -> None:
        self._last = handle = self._client.send_goal_async(self._goal).result()
        self._sent_at[handle], self.outcome = monotonic(), None


def _is_open(goal: ClientGoalHandle) -> bool:
    return not goal.get_result_async().done()


def _outcome_of(goal: ClientGoalHandle | None) -> Outcome | None:
    if goal is None or not (reply := goal.get_result_async()).done():
        return None
    return Outcome.UNREACHABLE if reply.exception() else _OUTCOMES[reply.result().status]
