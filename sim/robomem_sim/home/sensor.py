"""The head's RGB-D camera: its calibration and its flaws."""

import math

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


def intrinsics(width: int, height: int) -> Intrinsics:
    """The pinhole that the renderer uses, with pixel centres at whole numbers."""
    focal = height / 2 / math.tan(math.radians(VERTICAL_FOV_DEG) / 2)
    return Intrinsics(focal, focal, (width - 1) / 2, (height - 1) / 2)


def measure_color(color: Array) -> Array:
    """The picture through a slightly soft lens, which hides the renderer's jagged edges."""
    return cv2.GaussianBlur(color, (3, 3), LENS_BLUR_PX)


def measure_depth(depth: Array, noise: float, rng: Generator) -> Array:
    """What the sensor reports for an exact, positive depth picture. 0 is no reading."""
    valid = (depth >= RANGE_M[0]) & (depth <= RANGE_M[1])
    if noise:
        # Inverse depth is linear across a plane, so slanted surfaces are not taken for edges.
        edges = np.abs(cv2.Laplacian(1 / depth, cv2.CV_32F)) * depth > EDGE_JUMP
        valid[edges] &= rng.random(np.count_nonzero(edges)) >= EDGE_DROPOUT
        deviation = noise * (NOISE_FLOOR_M + NOISE_PER_M * depth**2)
        depth = depth + deviation * rng.standard_normal(depth.shape, dtype=np.float32)
    return np.where(valid, depth, 0)
