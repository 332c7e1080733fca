"""Where small things seem to stand on tops, told in a millisecond from a few depth samples."""

import cv2
import numpy as np

from robomem.geometry import Array
from robomem.perception.view import View

_SLOPE = 0.15  # the greatest of a top
_LOWEST_TOP = 0.15  # metres above the floor
_CELL = 0.08  # metres, of the plan in which the tops' heights are kept
_RISE = 0.015, 0.3  # metres above a top
_WIDEST = 0.35  # radians that a small thing spans
_CLEAR = 0.025  # metres by which it is nearer than what is on both its sides


def bumps(view: View, stride: int) -> Array:
    """A mask of the samples `[::stride, ::stride]`."""
    x, y, z = cv2.split(view.points[::stride, ::stride])
    depth, valid = view.depth[::stride, ::stride], view.valid[::stride, ::stride]
    level = np.zeros(z.shape, bool)
    level[1:-1] = np.abs(z[2:] - z[:-2]) < _SLOPE * np.hypot(x[2:] - x[:-2], y[2:] - y[:-2])
    lowest = -np.inf if view.floor is None else view.floor + _LOWEST_TOP
    tops = _solid(level & valid & (z > lowest) & (z < view.eye[2]))
    if not tops.any():
        return tops
    rows, columns = (((v - v[valid].min()) / _CELL * valid).astype(int) for v in (x, y))
    plan = np.full((rows.max() + 1, columns.max() + 1), np.inf, np.float32)
    np.minimum.at(plan, (rows[tops], columns[tops]), z[tops])
    rise = z - cv2.erode(plan, np.ones((3, 3), np.uint8))[rows, columns]
    reach = int(_WIDEST * view.focal / stride) // 2 + 1
    wide, row = np.pad(depth, ((0, 0), (reach, reach))), np.ones((1, 2 * reach + 1), np.uint8)
    clear = cv2.morphologyEx(wide, cv2.MORPH_BLACKHAT, row)[:, reach:-reach] > _CLEAR
    return _solid(valid & clear & (rise > _RISE[0]) & (rise < _RISE[1]))


def _solid(mask: Array) -> Array:
    square = np.ones((2, 2), np.uint8)
    return cv2.dilate(cv2.erode(mask.view(np.uint8), square), square, anchor=(0, 0)) > 0
