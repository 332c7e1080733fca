"""The base's motion within one step, as physics needs it: without jumps in speed."""

import math

import numpy as np

from robomem.geometry import Array
from robomem_sim.home.body import Posture
from robomem_sim.strokes import SPEED_M_S, TURN_RAD_S, wrap

BLEND_S = 0.2


class Glide:
    """From `start` at `speed` to `end`, all as (x, y, yaw): a cubic onto the even straight motion.

    A base that got farther than it can drive was put there, and just stands at `end`.
    """

    def __init__(self, start: Posture, speed: Array, end: Posture, seconds: float) -> None:
        change = np.array([end.x - start.x, end.y - start.y, wrap(end.yaw - start.yaw)])
        fastest = 1.01 * seconds
        if math.hypot(*change[:2]) > SPEED_M_S * fastest or (abs(change[2]) > TURN_RAD_S * fastest):
            change, speed = np.zeros(3), np.zeros(3)
        self._start = np.array([end.x, end.y, end.yaw]) - change
        self._blend_s = min(BLEND_S, seconds)
        self.speed = change / seconds
        """The speed at the end."""
        self._excess = speed - self.speed

    def place_at(self, seconds: float) -> Array:
        left = max(0.0, 1 - seconds / self._blend_s)
        return np.asarray(self._start + (self.speed + self._excess * left**2) * seconds)

    def speed_at(self, seconds: float) -> Array:
        left = max(0.0, 1 - seconds / self._blend_s)
        return np.asarray(self.speed + self._excess * left * (3 * left - 2))
