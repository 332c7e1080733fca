"""Where the robot can drive, from the depth that it has seen."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import Field
from scipy.ndimage import distance_transform_edt
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from robomem.geometry import Array
from robomem.memory.keyframes import Keyframe
from robomem.settings import Settings


class FloorConfig(Settings):
    cell: float = Field(0.05, gt=0)
    """Metres a side."""
    step: float = Field(0.08, gt=0)
    """Metres above the floor from which something is in the way."""
    headroom: float = Field(1.5, gt=0)
    """Metres above the floor up to which it is."""
    margin: float = Field(0.1, ge=0)
    """Metres kept between the base's edge and anything in the way or unseen."""
    blind_radius: float = Field(0.6, ge=0)
    """Metres round the robot that it cannot see, and takes for floor unless shown otherwise."""
    max_range: float = Field(4.0, gt=0)
    """Metres beyond which depth is not trusted."""


@dataclass(frozen=True, eq=False)
class FloorMap:
    """A grid over the level frame, indexed [x, y]. A cell neither floor nor blocked is unseen."""

    origin: Array
    floor: Array
    blocked: Array
    config: FloorConfig

    @classmethod
    def build(
        cls, keyframes: Iterable[Keyframe], floor_height: float, visited: Array, config: FloorConfig
    ) -> "FloorMap":
        """`visited` (N, 2) holds places where the robot has stood."""
        points = np.concatenate(
            [np.zeros((0, 3)), *(k.surface(config.max_range)[0] for k in keyframes)]
        )
        everything = np.concatenate([points[:, :2], visited])
        origin = everything.min(axis=0) - config.blind_radius - config.cell
        shape = np.ceil((everything.max(axis=0) + config.blind_radius - origin) / config.cell) + 2

        def count(xy: Array) -> Array:
            counts = np.zeros(shape.astype(int), np.int32)
            np.add.at(counts, tuple(((xy - origin) / config.cell).astype(int).T), 1)
            return counts

        height = points[:, 2] - floor_height
        blocked = count(points[(height > config.step) & (height < config.headroom), :2]) > 1
        seen = (count(points[np.abs(height) <= config.step, :2]) > 0).astype(np.uint8)
        floor = cv2.morphologyEx(seen, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8)) > 0
        floor |= distance_transform_edt(count(visited) == 0) * config.cell < config.blind_radius
        return cls(origin, floor & ~blocked, blocked, config)

    def route(self, start: Array, target: Array, radius: float, distance: float) -> Array | None:
        """Waypoints (N, 2) to a place about `distance` from `target`; None if there is none."""
        cell = self.config.cell
        clearance = distance_transform_edt(self.floor) * cell
        here = self._cell(start)
        # The robot may already stand closer to something than it would choose to.
        free = clearance >= min(radius + self.config.margin, max(clearance[here], cell))
        travel, previous = dijkstra(
            _links(free) * cell,
            directed=False,
            indices=np.ravel_multi_index(here, free.shape),
            return_predecessors=True,
        )
        centres = self.origin + (np.indices(free.shape).reshape(2, -1).T + 0.5) * cell
        off = np.abs(np.linalg.norm(centres - target, axis=1) - distance)
        cost = np.where(off < distance, travel + 10 * off, np.inf)
        path = [int(cost.argmin())]
        if not np.isfinite(cost[path[0]]):
            return None
        while previous[path[-1]] >= 0:
            path.append(previous[path[-1]])
        return self._straightened(centres[path[::-1]], free)

    def _straightened(self, path: Array, free: Array) -> Array:
        corners = [0]
        while corners[-1] < len(path) - 1:
            start = corners[-1]
            ends = range(len(path) - 1, start + 1, -1)
            clear = (
                i for i in ends if free[self._cell(np.linspace(path[start], path[i], 200))].all()
            )
            corners.append(next(clear, start + 1))
        waypoints: Array = path[corners[1:]]
        return waypoints

    def _cell(self, xy: Array) -> tuple[Array, ...]:
        return tuple(((xy - self.origin) / self.config.cell).astype(int).T)


def _links(free: Array) -> coo_array:
    """The graph that joins each free cell to its eight neighbours, with lengths in cells."""
    index = np.arange(free.size).reshape(free.shape)
    starts, ends, lengths = [], [], []
    for step in ((0, 1), (1, 0), (1, 1), (1, -1)):
        # The map's rim is never free, so nothing wraps round.
        both = free & np.roll(free, step, axis=(0, 1))
        starts.append(index[both])
        ends.append(np.roll(index, step, axis=(0, 1))[both])
        lengths.append(np.full(np.count_nonzero(both), np.hypot(*step)))
    pairs = np.concatenate(starts), np.concatenate(ends)
    return coo_array((np.concatenate(lengths), pairs), shape=(free.size, free.size))
