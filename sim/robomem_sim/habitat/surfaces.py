"""Where a thing can stand, by rays cast at all that is not portable. Physics is never stepped."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from robomem.geometry import Array
from robomem_sim.habitat import axes
from robomem_sim.habitat.floor import grid
from robomem_sim.habitat.inventory import RESTING_M, Item
from robomem_sim.habitat.link import Link

_LEVEL_M = 0.02  # between the heights under a thing's corners
_FLOATING_M = 0.3  # by which a navmesh may be off the floor
_CEILING_M = 6.0
_SURVEY_M = 1.8  # above the floor: below the ceiling, and above most furniture
_HANDY_M = (0.25, 1.3)  # above the floor
_FOOTPRINT = np.array([(0, 0, 0), (1, 1, 0), (1, -1, 0), (-1, 1, 0), (-1, -1, 0)]) / 2
_BATCH = 2000  # rays, so that each call ends well within the timeout
_UP = np.array([0.0, 0.0, 1.0])


class Surfaces:
    """Without Bullet no ray hits anything."""

    def __init__(self, link: Link, bullet: bool, portable: list[Item]) -> None:
        self._link, self._bullet = link, bullet
        self._through = [item.number for item in portable]

    def floor_under(self, point: Array) -> float:
        """Of a point on the navmesh."""
        height = self._cast(point + _FLOATING_M * _UP, -2 * _FLOATING_M * _UP)[2]
        return float(point[2] if np.isnan(height) else height)

    def roofed(self, points: Array) -> Array:
        return np.asarray(np.isfinite(self._cast(points + _UP, _CEILING_M * _UP)[:, 2]))

    def raised(self, floor: Array, reach: float) -> Array:
        """Points (N, 3) on what is of a handy height, and within reach of these cells of floor."""
        flat = grid(floor.min(axis=0) - reach, floor.max(axis=0) + reach)
        away, nearest = KDTree(floor[:, :2]).query(flat)
        feet = np.column_stack([flat, floor[nearest, 2]])[away < reach]
        hits = self._cast(feet + _SURVEY_M * _UP, (_HANDY_M[0] - _SURVEY_M) * _UP)
        return np.asarray(hits[hits[:, 2] - feet[:, 2] < _HANDY_M[1]])

    def rests(self, item: Item, spots: Array, others: list[Item]) -> Array:
        """Where its foot comes to rest (M, 3), for those of the spots (N, 3) that have room."""
        corners, height = _FOOTPRINT * item.size, item.size[2]
        above = spots[:, None] + corners + (height + RESTING_M) * _UP
        under = self._cast(above, -(height + 2 * RESTING_M) * _UP)[..., 2]
        feet = np.column_stack([spots[:, :2], under.max(axis=1)])
        feet = feet[(np.ptp(under, axis=1) < _LEVEL_M) & (feet[:, 2] < spots[:, 2] + RESTING_M)]
        # A ray that starts inside a wall does not see it, so some also go outwards.
        middles = feet[:, None] + max(height / 2, _LEVEL_M) * _UP
        feet = feet[np.isnan(self._cast(middles, corners[1:])).all(axis=(1, 2))]
        for other in others:
            apart = np.abs(feet + height / 2 * _UP - other.box.mean(axis=0))
            feet = feet[(apart >= (item.size + other.size) / 2).any(axis=1)]
        return np.asarray(feet)

    def _cast(self, starts: ArrayLike, spans: ArrayLike) -> Array:
        """The first hits (..., 3), or NaN."""
        rays = np.array(np.broadcast_arrays(axes.theirs(starts), axes.theirs(spans)))
        flat = rays.reshape(2, -1, 3)
        hits = np.full(flat.shape[1:], np.nan)
        for first in range(0, len(hits) * self._bullet, _BATCH):
            starts, spans = flat[:, first : first + _BATCH]
            found = self._link.call("cast", starts=starts, spans=spans, through=self._through)
            hits[first : first + _BATCH] = found
        return axes.ours(hits).reshape(rays.shape[1:])


def on_top(points: Array, item: Item) -> Array:
    """Those of the points that are on the top of its box, as a table's are and a sofa's not."""
    low, high = item.box
    within = ((low[:2] < points[:, :2]) & (points[:, :2] < high[:2])).all(axis=1)
    return np.asarray(points[within & (np.abs(points[:, 2] - high[2]) < RESTING_M)])
