"""The demonstrator's motion, as a law that gives the next step from wherever the hand is.

The hand comes in along one axis, through a funnel: the farther it is off that axis, the farther
back it keeps. So every state has one right answer, which is what makes it easy to imitate.
All is in the base frame, and speeds are for one step of 0.1 s.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import cv2
import numpy as np

from robomem.geometry import Array, rigid
from robomem_sim.home.arm.joints import FINGERS, MAX_OPENING_M, SPEEDS

PERIOD_S = 0.1
DOWN = np.array([0.0, 0.0, -1.0])
BOOM_ASIDE_M = 0.1  # the boom runs this far to the right of the mast
WRIST_M = 0.175  # from the wrist to the gripper's frame
LEAST_REACH_M = 0.135  # of the wrist along the boom, with room to spare
FRONT_M = 0.31  # where a gripper that points ahead waits until it is in line

_GAIN = 0.6
_FAST_M, _SLOW_M = 0.034, 0.016
_TURN_RAD, _SWING_RAD = 0.16, 0.09
_TURN_LEVER_M = 0.06  # a radian askew counts as this far off the axis
_CLOSING_M = float(SPEEDS[FINGERS].sum()) * PERIOD_S
_OFF_SHELF_M = 0.025  # a thing comes out of furniture this far above its shelf
_OVER_SHELF_M = 0.04  # and goes in this far above, since the shelf's height is only seen
# A head that is shown turning round at the first touch turns round a millimetre short of it.
_DWELL_STEPS = {"release": 0, "grasp": 1, "tap": 6}


class Hand(NamedTuple):
    position: Array
    rotation: Array
    opening: float
    done: bool
    """Whether the goal's grasp, release or tap has been made, so that it only has to leave."""

    @property
    def pose(self) -> Array:
        return rigid(self.rotation, self.position)


@dataclass(frozen=True, eq=False)
class Goal:
    """Where the gripper is to do something.

    Attributes:
        axis: The direction in which it comes in: down, or level.
        clear: How far back along that the fingers are clear of the thing.
        far: How far back it keeps until it is roughly in line.
        width: Of the thing, between the fingers.
    """

    verb: Literal["grasp", "release", "tap"]
    position: Array
    rotation: Array
    axis: Array
    clear: float
    far: float
    width: float = 0.0

    @property
    def from_above(self) -> bool:
        return bool(self.axis[2] < 0)

    @property
    def tolerance(self) -> float:
        return {"grasp": 0.005, "release": 0.014, "tap": 0.009}[self.verb]


def pointing(heading: float, pitch: float) -> Array:
    """The gripper's rotation, with its fingers side by side and `pitch` below the horizontal."""
    cos, sin = math.cos(heading), math.sin(heading)
    x, z = (sin, -cos, 0), (math.cos(pitch) * cos, math.cos(pitch) * sin, -math.sin(pitch))
    return np.column_stack([x, np.cross(z, x), z])


def boom_heading(point: Array) -> float:
    """The direction of the boom when it passes over a point."""
    radius = max(math.hypot(point[0], point[1]), BOOM_ASIDE_M)
    return math.atan2(point[1], point[0]) + math.asin(BOOM_ASIDE_M / radius)


def plan(hand: Hand, goal: Goal, steps: int) -> tuple[list[Hand], list[float]]:
    """The hand at the next steps, if all goes as foreseen, and the openings that it is told."""
    hands, told, dwelt = [], [], 0
    for _ in range(steps):
        position, rotation, opening, arrived = _step(hand, goal)
        least = goal.width if arrived or hand.done != (goal.verb == "release") else 0.0
        felt = min(max(opening, hand.opening - _CLOSING_M, least), hand.opening + _CLOSING_M)
        dwelt += arrived and (goal.verb != "grasp" or felt <= goal.width)
        done = hand.done or dwelt > _DWELL_STEPS[goal.verb]
        hand = Hand(within_reach(hand, position, rotation), rotation, felt, done)
        hands.append(hand)
        told.append(opening)
    return hands, told


