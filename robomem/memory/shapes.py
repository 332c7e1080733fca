"""A track's shape, from the points of its sightings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from robomem.geometry import Array
from robomem.perception.regions import extent
from robomem.perception.segments import thin

_MARGIN = 0.03  # metres
_REACH = 0.8  # of its seen width: how far a thing may go on from the middle of its seen side
_STANDING = 0.4  # the share of the evidence that must show a thing standing for it to be small
_BESIDE = 0.2  # the share of a view that lies on another, below which they show two pieces
_AS_GOOD = 0.75  # of the best view's quality


class Cloud(NamedTuple):
    """A sighting's points in the level frame."""

    points: Array
    quality: float
    stands: bool


def surface(clouds: Sequence[Cloud]) -> tuple[Array, Array, float]:
    """Cube centres over a thing, their weights and their spacing. `clouds` come best first."""
    standing = [cloud for cloud in clouds if cloud.stands]
    if sum(c.quality for c in standing) > _STANDING * sum(c.quality for c in clouds):
        clouds = [_trimmed(cloud, standing[0]) for cloud in clouds]
    weights = np.repeat([c.quality for c in clouds], [len(c.points) for c in clouds])
    return thin(np.concatenate([c.points for c in clouds]), most=1000, weights=weights)


def bounds(points: Array, weights: Array) -> tuple[Array, Array]:
    """Weighted percentiles of each axis, which a few stray points do not move."""
    order = np.argsort(points, axis=0, kind="stable")
    reached = np.cumsum(weights[order], axis=0) / weights.sum()
    low, high = (order[(reached >= p).argmax(axis=0), range(3)] for p in (0.015, 0.985))
    return points[low, range(3)], points[high, range(3)]


def _trimmed(cloud: Cloud, clean: Cloud) -> Cloud:
    """Without the table or the neighbour that a poorer view took in.

    What is above the clean view stays: that may have shown only the foot of a lamp. So does a view
    of another piece, which lies beside the clean one.
    """
    if cloud.stands and cloud.quality >= _AS_GOOD * clean.quality:
        return cloud
    low, high = clean.points.min(axis=0), clean.points.max(axis=0)
    aside = np.linalg.norm(cloud.points[:, :2] - (low + high)[:2] / 2, axis=1)
    near = aside < _REACH * extent(clean.points * (1, 1, 0)) + _MARGIN
    if cloud.stands and near.mean() < _BESIDE:
        return cloud
    heights = cloud.points[:, 2]
    kept = (near & (heights > low[2] - _MARGIN / 2)) | (heights > high[2] + _MARGIN)
    return cloud._replace(points=cloud.points[kept])
