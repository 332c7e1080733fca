"""What the depth cameras show within the arm's reach, without the robot itself."""

import numpy as np

from robomem.geometry import Array, transform
from robomem.policy.target import base_from_world_of
from robomem.robot import Observation

SIDE_PX = 160  # a wider picture is thinned to about this
_RANGE_M = 2.0
_SKIN_M = 0.003  # added to the robot's spheres, for the sensor's noise
_GROUP = 24  # spheres that share a quick test of their bounds


def cloud(observation: Observation, cameras: tuple[str, ...]) -> Array:
    """Rows of x, y and z in the base frame, and the square metres that the point stands for."""
    base_from_world, parts = base_from_world_of(observation), []
    for camera in cameras:
        frame = observation.frames[camera]
        assert frame.depth is not None and frame.world_from_camera is not None
        stride, lens = max(1, round(frame.depth.shape[1] / SIDE_PX)), frame.intrinsics
        depth = frame.depth[::stride, ::stride]
        rows, columns = np.nonzero((depth > 0) & (depth < _RANGE_M))
        z = depth[rows, columns]
        x, y = (columns * stride - lens.cx) / lens.fx, (rows * stride - lens.cy) / lens.fy
        points = transform(
            base_from_world @ frame.world_from_camera, np.column_stack([x * z, y * z, z])
        )
        parts.append(np.column_stack([points, z**2 * stride**2 / abs(lens.fx * lens.fy)]))
    # By column, since all that follows compares one coordinate of every point.
    seen = np.concatenate(parts).T.astype(np.float32, order="C")
    if observation.body is not None:
        seen = seen.compress(~_on_body(seen[:3], observation.body), axis=1)
    return seen.T


def within(points: Array, low: Array, high: Array) -> Array:
    """The rows of a cloud that lie in a box."""
    columns = points.T
    return np.asarray(columns.compress(_in_box(columns, low, high), axis=1).T)


def _in_box(columns: Array, low: Array, high: Array) -> Array:
    inside = np.ones(columns.shape[1], bool)
    for values, least, most in zip(columns[:3], low.tolist(), high.tolist(), strict=True):
        inside &= (values >= least) & (values < most)
    return inside


def _on_body(columns: Array, spheres: Array) -> Array:
    centres, radii = spheres[:, :3], spheres[:, 3:] + _SKIN_M
    lows, highs = centres - radii, centres + radii
    about = np.flatnonzero(_in_box(columns, lows.min(axis=0), highs.max(axis=0)))
    points = columns.take(about, axis=1)
    # A point p is in a sphere if 2 c.p - p.p > c.c - r.r, which is one product for many of each.
    points = np.vstack([points, np.square(points).sum(axis=0)])
    planes = np.column_stack([2 * centres, -np.ones(len(centres))]).astype(np.float32)
    least = (np.square(centres).sum(axis=1, keepdims=True) - radii**2).astype(np.float32)
    covered = np.zeros(columns.shape[1], bool)
    for start in range(0, len(spheres), _GROUP):
        group = slice(start, start + _GROUP)
        near = np.flatnonzero(_in_box(points, lows[group].min(axis=0), highs[group].max(axis=0)))
        inside = (planes[group] @ points.take(near, axis=1) > least[group]).any(axis=0)
        covered[about[near[inside]]] = True
    return covered