def within_reach(hand: Hand, position: Array, rotation: Array) -> Array:
    """The nearest position for which the boom is not drawn in too far, nor swung too fast."""
    before, wrist = (
        hand.position - WRIST_M * hand.rotation[:, 2],
        position - WRIST_M * rotation[:, 2],
    )
    reach = math.sqrt(max(wrist[0] ** 2 + wrist[1] ** 2 - BOOM_ASIDE_M**2, LEAST_REACH_M**2))
    was = boom_heading(before)
    heading = min(max(boom_heading(wrist), was - _SWING_RAD), was + _SWING_RAD)
    cos, sin = math.cos(heading), math.sin(heading)
    x, y = reach * cos + BOOM_ASIDE_M * sin, reach * sin - BOOM_ASIDE_M * cos
    return np.asarray((x, y, max(wrist[2], 0.25)) + WRIST_M * rotation[:, 2])


def _step(hand: Hand, goal: Goal) -> tuple[Array, Array, float, bool]:
    """The next position, rotation and opening, and whether the hand is at the goal."""
    shut, wide = 0.0, MAX_OPENING_M
    if hand.done:
        opening = wide if goal.verb == "release" else shut
        waits = goal.verb == "release" and hand.opening < min(goal.width + 0.03, 0.97 * wide)
        return hand.position if waits else _leave(hand, goal), hand.rotation, opening, False
    error = goal.position - hand.position
    distance = _length(error)
    if goal.verb == "release" and not goal.from_above:
        error[2] += np.interp(math.hypot(error[0], error[1]), (0.015, 0.05), (0, _OVER_SHELF_M))
    along = float(error @ goal.axis)
    aside = error - along * goal.axis
    turn = cv2.Rodrigues(goal.rotation @ hand.rotation.T)[0][:, 0]
    off, tolerance = _length(aside) + _TURN_LEVER_M * _length(turn), goal.tolerance
    if goal.verb == "grasp":
        closing = goal.width - 0.01 < hand.opening < 0.95 * wide and distance < 0.02
        arrived = closing or (off < 1.6 * tolerance and abs(along) < 0.01)
        off += 0.03 * (hand.opening < 0.9 * wide and not closing)
        opening = shut if arrived else wide
    else:
        arrived = math.hypot(error[0], error[1]) < tolerance and error[2] > -0.004
        opening = wide if arrived and goal.verb == "release" else shut
        off += 3 * max(error[2] - 0.012, 0) * (not goal.from_above)  # or the thing would scrape
    funnel = (tolerance, tolerance + 0.015, 0.04, 0.09)
    back = float(np.interp(off, funnel, (0, goal.clear, goal.clear, goal.far)))
    if arrived:
        back = 0.0
    speed = float(np.interp(along - goal.clear, (0, 0.05), (_SLOW_M, _FAST_M)))
    advance = min(max(_GAIN * (along - back), -_FAST_M), speed)
    free = 1.0 if off < 0.025 else min(max((along - back + 0.05) / 0.03, 0), 1)
    position = hand.position + advance * goal.axis + free * _limited(_GAIN * aside, _FAST_M)
    rotation = cv2.Rodrigues(free * _limited(_GAIN * turn, _TURN_RAD))[0] @ hand.rotation
    return position, rotation, opening, arrived


def _leave(hand: Hand, goal: Goal) -> Array:
    """Straight back. Out of furniture, a held thing is first lifted off its shelf."""
    distance = max(goal.far, 0.15) if goal.from_above else min(goal.far, 0.22)
    along = float((goal.position - hand.position) @ goal.axis)
    retreat, rise = min(max(_GAIN * (distance - along), 0), 0.8 * _FAST_M), 0.0
    if goal.verb == "grasp" and not goal.from_above:
        lacking = goal.position[2] + 1.3 * _OFF_SHELF_M - hand.position[2]
        retreat, rise = retreat * (lacking < 0.02), min(_GAIN * lacking, _SLOW_M)
    return np.asarray(hand.position - retreat * goal.axis - rise * DOWN)


def _length(vector: Array) -> float:
    return math.sqrt(vector @ vector)


def _limited(vector: Array, most: float) -> Array:
    return vector * min(1.0, most / max(_length(vector), 1e-9))
