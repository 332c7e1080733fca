"""Turns a command into stretches of constant speed, and plays them against the obstacles."""

import math
from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from robomem.errors import InputError
from robomem.geometry import is_rigid
from robomem.robot import Drive, LookAt, Navigate, Outcome
from robomem_sim.home import body
from robomem_sim.home.body import Posture, wrap
from robomem_sim.home.obstacles import Obstacles

COLLISION_STEP_M = 0.01
ARRIVED_M = 1e-4  # a goal this near is no reason to turn towards it
OFF_FLOOR_M = 0.05
OFF_LEVEL_RAD = 0.05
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
        chord = self.forward * seconds * float(np.sinc(half_turn / math.pi))
        return Posture(
            start.x + chord * math.cos(start.yaw + half_turn),
            start.y + chord * math.sin(start.yaw + half_turn),
            wrap(start.yaw + 2 * half_turn),
            start.pan + self.pan * seconds,
            start.tilt + self.tilt * seconds,
        )


class Motion:
    """A command under way: the `Action` that `send` returns."""

    def __init__(self, command: Navigate | Drive | LookAt, start: Posture, timeout: float) -> None:
        if not 0 < timeout < math.inf:
            raise InputError(f"The timeout is {timeout}.", "Give a finite time above 0 seconds.")
        if isinstance(command, Navigate):
            strokes = _navigate(command, start)
        elif isinstance(command, Drive):
            strokes = _drive(command)
        else:
            strokes = _look_at(command, start)
        self._strokes = deque(strokes or [])
        self._seconds_left = timeout
        self._outcome = Outcome.UNREACHABLE if strokes is None else None

    @property
    def outcome(self) -> Outcome | None:
        return self._outcome

    def cancel(self) -> None:
        self._outcome = self._outcome or Outcome.CANCELLED

    def advance(self, posture: Posture, seconds: float, obstacles: Obstacles) -> Posture:
        """Move for this long, or until the command ends."""
        if self._outcome:
            return posture
        budget = min(seconds, self._seconds_left)
        self._seconds_left -= seconds
        while self._strokes and budget > 0:
            stroke = self._strokes.popleft()
            span = min(stroke.seconds, budget)
            budget -= span
            if stroke.seconds - span > INSTANT_S:
                self._strokes.appendleft(replace(stroke, seconds=stroke.seconds - span))
            checks = max(1, math.ceil(abs(stroke.forward) * span / COLLISION_STEP_M))
            for _ in range(checks):
                ahead = stroke.after(posture, span / checks)
                if stroke.forward and obstacles.distance(ahead.x, ahead.y) < body.RADIUS_M:
                    self._outcome = Outcome.BLOCKED
                    return posture
                posture = ahead
        if not self._strokes:
            self._outcome = Outcome.DONE
        elif self._seconds_left < INSTANT_S:
            self._outcome = Outcome.TIMED_OUT
        return posture


def _navigate(command: Navigate, start: Posture) -> list[Stroke] | None:
    """Turn, drive straight, turn. None for a pose that is not upright on the floor."""
    goal = np.asarray(command.world_from_base, dtype=float)
    if not is_rigid(goal):
        raise InputError(
            "Navigate's goal is not a finite 4x4 rotation and translation.",
            "Give such a pose, for example from robomem.geometry.planar_pose(x, y, yaw).",
        )
    if abs(goal[2, 3]) > OFF_FLOOR_M or goal[2, 2] < math.cos(OFF_LEVEL_RAD):
        return None
    dx, dy = float(goal[0, 3]) - start.x, float(goal[1, 3]) - start.y
    distance, yaw = math.hypot(dx, dy), math.atan2(goal[1, 0], goal[0, 0])
    if distance < ARRIVED_M:
        return [_turn(yaw - start.yaw)]
    heading = math.atan2(dy, dx)
    straight = Stroke(distance / body.SPEED_M_S, forward=body.SPEED_M_S)
    return [_turn(heading - start.yaw), straight, _turn(yaw - heading)]


def _turn(angle: float) -> Stroke:
    angle = wrap(angle)
    return Stroke(abs(angle) / body.TURN_RAD_S, turn=math.copysign(body.TURN_RAD_S, angle))


def _drive(command: Drive) -> list[Stroke]:
    """Speeds above the limits are lowered together, which keeps the curve's shape."""
    if (
        not np.isfinite([command.forward, command.turn, command.seconds]).all()
        or command.seconds < 0
    ):
        raise InputError(
            f"{command} cannot be carried out.", "Give finite speeds and 0 or more seconds."
        )
    excess = max(1, abs(command.forward) / body.SPEED_M_S, abs(command.turn) / body.TURN_RAD_S)
    return [Stroke(command.seconds, command.forward / excess, command.turn / excess)]


def _look_at(command: LookAt, start: Posture) -> list[Stroke] | None:
    """Both joints arrive together. None for a point beyond their limits."""
    point = np.asarray(command.point, dtype=float)
    if point.shape != (3,) or not np.isfinite(point).all():
        raise InputError(f"{command} cannot be carried out.", "Give three finite numbers: x, y, z.")
    dx, dy, dz = point - (start.x, start.y, body.CAMERA_HEIGHT_M)
    pan, tilt = wrap(math.atan2(dy, dx) - start.yaw), math.atan2(dz, math.hypot(dx, dy))
    lowest, highest = body.TILT_LIMITS_RAD
    if abs(pan) > body.PAN_LIMIT_RAD or not lowest <= tilt <= highest:
        return None
    seconds = max(abs(pan - start.pan), abs(tilt - start.tilt), INSTANT_S) / body.HEAD_RAD_S
    return [Stroke(seconds, pan=(pan - start.pan) / seconds, tilt=(tilt - start.tilt) / seconds)]
