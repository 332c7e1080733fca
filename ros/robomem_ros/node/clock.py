"""Times, durations, and a clock that is the machine's or a simulator's."""

import time
from functools import total_ordering
from typing import Any, TypeVar

from robomem_ros.msg import type_named

_Self = TypeVar("_Self", bound="_Nanoseconds")


@total_ordering
class _Nanoseconds:
    def __init__(self, *, seconds: float = 0, nanoseconds: int = 0) -> None:
        self.nanoseconds = int(seconds // 1) * 10**9 + round(seconds % 1 * 1e9) + int(nanoseconds)

    @classmethod
    def from_msg(cls: type[_Self], message: Any) -> _Self:
        return cls(seconds=message.sec, nanoseconds=message.nanosec)

    def to_msg(self) -> Any:
        sec, nanosec = self.seconds_nanoseconds()
        return type_named(f"builtin_interfaces/{type(self).__name__}")(sec=sec, nanosec=nanosec)

    def seconds_nanoseconds(self) -> tuple[int, int]:
        return divmod(self.nanoseconds, 10**9)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.nanoseconds == other.nanoseconds

    def __lt__(self: _Self, other: _Self) -> bool:
        return self.nanoseconds < other.nanoseconds

    def __hash__(self) -> int:
        return hash(self.nanoseconds)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(nanoseconds={self.nanoseconds})"


class Duration(_Nanoseconds):
    pass


class Time(_Nanoseconds):
    def __add__(self, other: Duration) -> "Time":
        return Time(nanoseconds=self.nanoseconds + other.nanoseconds)

    def __sub__(self, other: "Time | Duration") -> "Time | Duration":
        kind = Duration if isinstance(other, Time) else Time
        return kind(nanoseconds=self.nanoseconds - other.nanoseconds)


class Clock:
    """Simulated time is zero until the first /clock message."""

    def __init__(self, simulated: bool = False) -> None:
        self.ros_time_is_active = simulated
        self._told = Time()

    def now(self) -> Time:
        return self._told if self.ros_time_is_active else Time(nanoseconds=time.time_ns())

    def set_ros_time_override(self, now: Time) -> None:
        self._told = now
