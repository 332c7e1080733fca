"""A simulated base's commands as stretches of constant speed, played in step with the clock."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from robomem.geometry import Array, yaw_of
from robomem.robot import Drive, Outcome

SPEED_M_S = 0.5
TURN_RAD_S = 1.0
ARRIVED_M = 1e-4  # a goal this near is no reason to turn towards it
OFF_FLOOR_M = 0.05
OFF_LEVEL_RAD = 0.05
INSTANT_S = 1e-9  # absorbs rounding in sums of durations


@dataclass(frozen=True)
class Stance:
    """The base's place on the floor, and the camera's angles: pan to the left, tilt upwards."""

    x: float
    y: float
    yaw: float
    pan: float = 0.0
    tilt: float = 0.0


_Stance = TypeVar("_Stance", bound=Stance)


@dataclass(frozen=True)
class Stroke:
    """Constant speeds, in m/s and rad/s, held for some seconds."""

    seconds: float
    forward: float = 0.0
    turn: float = 0.0
    pan: float = 0.0
    tilt: float = 0.0

    def after(self, start: _Stance, seconds: float) -> _Stance:
        """Where it leads in that time. The base follows an exact arc."""
        half_turn = self.turn * seconds / 2
        chord = self.forward * seconds * (math.sin(half_turn) / half_turn if half_turn else 1)
        return replace(
            start,
            x=start.x + chord * math.cos(start.yaw + half_turn),
            y=start.y + chord * math.sin(start.yaw + half_turn),
            yaw=wrap(start.yaw + 2 * half_turn),
            pan=start.pan + self.pan * seconds,
            tilt=start.tilt + self.tilt * seconds,
        )


class Motion:
    """A command under way: the `Action` that `send` returns.

    With None for its strokes it is unreachable. After the last one, `finish` says how it ends.
    """

    def __init__(
        self,
        strokes: Sequence[Stroke] | None,
        timeout: float,
        finish: Callable[[], Outcome] = lambda: Outcome.DONE,
    ) -> None:
        self.collided = False
        self.reason: str | None = None
        self._strokes = deque(strokes or [])
        self._seconds_left = timeout
        self._finish = finish
        self._outcome = Outcome.UNREACHABLE if strokes is None else None

    @property
    def outcome(self) -> Outcome | None:
        return self._outcome

    def cancel(self) -> None:
        self._outcome = self._outcome or Outcome.CANCELLED

    def collide(self) -> None:
        self.collided, self._outcome = True, Outcome.BLOCKED

    def play(self, seconds: float, move: Callable[[Stroke, float], bool]) -> None:
        """For this long, or until the command ends. `move` is False if the base is stopped."""
        budget = min(seconds, self._seconds_left)
        self._seconds_left -= seconds
        while self._strokes and budget > 0:
            stroke = self._strokes.popleft()
            span = min(stroke.seconds, budget)
            budget -= span
            if stroke.seconds - span > INSTANT_S:
                self._strokes.appendleft(replace(stroke, seconds=stroke.seconds - span))
            if not move(stroke, span):
                self.collide()
                return
        if not self._strokes:
            self._outcome = self._finish()
        elif self._seconds_left < INSTANT_S:
            self._outcome = Outcome.TIMED_OUT


def navigate(goal: Array, start: Stance, floor: float = 0.0) -> list[Stroke] | None:
    """Turn, drive straight, turn. None for a pose that is not upright on the floor."""
    if abs(goal[2, 3] - floor) > OFF_FLOOR_M or goal[2, 2] < math.cos(OFF_LEVEL_RAD):
        return None
    dx, dy = float(goal[0, 3]) - start.x, float(goal[1, 3]) - start.y
    length, yaw = math.hypot(dx, dy), yaw_of(goal)
    if length < ARRIVED_M:
        return [_turn(yaw - start.yaw)]
    heading = math.atan2(dy, dx)
    straight = Stroke(length / SPEED_M_S, forward=SPEED_M_S)
    return [_turn(heading - start.yaw), straight, _turn(yaw - heading)]


def _turn(angle: float) -> Stroke:
    angle = wrap(angle)
    return Stroke(abs(angle) / TURN_RAD_S, turn=math.copysign(TURN_RAD_S, angle))


def drive(command: Drive) -> list[Stroke]:
    """Speeds above the limits are lowered together, which keeps the curve's shape."""
    excess = max(1, abs(command.forward) / SPEED_M_S, abs(command.turn) / TURN_RAD_S)
    return [Stroke(command.seconds, command.forward / excess, command.turn / excess)]


def wrap(angle: float) -> float:
    """The same direction, from -pi to pi."""
    return math.remainder(angle, math.tau)
