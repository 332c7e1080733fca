"""What the robot's action servers share: one goal at a time, and a new one replacing the old."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from robomem_sim.on_ros.graph import Goal, Message, Status

REPLACED = "A newer command has replaced this goal."

_Task = TypeVar("_Task")


class Controller(ABC, Generic[_Task]):
    name: str
    kind: str
    _goal: Goal | None = None
    _task: _Task | None = None

    @abstractmethod
    def check(self, request: Message) -> _Task: ...

    def start(self, goal: Goal | None, task: _Task) -> None:
        """A task that came by a topic has no goal."""
        # ROS lets a server end a goal as cancelled only if its client has asked for that.
        self._end(Status.ABORTED, REPLACED)
        self._goal, self._task = goal, task

    def cancel(self, goal: Goal) -> None:
        if goal is self._goal:
            self._stop(Status.CANCELED)

    def abort(self, why: str) -> None:
        if self._task is not None:
            self._stop(Status.ABORTED, why)

    def _stop(self, status: Status, why: str = "") -> None:
        """End the task, and come to rest."""
        self._end(status, why)

    def _end(self, status: Status, why: str = "") -> None:
        if self._goal:
            self._goal.finish(status, self._result(status, why))
        self._goal = self._task = None

    @abstractmethod
    def _result(self, status: Status, why: str) -> Message: ...
