"""Action clients, as in rclpy."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from robomem.errors import InputError, RobomemError, RobotError
from robomem_ros.msg import from_dict, to_dict, type_named
from robomem_ros.node.connection import Op
from robomem_ros.node.executor import Future
from robomem_ros.node.goals import Goal
from robomem_ros.node.node import Node
from robomem_ros.node.services import poll, reason

_EXECUTING, _SUCCEEDED, _CANCELED, _ABORTED = 2, 4, 5, 6  # of action_msgs/GoalStatus


@dataclass(frozen=True)
class GetResultResponse:
    status: int
    result: Any


@dataclass(frozen=True)
class FeedbackMessage:
    feedback: Any


class ActionClient:
    def __init__(self, node: Node, action_type: Any, action_name: str) -> None:
        self._node, self._type, self._name = node, action_type, node.resolve_topic_name(action_name)

    def server_is_ready(self) -> bool:
        return self._node._goals.find(self._name)

    def wait_for_server(self, timeout_sec: float | None = None) -> bool:
        return poll(self.server_is_ready, timeout_sec)

    def send_goal_async(
        self,
        goal: Any,
        feedback_callback: Callable[[FeedbackMessage], object] | None = None,
        *,
        timeout: float | None = None,
    ) -> Future:
        """A future that is done already, since rosbridge never says that a goal was accepted.

        After `timeout` seconds of wall time the goal is cancelled and its result fails.
        """
        node, future = self._node, Future(self._node._executor)
        request = {"action_type": self._type.__msgtype__, "args": to_dict(goal, self._type.Goal)}
        request["feedback"] = feedback_callback is not None
        handle = ClientGoalHandle(node, self._type, self._name, request, feedback_callback)
        if node._goals.send(handle._goal, timeout):
            future.set_result(handle)
        else:
            future.set_exception(node._link.down())
        return future

    def destroy(self) -> None:
        """rosbridge keeps nothing for an action's client, and its goals stay the node's."""


class ClientGoalHandle:
    """`accepted` holds until the server says otherwise; then the result fails too."""

    def __init__(
        self,
        node: Node,
        action_type: Any,
        action: str,
        request: Op,
        feedback_callback: Callable[[FeedbackMessage], object] | None,
    ) -> None:
        self.accepted, self.status = True, _EXECUTING
        self._node, self._type, self._on_feedback = node, action_type, feedback_callback
        self._goal = Goal(action, request, self._told, self._fail)
        self._result, self._cancel = Future(node._executor), Future(node._executor)
        self._feedback: deque[Op] = deque(maxlen=10)

    def get_result_async(self) -> Future:
        """An aborted or cancelled goal has a result too: look at its `status`."""
        return self._result

    def cancel_goal_async(self) -> Future:
        """Done when the goal has ended. `goals_canceling` is empty if it ended another way."""
        self._node._goals.cancel(self._goal)
        return self._cancel

    def _told(self, op: Op) -> None:
        if op["op"] != "action_feedback":
            self._ended(op)
        elif self._on_feedback:
            self._feedback.append(op["values"])
            self._node._executor.post(self._deliver)

    def _deliver(self) -> None:
        while self._feedback and self._on_feedback:
            feedback = from_dict(self._type.Feedback, self._feedback.popleft())
            self._on_feedback(FeedbackMessage(feedback))

    def _ended(self, op: Op) -> None:
        values = op.get("values", {})  # of a refusal, a sentence
        if op.get("status") not in (_SUCCEEDED, _CANCELED, _ABORTED) or isinstance(values, str):
            self.accepted = False
            cause = f"The goal for {self._goal.action} was not accepted: {reason(op)}."
            self._fail(RobotError(cause, "Read the logs of rosbridge and of that server."))
            return
        try:
            result = from_dict(self._type.Result, values or {})
        except InputError as error:
            self._fail(error)
            return
        self.status = op["status"]
        answer = type_named("action_msgs/srv/CancelGoal").Response()
        if self.status == _CANCELED:
            answer.goals_canceling = [type_named("action_msgs/GoalInfo")()]
        else:
            answer.return_code = answer.ERROR_GOAL_TERMINATED
        self._cancel.set_result(answer)
        self._result.set_result(GetResultResponse(self.status, result))

    def _fail(self, error: RobomemError) -> None:
        self._cancel.set_exception(error)
        self._result.set_exception(error)
