"""Boxes along the axes, in two or three dimensions: arrays (..., 2, D) of low and high corners."""

import numpy as np

from robomem.geometry import Array


def around(points: Array) -> Array:
    """The box round some points (N, D)."""
    columns = np.ascontiguousarray(points.T)  # reduces several times faster
    return np.array([columns.min(axis=1), columns.max(axis=1)])


def grown(boxes: Array, margin: float | tuple[float, ...]) -> Array:
    """Larger on every side by a margin, which may differ between the axes."""
    return np.asarray(boxes + np.array([[-1.0], [1.0]]) * margin)


def moved(pose: Array, boxes: Array) -> Array:
    """The boxes round some boxes that a 4x4 pose has moved."""
    size = boxes.shape[-1]
    rotation = pose[:size, :size]
    centre = boxes.mean(axis=-2) @ rotation.T + pose[:size, 3]
    half = (boxes[..., 1, :] - boxes[..., 0, :]) / 2 @ np.abs(rotation).T
    return np.stack([centre - half, centre + half], axis=-2)


def gaps(some: Array, others: Array) -> Array:
    """The widest gap along an axis (N, M) between N and M boxes. Negative where they overlap."""
    a, b = some[:, None], others[None]
    return np.asarray(np.maximum(a[:, :, 0] - b[:, :, 1], b[:, :, 0] - a[:, :, 1]).max(axis=-1))


def distance(boxes: Array, points: Array) -> Array:
    """From boxes to points (..., D), broadcast against each other. 0 inside."""
    outside = np.maximum(np.maximum(boxes[..., 0, :] - points, points - boxes[..., 1, :]), 0)
    return np.asarray(np.sqrt((outside**2).sum(axis=-1)))


def in_sight(point: Array, eyes: Array, boxes: Array) -> Array:
    """Whether the line from a point to each of the eyes (N, D) misses all the boxes."""
    rays = (eyes - point)[:, None]
    rays = np.where(np.abs(rays) < 1e-9, 1e-9, rays)
    low, high = (boxes[:, 0] - point) / rays, (boxes[:, 1] - point) / rays
    enters, exits = np.minimum(low, high).max(axis=-1), np.maximum(low, high).min(axis=-1)
    return np.asarray(~((enters < exits) & (exits > 0) & (enters < 1)).any(axis=-1))
