"""Looking at a destination for room to set a thing down."""

import math
from collections.abc import Callable

import numpy as np

from robomem.geometry import Array
from robomem.perception.view import View
from robomem.planning.recall.answer import called
from robomem.planning.tasks.config import ArmConfig
from robomem.planning.tasks.critic import Setback
from robomem.planning.tasks.spots import free_spots
from robomem.planning.tasks.stands import Aims, choose_stand
from robomem.planning.tasks.whereto import Destination
from robomem.skills.approaching import SLACK_M
from robomem.skills.patrol import Patrol

_CRAMPED = 0.4  # the cost of the tightest spot, on the scale of `stands`
_OFF_A_METRE = 4.0  # of a spot from the point that is wanted
_SQUEEZED = 0.6  # of the room for it at any angle, which is tried last
_SHIFT_M = 0.3  # by which a spot may change once the base has arrived
_INSET_M, _PITCH_M = 0.16, 0.1  # of the points on a top that it may make for, before it has looked
_SEEN_FROM_M = 1.5  # within which a surface is looked at from where the robot is


class Survey:
    """For a thing whose sides in the level frame are `size`."""

    def __init__(self, patrol: Patrol, where: Destination, size: Array, arm: ArmConfig) -> None:
        self._patrol, self._pilot, self._where = patrol, patrol.pilot, where
        self._size, self._arm, self._views = size, arm, list[View]()
        self._radius = float(size[:2].max()) / 2

    def room(self) -> Aims | None:
        """Look until some is seen: from here if near, from within reach, then all over."""
        where, centre = self._where, self._where.centre
        if where.is_vessel:
            return self._spots()
        near = math.dist(self._pilot.position, centre[:2]) < _SEEN_FROM_M
        looks: list[tuple[Callable[[Array], bool], Array]] = []
        if near:
            looks.append((self._patrol.examine, centre))
        looks.append((self._look_from_within_reach, centre))
        for way in (0, 1, -1):
            point = centre + way * (where.high - where.low) * (1, 1, 0) / 3
            looks.append((self._patrol.inspect, point.clip(where.low, where.high)))
        for look, point in looks:
            if look(point):
                self._views.append(self._pilot.view)
                if len((spots := self._spots()).points):
                    return spots
        self._radius = _SQUEEZED * self._radius
        return spots if self._views and len((spots := self._spots()).points) else None

    def still_free(self, spot: Array) -> Array:
        """The best spot in reach that is near the planned one, by a look from the stand too."""
        self._pilot.look_at(spot)
        self._pilot.sense("glance")
        self._views.append(self._pilot.view)
        spots, (nearest, farthest) = self._spots(), self._arm.reach
        away = np.linalg.norm(spots.points[:, :2] - self._pilot.position, axis=1)
        off = np.linalg.norm(spots.points - spot, axis=1)
        fit = (away > nearest - SLACK_M) & (away < farthest + SLACK_M) & (off < _SHIFT_M)
        if not fit.any():
            raise Setback(f"the spot that I chose at {called(self._where.place)} is not free")
        costs = np.where(fit, spots.costs + _OFF_A_METRE * off, np.inf)
        return np.asarray(spots.points[costs.argmin()])

    def _look_from_within_reach(self, centre: Array) -> bool:
        """If there is room where it looks, the robot need not move again."""
        where, pilot = self._where, self._pilot
        points = centre[None]
        if where.wanted is None:
            inner = np.maximum((where.high - where.low)[:2] / 2 - _INSET_M, 0)
            xs, ys = (np.linspace(-half, half, 1 + int(2 * half / _PITCH_M)) for half in inner)
            points = centre + np.array([(x, y, 0) for x in xs for y in ys])
        aims = Aims(points, np.zeros(len(points)))
        stand = choose_stand(pilot.occupancy, pilot.routes(), aims, self._arm.reach)
        return stand is not None and self._patrol.inspect(stand.point, stand.xy)

    def _spots(self) -> Aims:
        where, size = self._where, self._size
        if where.is_vessel:
            return Aims(where.centre[None], np.zeros(1))
        lowest, highest = self._pilot.occupancy.floor_height + np.array(self._arm.heights)
        low = np.append(where.low[:2], max(where.low[2], lowest))
        high = np.append(where.high[:2], min(where.high[2], highest))
        spots = free_spots(self._views, low, high, self._radius, size[2])
        costs = _CRAMPED * spots.tightness
        if where.wanted is not None:
            costs += _OFF_A_METRE * np.linalg.norm((spots.points - where.wanted)[:, :2], axis=1)
        return Aims(spots.points, costs)
