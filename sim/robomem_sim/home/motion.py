"""The home robot's strokes: played against the obstacles, eased for a load, and its head's."""

import math
from collections.abc import Callable

from robomem.geometry import Array
from robomem_sim.home import body
from robomem_sim.home.body import Posture
from robomem_sim.home.localisation import Travel
from robomem_sim.home.obstacles import Obstacles, distance
from robomem_sim.strokes import INSTANT_S, Motion, Stroke, wrap

COLLISION_STEP_M = 0.01
RAMP, RAMP_STEP_S = (0.2, 0.4, 0.6, 0.8), 0.25  # shares of full speed: 0.4 m/s² in all


def advance(
    motion: Motion, posture: Posture, seconds: float, obstacles: Callable[[], Obstacles]
) -> tuple[Posture, Travel]:
    """Move for this long, or until the command ends."""
    gone = Travel()

    def move(stroke: Stroke, span: float) -> bool:
        nonlocal posture, gone
        free = _free_seconds(stroke, posture, span, obstacles()) if stroke.forward else span
        posture, gone = stroke.after(posture, free), gone + travel(stroke, free)
        return free >= span

    motion.play(seconds, move)
    return posture, gone


def travel(stroke: Stroke, seconds: float) -> Travel:
    return Travel(abs(stroke.forward) * seconds, abs(stroke.turn) * seconds)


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


def look_at(point: Array, start: Posture) -> list[Stroke] | None:
    """Both joints arrive together. None for a point beyond their limits."""
    dx, dy, dz = point - (start.x, start.y, body.CAMERA_HEIGHT_M)
    pan, tilt = wrap(math.atan2(dy, dx) - start.yaw), math.atan2(dz, math.hypot(dx, dy))
    lowest, highest = body.TILT_LIMITS_RAD
    if abs(pan) > body.PAN_LIMIT_RAD or not lowest <= tilt <= highest:
        return None
    seconds = max(abs(pan - start.pan), abs(tilt - start.tilt), INSTANT_S) / body.HEAD_RAD_S
    return [Stroke(seconds, pan=(pan - start.pan) / seconds, tilt=(tilt - start.tilt) / seconds)]
