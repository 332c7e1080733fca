"""The planes of a view: its floor, walls and ceiling, and the tops that things stand on."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Literal

import cv2
import numpy as np
from pydantic import Field

from robomem.geometry import Array
from robomem.perception.regions import grown, share, surfaces
from robomem.perception.view import View
from robomem.settings import Settings

_UP = np.array([0.0, 0.0, 1.0])
_LEVEL = math.cos(math.radians(12))  # a normal's z above this is level
_PLUMB = math.sin(math.radians(10))  # and below this, upright
_AS_TILTED = math.cos(math.radians(1.2))  # two normals are one
_FACING = math.cos(math.radians(35))  # a cell's normal agrees with its plane's
_NEARLY_FACING = math.cos(math.radians(50))  # it may, once the plane has been refined


class StructureConfig(Settings):
    max_planes: int = Field(14, ge=1)
    """The most planes that are fitted in one view."""
    support_area: float = Field(0.05, gt=0)
    """Square metres of a level top, in view, for things to be looked for on it."""
    wall_area: float = Field(0.2, gt=0)
    """Square metres of an upright plane, in view, for it to be a wall."""
    wall_height: float = Field(2.0, gt=0)
    """Metres above the floor from which an upright plane is a wall, whatever is above it."""
    furniture_width: float = Field(2.0, gt=0)
    """Metres up to which an upright plane that stands clear of its background is furniture."""
    floor_step: float = Field(0.15, gt=0)
    """Metres above the known floor from which a level plane is a top."""


@dataclass(frozen=True, eq=False)
class Plane:
    kind: Literal["floor", "wall", "ceiling", "support"]
    mask: Array
    normal: Array
    centre: Array


def find_planes(view: View, config: StructureConfig) -> list[Plane]:
    """The structure in a view. Upright faces of furniture are left out: they belong to objects."""
    fitted = list(_fit_planes(view, config.max_planes))
    floor = _floor_height(view, fitted, config)
    planes = []
    for mask, normal, centre in fitted:
        if normal[2] < -_LEVEL:
            planes.append(Plane("ceiling", mask, normal, centre))
        elif normal[2] <= _LEVEL:
            if _is_wall(view, mask, normal, centre, floor, config):
                planes.append(Plane("wall", mask, normal, centre))
        elif floor is not None and centre[2] < floor + config.floor_step / 2:
            planes.append(Plane("floor", mask, normal, centre))
        else:
            for part in surfaces(view.depth, mask, min_cells=60):
                known = covered(view, (plane for plane in planes if plane.kind == "support"))
                if _area(view, part, normal) >= config.support_area and share(known, part) < 0.8:
                    planes.append(_support(view, part, normal))
    if floor is not None:  # slivers between legs are too small to fit, and reflections lie below
        low = view.points[..., 2] < floor + 0.015 + 0.01 * view.depth
        steep = view.oriented & (view.normals[..., 2] < 0.5) & (view.depth < 2)
        planes.append(Plane("floor", view.valid & low & ~steep, _UP, _UP * floor))
    return planes


def _support(view: View, part: Array, normal: Array) -> Plane:
    """A top on its own: a plane through two tops of nearly one height is tilted."""
    centre = _mean(view.points_in(part))
    level = view.oriented & (view.normals[..., 2] > _LEVEL)
    inner = view.points_in(part & level)
    own = _refit(inner[::2], normal)[0] if len(inner) > 60 else normal
    if own @ normal > _AS_TILTED or own[2] < normal[2]:
        return Plane("support", part, normal, centre)
    near = view.valid & (np.abs(off_plane(view, own, centre)) < 1)
    pieces = surfaces(view.depth, near & grown(near & level, 3), min_cells=60)
    whole = max(pieces, key=lambda piece: share(piece, part), default=part)
    return Plane("support", whole, own, centre)


def covered(view: View, planes: Iterable[Plane]) -> Array:
    """The cells of all these planes."""
    return reduce(np.logical_or, (plane.mask for plane in planes), np.zeros(view.shape, bool))


def off_plane(view: View, normal: Array, centre: Array) -> Array:
    """Each cell's distance in front of a plane, in units of the noise expected there."""
    return _off_plane(view, view.points, view.depth, normal, centre)


def _off_plane(view: View, points: Array, depth: Array, normal: Array, centre: Array) -> Array:
    # Depth errs along the ray, so a plane seen at a slant is measured more exactly.
    slant = abs(float((view.eye - centre) @ normal))
    noise = view.config.noise_floor + view.config.noise_growth * slant * depth
    distance: Array = (_along(points, normal) - float(centre @ normal)) / noise
    return distance


