"""The shortest safe ways from where the robot stands, over floor that it has seen."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from robomem.geometry import Array
from robomem.planning.occupancy import Occupancy

_COMFORT = 0.15  # metres of further clearance that a route keeps where it costs little
_OVERHANG = 0.15  # metres by which something tall may spread above the camera's view, as lamps do
_WAY_OUT = 0.5  # metres round the start within which it may be as tight as the start itself


class Routes:
    """Each route keeps the base's centre `clearance` metres from obstacles and unseen floor.

    Args:
        floor: The cells that may be driven on, in place of the open floor.

    Attributes:
        places: (N, 2) every cell that can be reached, and is a safe place to stop.
        lengths: (N,) metres to each, counting tight stretches as longer.
    """

    def __init__(
        self, occupancy: Occupancy, start: Array, clearance: float, floor: Array | None = None
    ) -> None:
        self._occupancy, self._start, cell = occupancy, start, occupancy.config.cell
        self._room = occupancy.distance_from(~(occupancy.open_floor() if floor is None else floor))
        self._ease = np.minimum(self._room, occupancy.distance_from(occupancy.tall()) - _OVERHANG)
        here = occupancy.cells(start)
        cells = np.argwhere(self._room > 0)
        room = self._room[tuple(cells.T)]
        leaving = np.linalg.norm(occupancy.centres(cells) - start, axis=1) < _WAY_OUT
        passable = (room >= clearance) | (leaving & (room >= self._room[here]))
        cells = np.unique(np.vstack([here, cells[passable]]), axis=0)
        self._wanted = clearance + _COMFORT
        tightness = np.maximum(self._wanted - self._ease[tuple(cells.T)], 0) / _COMFORT
        lengths, self._previous = dijkstra(
            _links(cells, 1 + tightness) * cell,
            directed=False,
            indices=int(np.argmax((cells == np.array(here)).all(axis=1))),
            return_predecessors=True,
        )
        self._centres = occupancy.centres(cells)
        self._nodes = np.flatnonzero(
            np.isfinite(lengths) & (self._ease[tuple(cells.T)] >= clearance)
        )
        self.places, self.lengths = self._centres[self._nodes], lengths[self._nodes]

    def to(self, goal: Array, within: float = 0.2) -> Array | None:
        """Waypoints (N, 2) to the place nearest `goal`; None if that is not `within` metres."""
        off = np.linalg.norm(self.places - goal, axis=1)
        if not (off <= within).any():
            return None
        path = [self._nodes[off.argmin()]]
        while self._previous[path[-1]] >= 0:
            path.append(self._previous[path[-1]])
        return self._straightened(np.vstack([self._start, self._centres[path[-2::-1]]]))

    def _straightened(self, path: Array) -> Array:
        """Cut each corner whose short cut is hardly tighter than the stretch that it replaces."""
        grids = np.stack([self._room, self._ease], axis=-1)
        rooms = grids[self._occupancy.cells(path)].clip(max=self._wanted - _COMFORT / 2)
        corners = [0]
        while (start := corners[-1]) < len(path) - 1:
            for end in range(len(path) - 1, start, -1):
                line = self._occupancy.cells(np.linspace(path[start], path[end], 4 * (end - start)))
                if (grids[line] >= rooms[start : end + 1].min(axis=0) - 0.01).all():
                    break
            corners.append(end)
        waypoints: Array = path[corners[1:]]
        return waypoints


def _links(cells: Array, costs: Array) -> coo_array:
    """The graph that joins each cell to those of its eight neighbours that are listed."""
    index = np.full(cells.max(axis=0) + 2, -1)  # the spare row and column also serve index -1
    index[tuple(cells.T)] = np.arange(len(cells))
    starts, ends, lengths = [], [], []
    for step in ((0, 1), (1, 0), (1, 1), (1, -1)):
        neighbours = index[tuple((cells + step).T)]
        starts.append(np.flatnonzero(neighbours >= 0))
        ends.append(neighbours[starts[-1]])
        lengths.append(np.hypot(*step) * (costs[starts[-1]] + costs[ends[-1]]) / 2)
    pairs = np.concatenate(starts), np.concatenate(ends)
    return coo_array((np.concatenate(lengths), pairs), shape=(len(cells),) * 2)
