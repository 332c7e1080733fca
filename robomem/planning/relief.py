"""Reading the occupancy map's heights: tops, what rises from them, and what stands tall."""

import cv2
import numpy as np
from scipy.ndimage import find_objects, label

from robomem.geometry import Array
from robomem.planning.occupancy import SLAB, TALL, Occupancy

_RISE = 0.028, 0.25  # metres above a top between which something stands on it
_WALL_SLABS = 6  # what fills this many voxels above a top is behind it, not on it
_STEM, _HEAD = (0.6, 1.0), (1.2, 1.5)  # metres above the floor
_SMALL = 0.55  # metres across, up to which a bump may be one thing


def tops_and_bumps(occupancy: Occupancy, lowest: float) -> tuple[Array, Array, Array]:
    """Points (N, 3): on level tops, on long bumps on them such as clutter, and on small bumps."""
    tops, long, small = ([np.zeros((0, 3))] for _ in range(3))
    if not occupancy.blocked.any():
        return tops[0], long[0], small[0]
    (window,) = find_objects(occupancy.blocked.view(np.uint8))
    corner = [part.start for part in window]
    heights, levels = (grid[window].astype("f4") for grid in (occupancy.heights, occupancy.levels))
    for slab in range(int(lowest / SLAB), levels.shape[2] - 1):
        # A top's height may straddle two voxels. Opening takes away ledges and lids.
        level = np.maximum(levels[..., slab], levels[..., slab - 1] * _high_in(levels, slab - 1))
        level *= cv2.morphologyEx((level > lowest).view("u1"), cv2.MORPH_OPEN, _square(3))
        if not level.any():
            continue
        base = cv2.erode(np.where(level > 0, level, np.inf), _square(5))
        rise = heights[..., slab : slab + 4] - base[..., None]
        wall = (heights[..., slab + 1 : slab + 1 + _WALL_SLABS] > 0).all(axis=2)
        bumps = ((rise > _RISE[0]) & (rise < _RISE[1])).any(axis=2)
        bumps &= cv2.dilate(wall.view("u1"), _square(3)) == 0
        tops.append(occupancy.lift(np.argwhere(level > 0) + corner, level[level > 0]))
        numbered, _ = label(bumps, _square(3))
        for number, box in enumerate(find_objects(numbered), start=1):
            cells = np.argwhere(numbered[box] == number) + [part.start for part in box]
            if len(cells) > 1:
                is_small = np.ptp(cells, axis=0).max() * occupancy.config.cell < _SMALL
                points = occupancy.lift(cells + corner, base[tuple(cells.T)] + _RISE[0])
                (small if is_small else long).append(points.mean(0)[None] if is_small else points)
    return np.vstack(tops), np.vstack(long), np.vstack(small)


def before_uprights(occupancy: Occupancy, gap: float) -> Array:
    """Points (N, 3) in the air before walls and tall furniture, where only that side sees them."""
    distance = occupancy.distance_from(occupancy.tall())
    before = occupancy.open_floor() & (np.abs(distance - gap) < 1.1 * occupancy.config.cell)
    return occupancy.lift(np.argwhere(before), 0.7 * TALL)


def under_heads(occupancy: Occupancy) -> Array:
    """Points (N, 3) just below what stands high on a thin stem, such as a floor lamp's shade."""
    filled = occupancy.heights > 0
    stem, head = (filled[..., slice(*(round(z / SLAB) for z in span))] for span in (_STEM, _HEAD))
    walls = cv2.dilate((stem.mean(axis=2) > 0.5).view("u1"), _square(3)) > 0
    numbered, _ = label(head.any(axis=2) & ~stem.any(axis=2) & ~walls, _square(3))
    points = np.zeros((0, 3))
    for number, box in enumerate(find_objects(numbered), start=1):
        cells = np.argwhere(numbered[box] == number) + [part.start for part in box]
        if len(cells) > 4 and np.ptp(cells, axis=0).max() * occupancy.config.cell < _SMALL:
            points = np.vstack([points, occupancy.lift(cells, _STEM[1] + SLAB).mean(axis=0)])
    return points


def _high_in(levels: Array, slab: int) -> Array:
    return np.asarray(levels[..., slab] > (slab + 0.85) * SLAB)


def _square(side: int) -> Array:
    return np.ones((side, side), np.uint8)
