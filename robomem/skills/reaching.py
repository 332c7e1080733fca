"""Driving to a place that the map does not hold yet."""

import math
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from robomem.geometry import Array
from robomem.planning.routes import Routes
from robomem.planning.viewpoints import Viewpoints
from robomem.skills.motion import Pilot

_FRUITLESS = 8  # tries in a row that show no more floor
_MORE_FLOOR = 0.1  # square metres
_AHEAD = 1.2  # metres along the way, beyond the map's edge, at which it also looks
_GIVEN_UP = 0.15  # metres round a spot whose floor would not show


class Reach:
    """Plans as if all unseen floor were open, drives as far as it has been seen, and looks on."""

    def __init__(self, pilot: Pilot, viewpoints: Viewpoints) -> None:
        self._pilot, self._viewpoints, self._grid = pilot, viewpoints, pilot.occupancy
        self._unseeable = np.zeros((0, 2))

    def to(self, goal: Array, within: float) -> bool:
        """Get as near as can be. Gives whether that is `within` metres."""
        pilot, fruitless, most = self._pilot, 0, 0.0
        while fruitless < _FRUITLESS:
            routes = pilot.routes()
            if routes.to(goal) is None and (unseen := self._next_to_see(goal, within, routes)):
                self._look(*unseen, routes)
            elif (route := routes.to(goal, within)) is None or pilot.travel(route[-1]):
                break
            area = self._grid.open_area()
            fruitless, most = (0, area) if area > most + _MORE_FLOOR else (fruitless + 1, most)
        return math.dist(pilot.position, goal) <= within

    def _next_to_see(
        self, goal: Array, within: float, routes: Routes
    ) -> tuple[Array, Array] | None:
        """The first unseen floor that the hoped-for way needs, and a point further along it."""
        grid, pilot = self._grid, self._pilot
        unseen = ~grid.open_floor() & ~grid.blocked
        closed = grid.blocked.copy()
        closed[grid.cells(self._unseeable)] |= unseen[grid.cells(self._unseeable)]
        # A goal beyond the grid is headed for by the nearest cell of its rim.
        target = grid.centres(np.array(grid.cells(goal)))
        route = pilot.routes(~closed).to(target, within)
        if route is None or not unseen.any():
            return None
        way = _samples(np.vstack([pilot.position, route]), grid.config.cell)
        known = np.flatnonzero(KDTree(routes.places).query(way)[0] < grid.config.cell)
        way, spots = way[known.max(initial=0) :], grid.centres(np.argwhere(unseen))
        distances, nearest = KDTree(spots).query(way)
        if not len(needed := np.flatnonzero(distances < pilot.clearance + grid.config.cell)):
            return None
        further = min(needed[0] + round(_AHEAD / grid.config.cell), len(way) - 1)
        return spots[nearest[needed[0]]], way[further]

    def _look(self, spot: Array, further: Array, routes: Routes) -> None:
        pilot, grid = self._pilot, self._grid
        point, beyond = (np.append(xy, grid.floor_height + 0.02) for xy in (spot, further))
        if (stand := self._viewpoints.stand_for(point, routes, pilot.view.eye[2])) is not None:
            pilot.travel(stand)
        for aim in (point, beyond):
            pilot.look_at(aim)
            pilot.sense()
        if not (grid.open_floor() | grid.blocked)[grid.cells(spot)]:
            steps = np.arange(-_GIVEN_UP, _GIVEN_UP + 1e-6, grid.config.cell)
            square = spot + np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
            self._unseeable = np.vstack([self._unseeable, square])


def _samples(corners: Array, spacing: float) -> Array:
    legs = (np.linspace(a, b, 2 + int(math.dist(a, b) / spacing)) for a, b in pairwise(corners))
    return np.vstack([*legs])