def _fit_planes(view: View, most: int) -> Iterator[tuple[Array, Array, Array]]:
    """Level and upright planes, largest first, by RANSAC on oriented points."""
    tilt = np.abs(view.normals[..., 2])
    unexplained = view.oriented.copy()
    seeds = unexplained & ((tilt > _LEVEL) | (tilt < _PLUMB))
    random = np.random.default_rng(0)
    for _ in range(most):
        cells = np.flatnonzero(seeds)
        if len(cells) < 0.004 * seeds.size:
            return
        normal, centre = _guess(view, random.choice(cells, min(len(cells), 1000), replace=False))
        facing = unexplained & (_along(view.normals, normal) > _NEARLY_FACING)
        normal, centre = _refine(view, np.flatnonzero(facing)[::3], normal, centre)
        near = view.valid & (np.abs(off_plane(view, normal, centre)) < 1)
        core = near & unexplained & (_along(view.normals, normal) > _FACING)
        seeds &= ~core
        unexplained &= ~core
        if np.count_nonzero(core) > 0.004 * core.size and not _PLUMB < abs(normal[2]) < _LEVEL:
            # Normals are blurred or missing at a plane's rim.
            yield near & grown(core, 3), normal, centre


def _guess(view: View, cells: Array) -> tuple[Array, Array]:
    """The normal and the centre of the plane that most of these cells lie in."""
    points, normals = _at(view.points, cells), _at(view.normals, cells)
    # A level guess is made exactly so, or a slightly tilted one would join two tops.
    guesses = np.where(normals[:48, 2:] > _LEVEL, _UP.astype(np.float32), normals[:48])
    distance = np.abs(guesses @ points.T - np.sum(points[:48] * guesses, axis=1, keepdims=True))
    votes = (distance < 0.025) & (guesses @ normals.T > _LEVEL)
    best = np.argmax(votes.sum(axis=1))
    return _refit(points[votes[best]], guesses[best].astype(float))


def _refine(view: View, cells: Array, normal: Array, centre: Array) -> tuple[Array, Array]:
    points, normals = _at(view.points, cells), _at(view.normals, cells)
    depth = view.depth.ravel()[cells]
    for _ in range(2):
        core = np.abs(_off_plane(view, points, depth, normal, centre)) < 1
        core &= _along(normals, normal) > _FACING
        if core.any():
            normal, centre = _refit(points.compress(core, axis=0), normal)
    return normal, centre


def _refit(points: Array, guess: Array) -> tuple[Array, Array]:
    centre = _mean(points)
    offsets = np.ascontiguousarray(points.T) - centre[:, None]
    spread, axes = np.linalg.eigh(offsets @ offsets.T)
    is_a_line = spread[1] < 9 * spread[0] or len(points) < 10
    return guess if is_a_line else axes[:, 0] * np.sign(axes[:, 0] @ guess), centre


def _mean(points: Array) -> Array:
    return np.array(cv2.mean(points[:, None])[:3])


def _at(vectors: Array, cells: Array) -> Array:
    return vectors.reshape(-1, 3).take(cells, axis=0)


def _along(vectors: Array, direction: Array) -> Array:
    """As one flat product in single precision, which is several times faster."""
    flat: Array = vectors.reshape(-1, 3) @ direction.astype(np.float32)
    return flat.reshape(vectors.shape[:-1])


def _area(view: View, mask: Array, normal: Array) -> float:
    depth = view.depth[mask]
    facing = np.abs(_along(view.points_in(mask), normal) - float(view.eye @ normal)) / depth
    return float(np.sum((depth / view.focal) ** 2 / np.maximum(facing, 0.15)))


def _floor_height(
    view: View, fitted: list[tuple[Array, Array, Array]], config: StructureConfig
) -> float | None:
    """The lowest level plane, unless more lies below it or the floor is known to be lower."""
    heights = [float(centre[2]) for _, normal, centre in fitted if normal[2] > _LEVEL]
    if not heights:
        return view.floor
    lowest = min(heights)
    if view.floor is not None and lowest > view.floor + config.floor_step:
        return view.floor
    below = np.mean(view.points[..., 2][view.valid] < lowest - config.floor_step)
    return lowest if below < 0.02 else view.floor


def _is_wall(
    view: View,
    mask: Array,
    normal: Array,
    centre: Array,
    floor: float | None,
    config: StructureConfig,
) -> bool:
    """The camera sees over furniture or past both its sides, and never past a wall."""
    if _area(view, mask, normal) < config.wall_area:
        return False
    behind = (view.depth > 0) & (off_plane(view, normal, centre) < -1)
    images = np.stack([mask, behind, view.depth > 0])
    over, left, right = (_sees_past(*np.rot90(images, turns, (1, 2))) for turns in (0, -1, 1))
    points = view.points_in(mask)
    if left and right and np.ptp(points @ np.cross(normal, _UP)) < config.furniture_width:
        return False
    tall = floor is not None and np.percentile(points[:, 2], 98) > floor + config.wall_height
    return bool(tall) or not over


def _sees_past(mask: Array, behind: Array, measured: Array) -> bool:
    """Whether most of what shows just above a mask's upper edge lies behind it."""
    columns = np.flatnonzero(mask.any(axis=0))
    rows = mask.argmax(axis=0)[columns] - 6
    beyond, cut_off = (np.maximum(rows, 0), columns), rows < 0
    return bool(np.sum(behind[beyond] & ~cut_off) > 0.5 * np.sum(measured[beyond] | cut_off))
