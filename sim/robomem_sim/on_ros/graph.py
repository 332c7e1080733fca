"""What the robot needs from ROS, so that it is written once for both back ends.

Messages are dictionaries with the fields of their ROS types, and bytes for `uint8[]`. A back end
calls the robot only from within `Graph.wait`, so the robot has one thread and no locks.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import Any, Protocol, TypeAlias

Message: TypeAlias = dict[str, Any]


class Delivery(Enum):
    RELIABLE = "reliable"
    SENSOR = "sensor"
    """Best effort: a slow reader gets the newest."""
    LATCHED = "latched"
    """A late reader still gets the last message."""


@dataclass(frozen=True)
class Topic:
    name: str
    kind: str
    """Such as `std_msgs/msg/String`."""
    delivery: Delivery = Delivery.RELIABLE


class Status(IntEnum):
    """The values of action_msgs/GoalStatus."""

    UNKNOWN = 0
    EXECUTING = 2
    SUCCEEDED = 4
    CANCELED = 5
    ABORTED = 6


class Goal(Protocol):
    """An accepted goal, as the way back to its sender."""

    def feedback(self, message: Message) -> None: ...

    def finish(self, status: Status, result: Message) -> None: ...


class ActionServer(Protocol):
    name: str
    kind: str

    def check(self, request: Message) -> Any:
        """The task that a request stands for. An InputError rejects it."""

    def start(self, goal: Goal, task: Any) -> None: ...

    def cancel(self, goal: Goal) -> None:
        """Does nothing to a goal that has ended."""


class Graph(Protocol):
    def advertise(self, topic: Topic) -> None: ...

    def wanted(self, topic: Topic) -> bool:
        """Whether anybody subscribes."""

    def publish(self, topic: Topic, message: Message) -> None:
        """The message must not be changed afterwards."""

    def subscribe(self, topic: Topic, callback: Callable[[Message], None]) -> None:
        """An InputError from the callback is reported, and the robot goes on."""

    def serve(self, server: ActionServer) -> None: ...

    def wait(self, seconds: float) -> None:
        """Hand the robot what has come in, and what comes in for this long."""

    def close(self) -> None: ...
