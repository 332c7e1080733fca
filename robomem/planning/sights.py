"""What a patrol has still to see: unseen floor, the room's furnishing, and things on tops."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field
from scipy.ndimage import binary_dilation
from scipy.spatial.distance import cdist

from robomem.geometry import Array
from robomem.perception.gate import Attention
from robomem.perception.view import View
from robomem.planning.occupancy import Occupancy
from robomem.planning.relief import before_uprights, tops_and_bumps, under_heads
from robomem.settings import Settings

FLOOR, WIDE, LOFTY, THING = range(4)
"""The kinds of sight. Depth is enough for the first, and the last needs a close look."""
NEAREST = 0.4  # metres along the floor; closer than this, the base is in the picture

_PATCH = np.array([0.15, 0.15, 0.2])  # metres: the unit in which sights are counted
_PATCHES_A_LOOK = {"floor": 7, "top": 12, "upright": 14, "clutter": 25}  # that make one worth it
_THING_WORTH = 1.25  # enough to stop for
_STAND_BACK = 1.3  # metres from a lofty thing, for all of it to fit in the picture
_ABOVE = np.array([0, 0, 0.04])  # metres: a line of sight ends just off the surface
_OWN_DEPTH = 0.25  # metres before a patch within which depth has met the thing itself
_TRIES = 2  # looks at a patch that turns out hidden, before it is given up


class SightConfig(Settings):
    close_looks: bool = True
    """Whether to go and look closely at whatever stands on a top."""
    close_range: float = Field(1.45, gt=NEAREST)
    """Metres within which a small thing must be seen, to be recognised."""
    second_look_degrees: float = Field(35, ge=0, le=120)
    """Degrees round a thing from which it is looked at again, to see what it hid. 0: it is not."""
    wide_range: float = Field(3.0, gt=NEAREST)
    """Metres within which floor and furniture must be seen."""
    lowest_top: float = Field(0.25, ge=0.1)
    """Metres above the floor from which a level surface is a top."""
    frontier_depth: float = Field(0.8, gt=0)
    """Metres beyond the edge of the known floor to which unseen floor is expected."""


@dataclass(frozen=True, eq=False)
class Patches:
    """Points (N, 3), each with its kind and its worth. A worth of 1 in all merits a look.

    `sides` (N, 2) holds the direction from which each has been seen already, or zeros.
    """

    points: Array
    kinds: Array
    worths: Array
    sides: Array

    def __getitem__(self, which: Array) -> "Patches":
        return Patches(self.points[which], self.kinds[which], self.worths[which], self.sides[which])

    @property
    def keys(self) -> list[int]:
        keys: list[int] = (5 * _keys(self.points) + self.kinds + self.sides.any(axis=1)).tolist()
        return keys

    def towards(self, eyes: Array) -> Array:
        """The directions (..., N, 2) along the floor from each to eyes (..., 3)."""
        lines = eyes[..., None, :2] - self.points[:, :2]
        return np.asarray(lines / (np.linalg.norm(lines, axis=-1, keepdims=True) + 1e-9))

    def off_centre(self, view: View, local: Array) -> Array:
        """How far each lies towards the picture's usable rim, at 1, given it in the camera frame.

        For a thing that rim is narrower, most of all above, so that it is seen whole with its top.
        """
        half = np.array(view.shape[::-1]) / 2 / np.abs([view.intrinsics.fx, view.intrinsics.fy])
        x, y = np.moveaxis(local[..., :2] / np.maximum(local[..., 2:], 1e-6) / half, -1, 0)
        inner = np.maximum(np.abs(x) / 0.72, np.maximum(y / 0.7, -y / 0.5))
        outer = np.maximum(np.abs(x), np.abs(y)) / 0.95
        return np.asarray(np.where(self.kinds >= LOFTY, inner, outer))


class Sights:
    """The list shrinks with every look, so a patrol ends.

    Args:
        fixed: Any view of a camera that cannot tilt.

    Attributes:
        tilt: Of such a camera, in radians above the horizon; else None.
    """

    def __init__(
        self, occupancy: Occupancy, config: SightConfig, fixed: View | None = None
    ) -> None:
        self.occupancy, self.config, self._fixed = occupancy, config, fixed
        self.tilt = float(np.arcsin(fixed.level_from_camera[2, 2].clip(-1, 1))) if fixed else None
        self._tries: Counter[int] = Counter()
        self._looks: list[tuple[View, Attention]] = []
        # Where a thing stood on an earlier visit deserves a close look even if it has gone.
        _, _, self._stood = tops_and_bumps(occupancy, config.lowest_top)

    def left(self) -> Patches:
        tops, clutter, things = tops_and_bumps(self.occupancy, self.config.lowest_top)
        groups: list[tuple[Array, int, float]] = [
            (_pooled(self._frontier()), FLOOR, _PATCHES_A_LOOK["floor"]),
            (_pooled(tops), WIDE, _PATCHES_A_LOOK["top"]),
            (_pooled(before_uprights(self.occupancy, 0.18)), WIDE, _PATCHES_A_LOOK["upright"]),
            (under_heads(self.occupancy), LOFTY, 1 / _THING_WORTH),
        ]
        if self.config.close_looks:
            emptied = cdist(self._stood, things).min(axis=1, initial=np.inf) > _PATCH[0]
            things = np.vstack([things, self._stood[emptied]])
            groups.append((_pooled(clutter), THING, _PATCHES_A_LOOK["clutter"]))
            groups.append((things, THING, 1 / _THING_WORTH))
        points, kinds, needed = zip(*groups, strict=True)
        counts = [len(group) for group in points]
        worths, sides = 1 / np.repeat(needed, counts), np.zeros((sum(counts), 2))
        left = Patches(np.vstack(points), np.repeat(kinds, counts), worths, sides)
        for view, attention in self._looks:
            left = self._after(left, view, attention)
        return left[np.array([self._tries[key] < _TRIES for key in left.keys], bool)]

    def seen_from(self, eyes: Array, patches: Patches) -> Array:
        """(eyes, patches): whether each is within its range and in plain sight."""
        seen = cdist(eyes, patches.points) < self._ranges(patches)
        seen &= cdist(eyes[:, :2], patches.points[:, :2]) > _nearest(patches)
        seen &= (patches.points[:, 2] < eyes[:, 2:] - 0.1) | np.isin(patches.kinds, (WIDE, LOFTY))
        seen &= self._from_a_new_side(eyes, patches, self.config.second_look_degrees)
        seen &= self.framed(eyes, patches)
        i, j = np.nonzero(seen)
        seen[i, j] = self.occupancy.in_sight(eyes[i], patches.points[j] + _ABOVE)
        return np.asarray(seen)

    def framed(self, eyes: Array, patches: Patches) -> Array:
        """(eyes, patches): whether the camera can be aimed high or low enough for each."""
        if self._fixed is None or self.tilt is None:
            return np.ones((len(eyes), len(patches.points)), bool)
        away, above = cdist(eyes[:, :2], patches.points[:, :2]), patches.points[:, 2] - eyes[:, 2:]
        cos, sin = np.cos(self.tilt), np.sin(self.tilt)
        local = np.stack([0 * away, away * sin - above * cos, away * cos + above * sin], axis=-1)
        return np.asarray(patches.off_centre(self._fixed, local) < 1)

    def strike_off(self, meant: Patches, view: View, attention: Attention) -> None:
        """Note a look, and what it was meant to show."""
        self._tries.update(meant.keys)
        self._looks.append((view, attention))

    def _after(self, patches: Patches, view: View, attention: Attention) -> Patches:
        """What is left of some patches after a look."""
        shown = self._shown(patches, view, attention)
        shown &= self._from_a_new_side(view.eye, patches, 0.7 * self.config.second_look_degrees)
        again = shown & (patches.kinds == THING) & ~patches.sides.any(axis=1)
        again &= self.config.second_look_degrees > 0
        sides = np.where(again[:, None], patches.towards(view.eye), patches.sides)
        return replace(patches, sides=sides)[again | ~shown]

    def _from_a_new_side(self, eyes: Array, patches: Patches, degrees: float) -> Array:
        cosines = np.sum(patches.towards(eyes) * patches.sides, axis=-1)
        return np.asarray(~patches.sides.any(axis=1) | (cosines < np.cos(np.radians(degrees))))

    def _shown(self, patches: Patches, view: View, attention: Attention) -> Array:
        """By the look's own depth, and a little more leniently than looks are planned."""
        local, rows, columns, inside = view.project(patches.points + _ABOVE)
        depth = view.depth[rows, columns]
        shown = inside & ((depth == 0) | (depth > local[:, 2] - _OWN_DEPTH))
        shown &= np.linalg.norm(local, axis=1) < 1.15 * self._ranges(patches)
        shown &= (patches.kinds != LOFTY) | (local[:, 2] > 0.85 * _STAND_BACK)
        shown &= patches.kinds <= {"glance": FLOOR, "normal": LOFTY, "close": THING}[attention]
        return np.asarray(shown & (patches.off_centre(view, local) < 1.15))

    def _ranges(self, patches: Patches) -> Array:
        return np.where(patches.kinds == THING, self.config.close_range, self.config.wide_range)

    def _frontier(self) -> Array:
        occupancy = self.occupancy
        floor = occupancy.open_floor()
        # Floor beside an obstacle is often hidden for good, and the robot cannot stand on it.
        unseen = ~floor & (occupancy.distance_from(occupancy.blocked) > _PATCH[0])
        reach = round(self.config.frontier_depth / occupancy.config.cell) + 1
        beyond = binary_dilation(floor, iterations=reach, mask=unseen) & unseen
        return occupancy.lift(np.argwhere(beyond), 0.02)


def _nearest(patches: Patches) -> Array:
    return np.where(patches.kinds == LOFTY, _STAND_BACK, NEAREST)


def _keys(points: Array) -> Array:
    return np.asarray(np.floor(points / _PATCH).astype(np.int64) @ (1 << 36, 1 << 18, 1))


def _pooled(points: Array) -> Array:
    """The middle of each patch that holds at least three of these points."""
    _, patch, counts = np.unique(_keys(points), return_inverse=True, return_counts=True)
    sums = np.column_stack([np.bincount(patch, axis, len(counts)) for axis in points.T])
    return np.asarray((sums / counts[:, None])[counts >= 3])
