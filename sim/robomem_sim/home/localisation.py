"""The error in the pose that the robot reports, as of one that localises in a map."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from robomem.geometry import Array, planar_pose

# Three waves of these amplitudes make root mean squares of 1 cm, in the plane, and 0.3 degrees.
WAVES = 3
AMPLITUDES = (0.0058, 0.0058, math.radians(0.245))
WAVELENGTHS_M = (5.0, 20.0)
TURNING_M_PER_RAD = 0.3  # what a turn counts for in the error of the heading


@dataclass(frozen=True)
class Travel:
    """How far the base has gone in all, in metres and radians."""

    driven: float = 0.0
    turned: float = 0.0

    def __add__(self, other: "Travel") -> "Travel":
        return Travel(self.driven + other.driven, self.turned + other.turned)


class PoseError:
    """Bounded, and changing smoothly as the base travels. At rest it stays as it is."""

    def __init__(self, rng: Generator, scale: float) -> None:
        self._amplitudes = scale * np.array(AMPLITUDES)
        self._rates = math.tau / rng.uniform(*WAVELENGTHS_M, (3, WAVES))
        self._phases = rng.uniform(0, math.tau, (3, WAVES))

    def reported(self, world_from_base: Array, travel: Travel) -> Array:
        """What the robot takes a true pose of its base to be."""
        return _offset(world_from_base, self._at(travel))

    def true(self, world_from_base: Array, travel: Travel) -> Array:
        """The inverse of `reported`."""
        return _offset(world_from_base, -self._at(travel))

    def _at(self, travel: Travel) -> Array:
        progress = travel.driven + np.array([[0], [0], [TURNING_M_PER_RAD * travel.turned]])
        return np.asarray(self._amplitudes * np.sin(self._rates * progress + self._phases).sum(1))


def _offset(pose: Array, error: Array) -> Array:
    moved: Array = planar_pose(0, 0, error[2]) @ pose
    moved[:2, 3] = pose[:2, 3] + error[:2]
    return moved
