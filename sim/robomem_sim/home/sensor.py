"""The robot's RGB-D cameras: their calibration and their flaws."""

import math
from functools import lru_cache
from statistics import NormalDist

import cv2
import numpy as np
from numpy.random import Generator

from robomem.frame import Intrinsics
from robomem.geometry import Array

VERTICAL_FOV_DEG = 55.0
LENS_BLUR_PX = 0.55
RANGE_M = (0.15, 8.0)
NOISE_FLOOR_M = 0.001
NOISE_PER_M = 0.0012  # times the squared range, as in any camera that triangulates
EDGE_JUMP = 0.03  # a step in depth, as a share of the range, that confuses the sensor
EDGE_DROPOUT = 0.6  # the share of pixels beside such a step that get no reading


def intrinsics(width: int, height: int, fov_deg: float = VERTICAL_FOV_DEG) -> Intrinsics:
    """The pinhole that the renderer uses, with pixel centres at whole numbers."""
    focal = height / 2 / math.tan(math.radians(fov_deg) / 2)
    return Intrinsics(focal, focal, (width - 1) / 2, (height - 1) / 2)


def measure_color(color: Array) -> Array:
    """The picture through a slightly soft lens, which hides the renderer's jagged edges."""
    return cv2.GaussianBlur(color, (3, 3), LENS_BLUR_PX)


def measure_depth(
    depth: Array, noise: float, rng: Generator, range_m: tuple[float, float] = RANGE_M
) -> Array:
    """What the sensor reports for an exact, positive depth picture. 0 is no reading."""
    lost = (depth < range_m[0]) | (depth > range_m[1])
    if noise:
        # Inverse depth is linear across a plane, so slanted surfaces are not taken for edges.
        edges = np.abs(cv2.Laplacian(1 / depth, cv2.CV_32F)) * depth > EDGE_JUMP
        lost |= edges & (_normal(rng, depth.shape) < NormalDist().inv_cdf(EDGE_DROPOUT))
        deviation = np.square(depth)
        deviation *= noise * NOISE_PER_M
        deviation += noise * NOISE_FLOOR_M
        deviation *= _normal(rng, depth.shape)
        depth = np.add(depth, deviation, out=deviation)
    return np.where(lost, np.float32(0), depth)


def _normal(rng: Generator, shape: tuple[int, ...]) -> Array:
    """Standard normal noise, cut from a stock at random: drawing it anew costs milliseconds."""
    size = math.prod(shape)
    start = rng.integers(size)
    return _stock(2 * size)[start : start + size].reshape(shape)


@lru_cache(maxsize=2)
def _stock(size: int) -> Array:
    return np.random.default_rng(0).standard_normal(size, dtype=np.float32)
