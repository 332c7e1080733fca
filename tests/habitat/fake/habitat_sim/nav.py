"""A navmesh of square cells on the tops of the boxes that a scene calls walkable."""

import json
import math
from pathlib import Path

import numpy as np
from magnum import Vector3, exactly

from habitat_sim.specs import Record

_CELL = 0.05


class NavMeshSettings(Record):
    cell_height = 0.2
    agent_height = 1.5
    agent_radius = 0.1
    agent_max_climb = 0.2
    include_static_objects = False

    def set_defaults(self):
        self.__dict__.clear()


class PathFinder:
    __slots__ = ("_islands",)

    def __init__(self):
        self._islands = []

    @property
    def num_islands(self):
        return len(self._islands)

    def load_nav_mesh(self, path):
        """Such a file holds one rectangle."""
        try:
            y, x0, z0, x1, z1 = json.loads(Path(path).read_text())
        except ValueError:
            return False
        self._islands = [(y, set(map(tuple, _cells(x0, z0, x1, z1).tolist())))]
        return True

    def build_navmesh_vertices(self, island_index=-1):
        y, cells = self._islands[island_index]
        vertices = []
        for i, k in sorted(cells):
            if (i, k - 1) not in cells:
                end = next(n for n in range(k, k + len(cells) + 1) if (i, n) not in cells)
                quad = (i, k), (i, end), (i + 1, end), (i, k), (i + 1, end), (i + 1, k)
                vertices += [Vector3(a * _CELL, y, b * _CELL) for a, b in quad]
        return vertices

    def build_navmesh_vertex_indices(self, island_index=-1):
        return list(range(len(self.build_navmesh_vertices(island_index))))

    def snap_point(self, point, island_index=-1):
        return Vector3(self._nearest(np.array(exactly(Vector3, point), float))[0].tolist())

    def try_step_no_sliding(self, start, end):
        start, end = (np.array(exactly(Vector3, point), float) for point in (start, end))
        reached, cells = self._nearest(start)
        if self._nearest(end)[1] is cells:
            for x, _, z in np.linspace(start, end, 50)[1:]:
                if (math.floor(x / _CELL), math.floor(z / _CELL)) not in cells:
                    break
                reached = np.array([x, reached[1], z])
        return Vector3(reached.tolist())

    def _nearest(self, point):
        best = np.full(3, np.nan), None
        for y, cells in self._islands:
            x, z = point[[0, 2]]
            if (math.floor(x / _CELL), math.floor(z / _CELL)) not in cells:
                centres = (np.array(list(cells)) + 0.5) * _CELL
                x, z = centres[np.hypot(*(centres - (x, z)).T).argmin()]
            found = np.array([x, y, z])
            near = (np.abs(found - point) <= (2, 4, 2)).all()
            if near and not math.dist(best[0], point) <= math.dist(found, point):
                best = found, cells
        return best

    def _build(self, floors, obstacles, settings):
        self._islands, radius = [], settings.agent_radius
        for low, high in floors:
            cells = _cells(low[0] + radius, low[2] + radius, high[0] - radius, high[2] - radius)
            for near, far in obstacles:
                if settings.agent_max_climb < far[1] - high[1] and (
                    near[1] - high[1] < settings.agent_height
                ):
                    centres = (cells + 0.5) * _CELL
                    gaps = centres - np.clip(centres, near[[0, 2]], far[[0, 2]])
                    cells = cells[np.hypot(*gaps.T) > radius]
            for island in _connected(set(map(tuple, cells.tolist()))):
                self._islands.append((float(high[1]) + settings.cell_height, island))
        return bool(self._islands)


def _cells(*bounds):
    i0, k0, i1, k1 = (round(float(value) / _CELL) for value in bounds)
    return np.mgrid[i0 : max(i0, i1), k0 : max(k0, k1)].reshape(2, -1).T


def _connected(left):
    while left:
        island = edge = {min(left)}
        while edge:
            left -= edge
            steps = (1, 0), (-1, 0), (0, 1), (0, -1)
            edge = {(i + a, k + b) for i, k in edge for a, b in steps} & left
            island |= edge
        yield island
