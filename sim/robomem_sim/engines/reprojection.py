"""How well views agree with each other, as they are reported and under rival readings."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from robomem.frame import Frame, Intrinsics
from robomem.geometry import Array, optical_yaw_of, planar_pose, rigid, transform
from robomem.logs.planes import flat_patches

MIRRORS = ("columns", "rows", "yaw", "tilt", "x", "y", "xy")
FLOOR_M = 0.05  # by which the floor may be off the base's height
# A gap is a point's distance from the other view's surface, as a share of its depth.
WIDE_GAP = 0.015  # more than noise explains
AGREED = 0.12  # the share of points that may have a wide gap, in views that agree

_WIDTH = 160  # pixels across a picture that are enough
_POINTS = 250  # projected from each view
_FEWEST = 100  # points that one kind of move must have in common
_CLEARLY, _MARGIN = 1.2, 0.01  # times a misfit, and more, at which another is clearly worse
_FAULTS = 3  # that are looked for at once
_ZOOMS = np.geomspace(1 / 2.5, 2.5, 17)
_SCALES = np.array([0.001, 0.01, 0.1, *np.geomspace(1 / 4, 4, 15), 10, 100, 1000])
_LEAST_FACTOR = 1.03  # a smaller zoom or scale is put down to noise
_FLIPS = ((), ("columns",), ("rows",), ("columns", "rows"))
_SAME_COLOR = 0.6  # of the difference between unrelated pixels, under which colours agree
_PLAIN_LEVELS = 4.0  # of 255: where unrelated pixels differ by less, colour tells nothing
_FACING_UP_RAD = math.radians(20)
_FLOOR_PATCHES, _FLOOR_POINTS = 6, 30  # that make a surface


@dataclass(frozen=True)
class Reading:
    """What is taken to be wrong with the frames. The default takes them as they are.

    Attributes:
        mirrors: Of `MIRRORS`, in which "xy" swaps those two, and "z".
        zoom: The true focal length over the reported one.
        scale: The reported depth over the true one.
    """

    mirrors: frozenset[str] = frozenset()
    zoom: float = 1.0
    radial: bool = False
    scale: float = 1.0

    def mirrored(self, *names: str) -> "Reading":
        return replace(self, mirrors=self.mirrors ^ set(names))

    def camera(self, told: Intrinsics) -> Intrinsics:
        x, y = (-self.zoom if name in self.mirrors else self.zoom for name in ("columns", "rows"))
        return replace(told, fx=told.fx * x, fy=told.fy * y)

    def pose(self, told: Array) -> Array:
        """Of a camera, in a world with z up."""
        rotation, (x, y, z) = told[:3, :3], told[:3, 3]
        yaw = optical_yaw_of(rotation)
        if "tilt" in self.mirrors:
            rotation = np.diag([1, 1, -1]) @ rotation @ np.diag([1, -1, 1])
        if "yaw" in self.mirrors:
            rotation = planar_pose(0, 0, -2 * yaw)[:3, :3] @ rotation
        signs = [-1 if name in self.mirrors else 1 for name in "xyz"]
        return rigid(rotation, np.multiply((y, x, z) if "xy" in self.mirrors else (x, y, z), signs))


class Pair(NamedTuple):
    """Two views by their numbers, and the kind of move between them."""

    move: str
    first: int
    second: int


class Fit(NamedTuple):
    """`misfit` is from 0 to 1. `apart` is each kind of move's share of points with a wide gap, and
    leaves out a kind whose views share too little. `error` is the metres within which nine points
    in ten meet, after the worst kind."""

    misfit: float
    apart: dict[str, float]
    error: float

    @property
    def agrees(self) -> bool:
        return max(self.apart.values(), default=1) <= AGREED

    def beats(self, other: "Fit") -> bool:
        return other.misfit > _CLEARLY * self.misfit + _MARGIN


class Colors(NamedTuple):
    """The flips of colour against depth that fit best, and mean differences in levels of 255:
    between two views of a point with those flips, between unrelated pixels, and with no flip."""

    flips: tuple[str, ...]
    error: float
    unrelated: float
    unflipped: float

    @property
    def agrees(self) -> bool:
        return self.error < _SAME_COLOR * self.unrelated


class Floor(NamedTuple):
    """Metres above the base and radians off level. Only what was `driven` over is surely floor."""

    height: float
    slope: float
    driven: bool


class _Matches(NamedTuple):
    """Points that two views share: their pair and pixels (view, row, column), gaps and depths."""

    pairs: Array
    source: Array
    target: Array
    gaps: Array
    depths: Array


class Views:
    """Posed depth frames from one camera, the floor's height under each, and those to compare."""

    def __init__(self, frames: Sequence[Frame], floors: Sequence[float], pairs: Sequence[Pair]):
        step, told = max(1, frames[0].color.shape[1] // _WIDTH), frames[0].intrinsics
        self._camera = Intrinsics(told.fx / step, told.fy / step, told.cx / step, told.cy / step)
        self._depth = np.stack([np.asarray(frame.depth)[::step, ::step] for frame in frames])
        # Blurred, so that a fine texture looks the same from a fraction of a pixel away.
        blurred = (cv2.blur(frame.color, (2 * step + 1,) * 2) for frame in frames)
        self._color = np.stack([color[::step, ::step].copy() for color in blurred])
        self._poses = [np.asarray(frame.world_from_camera) for frame in frames]
        self._floors, self._moves = floors, np.array([pair.move for pair in pairs] * 2)
        ends = [pair[1:] for pair in pairs]
        self._sources, self._targets = np.array(ends + [pair[::-1] for pair in ends]).T
        rng = np.random.default_rng(0)
        valid = [np.flatnonzero(depth) for depth in self._depth]
        chosen = np.array([rng.choice(each if len(each) else 1, _POINTS) for each in valid])
        self._rows, self._columns = np.divmod(chosen[self._sources], self._depth.shape[2])
        self._fits: dict[Reading, Fit] = {}

    def fit(self, reading: Reading) -> Fit:
        """Each kind of move counts the same, since some faults show in only one."""
        if reading not in self._fits:
            found, losses, apart, errors = self._match(reading), [], {}, []
            for move in dict.fromkeys(self._moves.tolist()):
                chosen = (self._moves == move)[found.pairs]
                gaps, depths = found.gaps[chosen], found.depths[chosen]
                loss = np.minimum(np.abs(gaps) / (2 * WIDE_GAP), 1).sum()
                # The extra misses keep a few lucky points from making a fit.
                losses.append((loss + _FEWEST / 10) / (len(gaps) + _FEWEST / 10))
                if len(gaps) >= _FEWEST:
                    # A point behind a surface may just be hidden. Those in front count for both.
                    apart[move] = min(1.0, 2 * float(np.mean(gaps < -WIDE_GAP)))
                    errors.append(abs(float(np.quantile(gaps * depths, 0.05))))
            error = max(errors, default=math.inf)
            self._fits[reading] = Fit(float(np.mean(losses)), apart, error)
        return self._fits[reading]

    def explain(self) -> Reading:
        """The reading that fits best, with no fault that does not clearly earn its place."""
        plain = best = Reading()
        for _ in range(_FAULTS):
            if self.fit(best).misfit <= _MARGIN:
                break
            rival = min(self._rivals(best), key=lambda each: self.fit(each).misfit)
            if not self.fit(rival).beats(self.fit(best)):
                break
            best = rival
        for name in ("zoom", "scale", "radial"):
            simpler = replace(best, **{name: getattr(plain, name)})
            best = best if self.fit(best).beats(self.fit(simpler)) else simpler
        return best

    def colors(self, reading: Reading) -> Colors | None:
        """Try the colour each way up against the depth. None if it is too plain to tell."""
        found = self._match(reading)
        met = np.abs(found.gaps) < WIDE_GAP
        source, target = tuple(found.source[:, met]), tuple(found.target[:, met])
        moves = self._moves[found.pairs[met]]
        kinds = [moves == move for move in np.unique(moves) if np.sum(moves == move) >= _FEWEST]
        errors = np.zeros((len(_FLIPS), len(kinds)))
        for row, flips in zip(errors, _FLIPS, strict=True):
            color = np.flip(self._color, tuple(1 if each == "rows" else 2 for each in flips))
            differences = np.abs(color[source].astype(float) - color[target])
            row[:] = [differences[kind].mean() for kind in kinds]
        errors = errors[:, errors.max(axis=0) >= _PLAIN_LEVELS]
        if not errors.size:
            return None
        best, unrelated = int(errors.sum(axis=1).argmin()), errors.max(axis=0)
        worst = (errors[best] / unrelated).argmax()
        return Colors(_FLIPS[best], errors[best, worst], unrelated[worst], errors[0].max())

    def floor(self, reading: Reading, path: tuple[int, int], radius: float) -> Floor | None:
        """What lies under the path between two views, or else the lowest level surface."""
        camera, poses = reading.camera(self._camera), [reading.pose(each) for each in self._poses]
        start, way = poses[path[0]][:2, 3], poses[path[1]][:2, 3] - poses[path[0]][:2, 3]
        driven, patches = [], []
        for depth, pose, base in zip(self._planar(reading), poses, self._floors, strict=True):
            base *= -1 if "z" in reading.mirrors else 1
            points = transform(pose, camera.unproject(depth)[::2, ::2][depth[::2, ::2] > 0])
            offsets = points[:, :2] - start
            along = np.clip(offsets @ way / max(way @ way, 1e-9), 0, 1)
            under = np.linalg.norm(offsets - along[:, None] * way, axis=1) < 0.8 * radius
            driven.append(points[under & (points[:, 2] < pose[2, 3]), 2] - base)
            centres, normals, weights = flat_patches(depth, camera)
            normals = normals @ pose[:3, :3].T
            level = (weights > 0.5) & (normals[:, 2] > math.cos(_FACING_UP_RAD))
            patches.append((transform(pose, centres[level])[:, 2] - base, normals[level]))
        levels = np.sort(np.concatenate([heights for heights, _ in patches]))
        if len(levels) < _FLOOR_PATCHES:
            return None
        if sure := len(beneath := np.concatenate(driven)) >= _FLOOR_POINTS:
            height = float(np.median(beneath))
        else:
            height = float(np.median(levels[levels < levels[_FLOOR_PATCHES - 1] + FLOOR_M]))
        # Each view on its own: round a full turn, an error of tilt would cancel out.
        ups = [normals[np.abs(heights - height) < 2 * FLOOR_M] for heights, normals in patches]
        means = [np.median(each, axis=0) for each in ups if len(each) >= _FLOOR_PATCHES]
        slopes = [math.atan2(math.hypot(x, y), z) for x, y, z in means]
        return Floor(height, float(np.median(slopes)), sure) if slopes else None

    def _rivals(self, reading: Reading) -> Iterator[Reading]:
        yield from map(reading.mirrored, MIRRORS)
        yield replace(reading, radial=not reading.radial)
        yield self._tuned(reading, "zoom", _ZOOMS)
        yield self._tuned(reading, "scale", _SCALES)

    def _tuned(self, reading: Reading, name: str, factors: Array) -> Reading:
        def misfit(factor: float) -> float:
            return self.fit(replace(reading, **{name: factor})).misfit  # type: ignore[arg-type]

        best = min(factors.tolist(), key=misfit)
        for step in (1.1, 1.05, 1.025, 1.012, 1.006, 1.003):
            best = min((best, best * step, best / step), key=misfit)
        slight = 1 / _LEAST_FACTOR < best < _LEAST_FACTOR
        return reading if slight else replace(reading, **{name: best})

    def _planar(self, reading: Reading) -> Array:
        if not reading.radial:
            return self._depth if reading.scale == 1 else self._depth / np.float32(reading.scale)
        rays = reading.camera(self._camera).unproject(np.ones_like(self._depth[0]))
        return np.asarray(self._depth / (np.linalg.norm(rays, axis=-1) * reading.scale))

    def _match(self, reading: Reading) -> _Matches:
        """Project each view's points into its partners."""
        camera, depth = reading.camera(self._camera), self._planar(reading)
        poses = np.array([reading.pose(pose) for pose in self._poses])
        moves = np.linalg.inv(poses[self._targets]) @ poses[self._sources]
        own = depth[self._sources[:, None], self._rows, self._columns]
        x, y = (self._columns - camera.cx) / camera.fx, (self._rows - camera.cy) / camera.fy
        points = np.stack([x * own, y * own, own, np.ones_like(own)], axis=1)
        x, y, z = (moves[:, :3] @ points).swapaxes(0, 1)
        z = np.maximum(z, 1e-9)
        rows, columns = y / z * camera.fy + camera.cy, x / z * camera.fx + camera.cx
        inside = (own > 0) & (z > 1e-9) & (rows >= 0) & (columns >= 0)
        inside &= (rows < depth.shape[1] - 1) & (columns < depth.shape[2] - 1)
        pairs, rows, columns, z = np.nonzero(inside)[0], rows[inside], columns[inside], z[inside]
        views, top, left = self._targets[pairs], rows.astype(int), columns.astype(int)
        corners = np.array([depth[views, top + i, left + j] for i in (0, 1) for j in (0, 1)])
        seen = corners.min(axis=0) > 0
        # Inverse depth is linear across a plane, and its slope gives the plane's slant.
        a, b, c, d = 1 / np.where(seen, corners, 1)
        down, across = rows - top, columns - left
        inverse = (a + (b - a) * across) * (1 - down) + (c + (d - c) * across) * down
        slant = np.hypot((b + d - a - c) * camera.fx, (c + d - a - b) * camera.fy) / (2 * inverse)
        gaps = (z * inverse - 1) / np.hypot(1, slant)
        source = np.array([self._sources[pairs], self._rows[inside], self._columns[inside]])
        target = np.array([views, top + (down > 0.5), left + (across > 0.5)])
        return _Matches(pairs[seen], source[:, seen], target[:, seen], gaps[seen], z[seen])
