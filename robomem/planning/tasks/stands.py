"""Where the base should stand for the arm to work at one of some points."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from robomem.geometry import Array
from robomem.planning.occupancy import Occupancy
from robomem.planning.routes import Routes

# Costs are on a scale on which 1 is a try that is likely to fail.
_A_METRE = 0.04  # of driving
_AT_THE_LIMIT = 0.5  # of the reach
_IN_THE_WAY = 1.5  # if all of the arm's lines are
_ASKEW = 3.0  # of standing at right angles to a face
_CROWDED = 1.0  # with no room at all for the gripper to rise in front of the base
_RISING = np.linspace(0.28, 0.43, 4)  # metres ahead of the base's centre
_WEIGHED = 400  # pairs of a point and a stand, whose lines are checked
_LINES = [(aside, up) for aside in (-0.08, 0.0, 0.08) for up in (0.06, 0.22)]
"""Metres from the point, of the level lines that stand for the arm on its way in."""


@dataclass(frozen=True, eq=False)
class Stand:
    """In the level frame."""

    xy: Array
    point: Array


@dataclass(frozen=True, eq=False)
class Aims:
    """Points (N, 3), any of which will do, with their costs and any ways that they face."""

    points: Array
    costs: Array
    fronts: Array | None = None


def faces(box: Array, inner: Array, eye: Array | None) -> Aims:
    """Points on a box's upright faces, each before a point inside.

    With the `eye` that saw it best, its front is sought: a wide face that this eye could see.
    """
    fronts, size = np.arange(4) * np.pi / 2, box[1] - box[0]
    outward = np.column_stack([np.cos(fronts), np.sin(fronts), 0 * fronts]).round()
    points = np.clip(inner + outward * size, *box)
    if eye is None:
        return Aims(points, np.zeros(4), fronts)
    widths, hidden = np.abs(outward[:, :2]) @ size[1::-1], ((eye - points) * outward).sum(1) < 0
    return Aims(points, 1 - widths / widths.max() + hidden / 2, fronts)


def choose_stand(
    occupancy: Occupancy,
    routes: Routes,
    aims: Aims,
    reach: tuple[float, float],
    costs: Callable[[Array, Array], Array] = lambda _, sides: 0 * sides,
) -> Stand | None:
    """None if no point is within reach of a place that the base can get to.

    Args:
        costs: Further ones, for points and the directions from those to their stands.
    """
    points = aims.points
    distances = cdist(points[:, :2], routes.places)
    which, where = np.nonzero((distances > reach[0]) & (distances < reach[1]))
    if not len(which):
        return None
    ways = routes.places[where] - points[which, :2]
    stretch = (2 * distances[which, where] - sum(reach)) / (reach[1] - reach[0])
    sides = np.arctan2(ways[:, 1], ways[:, 0])
    total = _A_METRE * routes.lengths[where] + _AT_THE_LIMIT * stretch**2
    total += aims.costs[which] + costs(points[which], sides)
    if aims.fronts is not None:
        total += _ASKEW * (1 - np.cos(sides - aims.fronts[which]))
    # The best of each direction, so that those which are weighed are not all behind one thing.
    order = np.argsort(total, kind="stable")
    bins = np.column_stack([sides // 0.15, points[which, :2] // 0.15])[order]
    best = order[np.sort(np.unique(bins, axis=0, return_index=True)[1])][:_WEIGHED]
    points, stands = points[which[best]], routes.places[where[best]]
    total = total[best] + _IN_THE_WAY * _obstructed(occupancy, points, stands)
    chosen = (total + _CROWDED * _crowding(occupancy, points, stands)).argmin()
    return Stand(stands[chosen], points[chosen])


def _obstructed(occupancy: Occupancy, points: Array, stands: Array) -> Array:
    """The share of the arm's lines that meet something."""
    ways = np.column_stack([stands - points[:, :2], np.zeros(len(points))])
    across = np.cross(ways, (0, 0, 1)) / np.linalg.norm(ways, axis=1, keepdims=True)
    ends = [points + aside * across + (0, 0, up) for aside, up in _LINES]
    return np.asarray(np.mean([~occupancy.in_sight(end + ways, end) for end in ends], axis=0))


def _crowding(occupancy: Occupancy, points: Array, stands: Array) -> Array:
    ahead = points[:, :2] - stands
    ahead /= np.linalg.norm(ahead, axis=1, keepdims=True)
    room = occupancy.distance_from(occupancy.blocked)
    cells = occupancy.cells(stands + _RISING[:, None, None] * ahead)
    return np.asarray((room[cells] <= occupancy.config.cell).mean(axis=0))
