"""Painting a thing out of pictures, by where it stood."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from robomem.detection import Box
from robomem.frame import Intrinsics
from robomem.geometry import Array, invert, transform
from robomem.memory import pictures
from robomem.memory.edits import EditConfig
from robomem.memory.keyframes import Keyframe
from robomem.memory.store import Store
from robomem.perception.describer import crop_window
from robomem.perception.view import BLANK

_SLACK = 0.01  # metres by which bounds may be too tight for the thing that is to be spared


@dataclass(frozen=True, eq=False)
class Bounds:
    """A box along the level frame's axes."""

    low: Array
    high: Array

    @property
    def span(self) -> float:
        return float(np.linalg.norm(self.high - self.low))

    def grown(self, margin: float) -> "Bounds":
        return Bounds(self.low - margin, self.high + margin)

    def widened(self, config: EditConfig) -> "Bounds":
        """Enough to hold all of a thing whose seen surface had these bounds."""
        return self.grown(config.margin + config.margin_share * self.span)

    def holds(self, points: Array) -> Array:
        return np.asarray(((points >= self.low) & (points <= self.high)).all(axis=-1))

    def may_show(self, level_from_camera: Array, lens: Intrinsics, size: Sequence[int]) -> bool:
        """False only if all of it is beyond one edge of a picture of this width and height."""
        corners = np.array(list(product(*zip(self.low, self.high, strict=True))))
        x, y, z = transform(invert(level_from_camera), corners).T
        u, v = lens.fx * x + lens.cx * z, lens.fy * y + lens.cy * z
        beyond = z <= 0, u < 0, v < 0, u > size[0] * z, v > size[1] * z
        return not any(side.all() for side in beyond)


def covered(bounds: Bounds, level_from_camera: Array, lens: Intrinsics, depth: Array) -> Array:
    """The cells whose ray enters a box before it meets anything. Those without depth count too.

    The box stands in for the thing, whose far side and glass parts may never have been measured.
    """
    rays = lens.unproject(np.ones(depth.shape)) @ level_from_camera[:3, :3].T + 1e-12
    a, b = ((corner - level_from_camera[:3, 3]) / rays for corner in (bounds.low, bounds.high))
    enter, leave = np.minimum(a, b).max(axis=-1), np.maximum(a, b).min(axis=-1)
    hit = (enter < leave) & (leave > 0) & ((depth == 0) | (depth > enter))
    return cv2.dilate(hit.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0


def among(things: Sequence[Bounds], points: Array) -> Array:
    """Which points belong to one of these things."""
    held = np.zeros(points.shape[:-1], bool)
    for thing in things:
        held |= thing.grown(_SLACK).holds(points)
    return held


def painted(picture: Array, mask: Array) -> Array:
    """A copy with the cells of a mask of any size painted grey."""
    return np.where(_fitted(mask, picture.shape[1::-1])[..., None], np.uint8(BLANK), picture)


def paint_out(
    store: Store,
    keyframe: Keyframe,
    bounds: Bounds,
    boxes: Sequence[Box],
    spared: Sequence[Bounds],
    crop_margin: float,
) -> set[str | int]:
    """Paint over a thing in a keyframe's picture and crops. Gives the keys of those that showed it.

    Args:
        boxes: Where it was outlined, which holds even if the pose is wrong.
        spared: The smaller things on it or in it.
    """
    pose, lens, depth = keyframe.level_from_camera, keyframe.intrinsics, keyframe.depth
    ((jpeg, *size),) = store.rows(
        "SELECT jpeg, width, height FROM keyframes LEFT JOIN pictures ON keyframe = id"
        " WHERE id = ?",
        keyframe.id,
    )
    mask = _fitted(covered(bounds, pose, lens, depth), size)
    for box in boxes:
        left, top, right, bottom = (max(0, round(edge)) for edge in box)
        mask[top:bottom, left:right] = True
    mask &= ~_fitted(among(spared, transform(pose, lens.unproject(depth))), size)
    touched: set[str | int] = set()
    if jpeg and mask.any():
        jpeg = pictures.encode_picture(painted(pictures.decode_picture(jpeg), mask))
        store.rows("UPDATE pictures SET jpeg = ? WHERE keyframe = ?", jpeg, keyframe.id)
        touched.add(keyframe.id)
    sql = "SELECT id, box, jpeg FROM sightings JOIN crops ON sighting = id WHERE keyframe = ?"
    for crop in store.rows(sql, keyframe.id):
        if _paint_crop(store, crop, mask, crop_margin):
            touched.add(crop["id"])
    return touched


def _paint_crop(store: Store, row: sqlite3.Row, mask: Array, margin: float) -> bool:
    """A desk's crop shows what is on the desk."""
    part = mask[crop_window(json.loads(row["box"]), margin)]
    if part.any():
        jpeg = pictures.encode_picture(painted(pictures.decode_picture(row["jpeg"]), part))
        store.rows("UPDATE crops SET jpeg = ? WHERE sighting = ?", jpeg, row["id"])
    return bool(part.any())


def _fitted(mask: Array, size: Sequence[int]) -> Array:
    return cv2.resize(mask.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT) > 0
