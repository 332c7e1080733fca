"""Floor, obstacles and level tops, from the depth that the robot has seen."""

import math

import cv2
import numpy as np
from pydantic import Field

from robomem.frame import Frame
from robomem.geometry import Array, Vector
from robomem.perception.regions import grown
from robomem.perception.view import View, ViewConfig
from robomem.settings import Settings

_GRID = 160  # cells on a picture's long side
SLAB = 0.1  # metres of height in a voxel
TALL = 1.0  # metres
_SIGHT_SLACK = 0.12  # metres before a point within which its own surface may stand in the way


class OccupancyConfig(Settings):
    cell: float = Field(0.05, ge=0.01)
    """Metres a side."""
    step: float = Field(0.06, gt=0)
    """Metres above the floor from which something is in the way."""
    headroom: float = Field(1.5, gt=0.2, le=5)
    """Metres above the floor up to which it is."""
    max_range: float = Field(3.5, gt=0, le=20)
    """Metres beyond which depth is not trusted."""


class Occupancy:
    """Grids over the level frame, indexed [x, y] and then by height. They grow as needed.

    Attributes:
        floor: Where floor has been seen or driven on. It counts only where nothing is `blocked`.
        blocked: Where something is in the way. A cell that is neither is unseen, as is a drop.
        heights: Above the floor, of the highest point in each voxel; 0 if it is empty.
        levels: The same, of a level surface in it.
    """

    def __init__(self, floor_height: float, config: OccupancyConfig) -> None:
        self.floor_height, self.config = floor_height, config
        self._corner = np.zeros(2, int)  # of the grids, in cells from the origin
        self.floor, self.blocked, self._bumped = np.zeros((3, 0, 0), bool)
        voxels = (0, 0, math.ceil(config.headroom / SLAB))
        self.heights, self.levels = np.zeros((2, *voxels), np.float16)

    def add(self, frame: Frame, up: Vector) -> View:
        """Take in a frame's depth: drop what it sees through, and add what it meets."""
        view = View(frame, up, ViewConfig(grid=_GRID, max_range=self.config.max_range))
        seen = np.vstack([view.points[view.valid][::7], view.eye])[:, :2]
        window = self._window(seen.min(axis=0), seen.max(axis=0))
        self._clear(view, window)
        self._fill(view)
        self.blocked[window] = self.heights[window].any(axis=2) | self._bumped[window]
        unseen = np.argwhere(~self.floor[window]) + [part.start for part in window]
        depth, measured = _depths(view, self.lift(unseen, 0), view.depth)
        # Depth along a ray changes this much for each metre by which the floor is higher or lower.
        leverage = depth / max(view.eye[2] - self.floor_height, SLAB)
        met = (np.abs(measured - depth) < self.config.step / 2 * leverage) & (measured > 0)
        self.floor[tuple(unseen[met & (depth < self.config.max_range)].T)] = True
        return view

    def add_footprint(self, xy: Array, radius: float) -> None:
        """The robot has stood here."""
        cells = self._disc(xy, radius)
        self.floor[cells] = True

    def add_bump(self, xy: Array) -> None:
        """The robot was stopped by something here that its depth does not show, such as glass."""
        cells = self._disc(xy, 2 * self.config.cell)
        self._bumped[cells] = self.blocked[cells] = True

    def cells(self, xy: Array) -> tuple[Array, ...]:
        """An index into the grids for points (..., 2). Those outside get the unseen rim."""
        cells = np.floor(xy / self.config.cell).astype(int) - self._corner
        return tuple(np.moveaxis(cells.clip(0, np.array(self.floor.shape) - 1), -1, 0))

    def centres(self, cells: Array) -> Array:
        """The positions (N, 2) of cells (N, 2)."""
        return np.asarray((cells + self._corner + 0.5) * self.config.cell)

    def lift(self, cells: Array, height: Array | float) -> Array:
        """The points (N, 3) this high above cells (N, 2)."""
        return np.column_stack(
            [self.centres(cells), np.zeros(len(cells)) + height + self.floor_height]
        )

    def open_floor(self) -> Array:
        """Floor with nothing in the way, and with gaps of a cell or two filled in."""
        filled = cv2.morphologyEx(self.floor.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), "u1"))
        return np.asarray(filled.view(bool) & ~self.blocked)

    def open_area(self) -> float:
        """Square metres."""
        return float(self.open_floor().sum() * self.config.cell**2)

    def distance_from(self, mask: Array) -> Array:
        """Metres from each cell to the nearest in `mask`."""
        outside = (~mask).view(np.uint8)
        return cv2.distanceTransform(outside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * self.config.cell

    def tall(self) -> Array:
        """Which cells hold a wall, or furniture too tall to look down on."""
        return np.asarray(self.heights[..., int(TALL / SLAB) :].any(axis=2))

    def in_sight(self, eyes: Array, points: Array) -> Array:
        """Whether nothing known stands between each eye (N, 3) and its point (N, 3)."""
        lengths = np.linalg.norm(eyes - points, axis=1)
        rays = (eyes - points) / lengths[:, None]
        clear = np.arange(len(points))
        for along in np.arange(_SIGHT_SLACK, lengths.max(initial=0), 0.8 * self.config.cell):
            samples = points[clear] + np.minimum(along, lengths[clear, None]) * rays[clear]
            height = samples[:, 2] - self.floor_height
            slabs = (height / SLAB).astype(int).clip(0, self.heights.shape[2] - 1)
            voxels = (*self.cells(samples[:, :2]), slabs)
            # A ray may pass through a voxel above the top that lies in it.
            over = (self.levels[voxels] != 0) & (height > self.heights[voxels] + 0.01)
            clear = clear[(self.heights[voxels] == 0) | over]
        return np.isin(np.arange(len(points)), clear)

    def _clear(self, view: View, window: tuple[slice, slice]) -> None:
        voxels = np.argwhere(self.heights[window] != 0)
        voxels[:, :2] += [part.start for part in window]
        points = self.lift(voxels[:, :2], self.heights[tuple(voxels.T)])
        depth, nearest = _depths(view, points, view.nearest)
        passed = (nearest > depth + 0.15) & (depth < self.config.max_range)
        # Depth cannot pass far beyond what was low, but it can show bare floor all round.
        low = np.abs(view.points[..., 2] - self.floor_height) < self.config.step / 2
        _, bare = _depths(view, points, grown(low & (view.depth < 0.7 * self.config.max_range), -2))
        gone = tuple(voxels[passed | bare].T)
        self.heights[gone], self.levels[gone] = 0, 0

    def _fill(self, view: View) -> None:
        height = view.points[..., 2] - self.floor_height
        solid = view.valid & (height > self.config.step) & (height < self.config.headroom)
        voxels = (*self.cells(view.points[solid][:, :2]), (height[solid] / SLAB).astype(int))
        index = np.ravel_multi_index(voxels, self.heights.shape, mode="clip")
        # One point alone may be a stray between a thing and its background.
        _, which, counts = np.unique(index, return_inverse=True, return_counts=True)
        level = _is_level(view)[solid]
        sure = (counts[which] > 1) | level
        # Far points are noisy, so they only fill voxels that are empty.
        sure &= (view.depth[solid] < 0.7 * self.config.max_range) | (self.heights.flat[index] == 0)
        rising = np.flatnonzero(sure)[np.argsort(height[solid][sure], kind="stable")]
        highest = np.maximum(self.heights.flat[index[rising]], height[solid][rising])
        self.heights.flat[index[rising]] = highest
        self.levels.flat[index[sure & level]] = height[solid][sure & level]

    def _disc(self, xy: Array, radius: float) -> tuple[Array, ...]:
        window = self._window(xy - radius, xy + radius)
        cells = np.mgrid[window].reshape(2, -1).T
        return tuple(cells[np.linalg.norm(self.centres(cells) - xy, axis=1) < radius].T)

    def _window(self, low: Array, high: Array) -> tuple[slice, slice]:
        """The cells of a box and a margin, once the grids hold them with a metre to spare."""
        margin, spare = 3, math.ceil(1 / self.config.cell)
        first = np.floor(low / self.config.cell).astype(int) - margin
        last = np.floor(high / self.config.cell).astype(int) + margin + 1
        if not self.floor.size:
            self._corner = first
        before = np.maximum(self._corner - first + spare, 0)
        after = np.maximum(last + spare - self._corner - self.floor.shape, 0)
        if before.any() or after.any():
            pads = [*zip(before, after, strict=True), (0, 0)]
            grids = self.floor, self.blocked, self._bumped, self.heights, self.levels
            self.floor, self.blocked, self._bumped, self.heights, self.levels = (
                np.pad(grid, pads[: grid.ndim]) for grid in grids
            )
            self._corner = self._corner - before
        (x0, y0), (x1, y1) = first - self._corner, last - self._corner
        return slice(x0, x1), slice(y0, y1)


def _depths(view: View, points: Array, image: Array) -> tuple[Array, Array]:
    """Each point's own depth, and what a depth image holds there: 0 if it is out of view."""
    local, rows, columns, inside = view.project(points)
    return local[:, 2], image[rows, columns] * inside


def _is_level(view: View) -> Array:
    """Cells that keep their height from row to row. Unlike normals, it works at grazing angles."""
    rays = view.points[1:-1] - view.eye.astype(np.float32)
    slope = -rays[..., 2] / (np.hypot(rays[..., 0], rays[..., 1]) + 1e-6)
    steps = np.diff(view.points, axis=0)
    rise, run = np.abs(steps[..., 2]), np.hypot(steps[..., 0], steps[..., 1])
    limit = 0.3 * np.minimum(slope, 1)
    level = (rise[1:] < limit * run[1:]) & (rise[:-1] < limit * run[:-1])
    return np.pad(level & view.valid[2:] & view.valid[:-2], ((1, 1), (0, 0)))
