"""Turns a command into stretches of constant speed, and plays them against the obstacles."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from robomem.geometry import Array
from robomem.robot import Drive, Outcome
from robomem_sim.home import body
from robomem_sim.home.body import Posture, wrap
from robomem_sim.home.localisation import Travel
from robomem_sim.home.obstacles import Obstacles, distance

COLLISION_STEP_M = 0.01
ARRIVED_M = 1e-4  # a goal this near is no reason to turn towards it
OFF_FLOOR_M = 0.05
OFF_LEVEL_RAD = 0.05
RAMP, RAMP_STEP_S = (0.2, 0.4, 0.6, 0.8), 0.25  # shares of full speed: 0.4 m/s² in all
INSTANT_S = 1e-9  # absorbs rounding in sums of durations


@dataclass(frozen=True)
class Stroke:
    """Constant speeds, in m/s and rad/s, held for some seconds."""

    seconds: float
    forward: float = 0.0
    turn: float = 0.0
    pan: float = 0.0
    tilt: float = 0.0

    def after(self, start: Posture, seconds: float) -> Posture:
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

    def travel(self, seconds: float) -> Travel:
        return Travel(abs(self.forward) * seconds, abs(self.turn) * seconds)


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

    def advance(
        self, posture: Posture, seconds: float, obstacles: Callable[[], Obstacles]
    ) -> tuple[Posture, Travel]:
        """Move for this long, or until the command ends."""
        travel = Travel()
        budget = min(seconds, self._seconds_left)
        self._seconds_left -= seconds
        while self._strokes and budget > 0:
            stroke = self._strokes.popleft()
            span = min(stroke.seconds, budget)
            budget -= span
            if stroke.seconds - span > INSTANT_S:
                self._strokes.appendleft(replace(stroke, seconds=stroke.seconds - span))
            free = _free_seconds(stroke, posture, span, obstacles()) if stroke.forward else span
            posture, travel = stroke.after(posture, free), travel + stroke.travel(free)
            if free < span:
                self.collide()
                return posture, travel
        if not self._strokes:
            self._outcome = self._finish()
        elif self._seconds_left < INSTANT_S:
            self._outcome = Outcome.TIMED_OUT
        return posture, travel


def _free_seconds(stroke: Stroke, start: Posture, span: float, obstacles: Obstacles) -> float:
    """How much of a span passes before the base touches something. It may always move away."""
    length = abs(stroke.forward) * span
    edges = obstacles.near(start.x, start.y, length + body.RADIUS_M)
    clearance = distance(edges, start.x, start.y)
    if clearance - length >= body.RADIUS_M:
        return span
    checks = math.ceil(length / COLLISION_STEP_M)
    for check in range(checks):
        ahead = stroke.after(start, span * (check + 1) / checks)
        if distance(edges, ahead.x, ahead.y) < min(body.RADIUS_M, clearance):
            return span * check / checks
    return span


def navigate(goal: Array, start: Posture) -> list[Stroke] | None:
    """Turn, drive straight, turn. None for a pose that is not upright on the floor."""
    if abs(goal[2, 3]) > OFF_FLOOR_M or goal[2, 2] < math.cos(OFF_LEVEL_RAD):
        return None
    dx, dy = float(goal[0, 3]) - start.x, float(goal[1, 3]) - start.y
    length, yaw = math.hypot(dx, dy), math.atan2(goal[1, 0], goal[0, 0])
    if length < ARRIVED_M:
        return [_turn(yaw - start.yaw)]
    heading = math.atan2(dy, dx)
    straight = Stroke(length / body.SPEED_M_S, forward=body.SPEED_M_S)
    return [_turn(heading - start.yaw), straight, _turn(yaw - heading)]


def eased(strokes: list[Stroke]) -> list[Stroke]:
    """The same way, with the base gaining and losing its speed in steps over a second."""
    ramped: list[Stroke] = []
    for stroke in strokes:
        shares, left = [], stroke.seconds
        for share in RAMP:
            if left >= 2 * share * RAMP_STEP_S:
                shares.append(share)
                left -= 2 * share * RAMP_STEP_S
        top = (*RAMP, 1.0)[len(shares)]
        ramp = [_slowed(stroke, share, RAMP_STEP_S) for share in shares]
        ramped += *ramp, _slowed(stroke, top, left / top), *ramp[::-1]
    return ramped


def _slowed(stroke: Stroke, share: float, seconds: float) -> Stroke:
    return Stroke(seconds, share * stroke.forward, share * stroke.turn)


def _turn(angle: float) -> Stroke:
    angle = wrap(angle)
    return Stroke(abs(angle) / body.TURN_RAD_S, turn=math.copysign(body.TURN_RAD_S, angle))


def drive(command: Drive) -> list[Stroke]:
    """Speeds above the limits are lowered together, which keeps the curve's shape."""
    excess = max(1, abs(command.forward) / body.SPEED_M_S, abs(command.turn) / body.TURN_RAD_S)
    return [Stroke(command.seconds, command.forward / excess, command.turn / excess)]


def look_at(point: Array, start: Posture) -> list[Stroke] | None:
    """Both joints arrive together. None for a point beyond their limits."""
    dx, dy, dz = point - (start.x, start.y, body.CAMERA_HEIGHT_M)
    pan, tilt = wrap(math.atan2(dy, dx) - start.yaw), math.atan2(dz, math.hypot(dx, dy))
    lowest, highest = body.TILT_LIMITS_RAD
    if abs(pan) > body.PAN_LIMIT_RAD or not lowest <= tilt <= highest:
        return None
    seconds = max(abs(pan - start.pan), abs(tilt - start.tilt), INSTANT_S) / body.HEAD_RAD_S
    return [Stroke(seconds, pan=(pan - start.pan) / seconds, tilt=(tilt - start.tilt) / seconds)]
