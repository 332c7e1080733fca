"""Whether depth is registered to colour: its edges should lie on the picture's."""

from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

from robomem.frame import Frame
from robomem.geometry import Array
from robomem.logs.problems import Findings

_WIDTH = 320  # pixels at which they are compared
_JUMP = 0.06  # of the distance, that makes an edge
_POINTS, _FEWEST = 600, 40  # of a frame's edges
_ZOOMS = np.geomspace(1 / 1.5, 1.5, 21)
_BASELINES = np.linspace(-0.1, 0.1, 21)  # m
_NEAR = 1.5  # pixels by which edges may be moved and still count as in place
_FAR = 6.5  # pixels; good cameras are off by up to 6
_MET = 0.2  # more contrast than at a typical move, with which edges are seen to meet
_AS_GOOD = 0.8  # the share of that gain which they must have in place


def check_registration(frames: Sequence[Frame], findings: Findings) -> None:
    """Try the depth camera with another field of view, and a little to any side."""
    moves = np.array([*product(_ZOOMS, _BASELINES, [0]), *product(_ZOOMS, [0], _BASELINES)])
    tried = [each for frame in frames if (each := _contrasts(frame, moves)) is not None]
    if len(tried) < 2:
        return
    contrast, shift = np.mean(tried, axis=0)
    gains, best = contrast - np.median(contrast), contrast.argmax()
    far = shift[best] > _FAR and gains[best] > _MET
    if far and gains[shift <= _NEAR].max() < _AS_GOOD * gains[best]:
        findings.warn(
            "unregistered_depth",
            f"Edges in depth lie about {shift[best] / _WIDTH:.0%} of the picture's width from "
            "those in colour, so things may get their neighbours' names. Give depth aligned to "
            "colour, or in a bag the depth camera's own CameraInfo and its tf to the colour one.",
        )


def _contrasts(frame: Frame, moves: Array) -> tuple[Array, Array] | None:
    """For each move: the colour's contrast under the depth's edges, and how far it takes those."""
    assert frame.depth is not None
    height, width = frame.depth.shape
    size = _WIDTH, int(np.clip(height * _WIDTH / width, 8, 4 * _WIDTH))
    camera = frame.intrinsics.scaled(size[0] / width, size[1] / height)
    depth = cv2.resize(frame.depth, size, interpolation=cv2.INTER_NEAREST_EXACT)
    # A sensor's shadow beside an edge hides what is behind it.
    depth = np.where(depth > 0, depth, cv2.dilate(depth, np.ones((7, 7), np.uint8)))
    behind = cv2.dilate(depth, np.ones((3, 3), np.uint8))
    rows, columns = np.nonzero((depth > 0) & (behind > (1 + _JUMP) * depth))
    color = cv2.GaussianBlur(cv2.resize(frame.color, size).astype(np.float32), (0, 0), 1)
    contrast = np.hypot(cv2.Sobel(color, -1, 1, 0), cv2.Sobel(color, -1, 0, 1)).max(axis=-1)
    if len(rows) < _FEWEST or contrast.max() < 10:
        return None
    contrast /= cv2.blur(contrast, (21, 21)) + 10
    rows, columns = (each[:: 1 + len(each) // _POINTS] for each in (rows, columns))
    (zoom, right, down), z = moves.T[..., None], depth[rows, columns]
    x = (columns - camera.cx) * zoom + camera.cx + camera.fx * right / z
    y = (rows - camera.cy) * zoom + camera.cy + camera.fy * down / z
    met = cv2.remap(contrast, x.astype("f4"), y.astype("f4"), cv2.INTER_LINEAR, borderValue=0.5)
    return met.mean(axis=1), np.hypot(x - columns, y - rows).mean(axis=1)
