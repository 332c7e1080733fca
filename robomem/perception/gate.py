"""The surprise gate: does this frame show anything that the keyframes do not predict?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import cv2
import numpy as np
from pydantic import Field

from robomem.frame import Intrinsics
from robomem.geometry import Array, invert, transform
from robomem.perception.regions import share
from robomem.perception.view import BLANK, View, nearest_depth
from robomem.settings import Settings

Attention: TypeAlias = Literal["glance", "normal", "close"]
"""Whether the models see a frame: never, if it is surprising, or always."""

_RIM_PENALTY = 1.3  # a look at the picture's rim counts as one from this many times as far
_SAME_SPOT = np.cos(np.radians(2))  # between two lines of sight to a point
_MARGIN = 0.03  # metres round a departure's box
_SAME_VIEW = 0.3  # the share of a picture that another must hold
_STRIDE = 3  # grid cells between the samples that are checked


class GateConfig(Settings):
    enabled: bool = True
    """False sends every frame through the models."""
    novelty: float = Field(0.12, gt=0, le=1)
    """The share of a picture that must be new or seen much closer."""
    floor_weight: float = Field(0.4, ge=0)
    """What new floor counts for in that share. Floor seen closer counts for nothing."""
    closer: float = Field(1.45, gt=1)
    """How many times finer than before a surface must be seen to count as seen much closer."""
    other_side: float = Field(1.0, ge=0)
    """A look from a right angle away counts as one from 1 + this many times as far."""
    patch: float = Field(0.0012, gt=0, le=1)
    """The share of a picture that one connected changed patch must cover: a mug at 3 m."""
    patch_interval: float = Field(0.4, ge=0)
    """Seconds after a keyframe in which patches wait, so that a passer-by costs few keyframes."""
    revisit: float = Field(600, ge=0)
    """Seconds since a view's keyframes, from which only news of it is sought and kept."""
    depth_tolerance: float = Field(0.02, gt=0)
    """Metres by which depths may differ, and as many more for each metre of range."""
    color_tolerance: float = Field(55, gt=0)
    """Levels out of 255 by which colours may differ, once exposure is allowed for."""
    references: int = Field(16, ge=1)
    """The most keyframes that a frame is compared with."""


class Reference:
    """What a keyframe predicts. Each cell holds a range, which absorbs small errors of pose."""

    def __init__(
        self,
        time: float,
        level_from_camera: Array,
        intrinsics: Intrinsics,
        depth: Array,
        color: Array | None,
    ) -> None:
        self.time, self.intrinsics = time, intrinsics
        self.camera_from_level = invert(level_from_camera).astype(np.float32)
        self.eye = level_from_camera[:3, 3].astype(np.float32)
        window = np.ones((3, 3), np.uint8)
        self.near, self.far = nearest_depth(depth, 3), cv2.dilate(depth, window)
        # Metres across the picture for each metre of range.
        self.spread = np.full(depth.shape, max(depth.shape) / abs(intrinsics.fx), np.float32)
        rim = max(depth.shape) // 12
        self.spread[rim:-rim, rim:-rim] /= _RIM_PENALTY
        self.spread *= _RIM_PENALTY
        self.whole = cv2.erode(depth, window) > 0
        self.colors = None
        if color is not None:
            dark, bright = cv2.erode(color, window), cv2.dilate(color, window)
            blank = _painted(color)
            dark[blank], bright[blank] = 0, 255
            self.colors = dark, bright


@dataclass(frozen=True)
class Surprise:
    """Shares of the picture that are new and that are in the largest changed patch.

    `agreement` is the share of the comparable depth that fits the keyframes. It is low when the
    pose is wrong. `where` masks what is new or changed, on a coarser grid than the view's.
    """

    novelty: float
    patch: float
    agreement: float
    worth_a_look: bool
    where: Array


class Departure(NamedTuple):
    """Something went from a box at a time."""

    time: float
    low: Array
    high: Array


def measure(
    view: View, references: Sequence[Reference], departures: Sequence[Departure], config: GateConfig
) -> Surprise:
    """Compare a view with keyframes. They differ by noise, so one that agrees is enough.

    But a keyframe that agrees by showing something that has since gone means that it is back.
    """
    valid = view.valid[::_STRIDE, ::_STRIDE]
    points, depth, color = (
        values[::_STRIDE, ::_STRIDE][valid] for values in (view.points, view.depth, view.color)
    )
    rays = _unit(points - view.eye.astype(np.float32))
    finest = np.full(len(points), np.inf)  # the narrowest view, in metres, that has shown it
    vacated = np.full(len(points), -np.inf)
    for time, low, high in departures:
        box = ((points > low - _MARGIN) & (points < high + _MARGIN)).all(axis=1)
        vacated[box] = np.maximum(vacated[box], time)
    intruding, recolored, like, just_seen = np.zeros((4, len(points)), bool)
    ages = [view.frame.time - reference.time for reference in references]
    for reference, age in zip(references, ages, strict=True):
        local = transform(reference.camera_from_level, points)
        *cell, inside = reference.intrinsics.project(local, reference.near.shape)
        at, z = tuple(cell), local[:, 2]
        just_seen |= inside & (0 <= age < config.patch_interval)
        slack = config.depth_tolerance * (1 + np.maximum(z, depth))
        same = inside & (z >= reference.near[at] - slack) & (z <= reference.far[at] + slack)
        same &= z < view.config.max_range
        outdated = same & (reference.time < vacated)
        intruding |= outdated | (inside & reference.whole[at] & (z < reference.near[at] - slack))
        same &= ~outdated
        cosine = np.sum(rays * _unit(points - reference.eye), axis=1)
        width = z * reference.spread[at] * (1 + config.other_side * (1 - cosine))
        finest[same] = np.minimum(finest, width)[same]
        if reference.colors is not None and same.any():
            limits = [limit[at][same] for limit in reference.colors]
            like[same] |= ~_recolored(color[same], limits, cosine[same] > _SAME_SPOT, config)
            recolored |= same
    intruding &= np.isinf(finest)
    recolored &= ~like
    width = depth * max(view.shape) / abs(view.intrinsics.fx)
    new = (finest > config.closer * width).astype(float)
    if view.floor is not None:
        on_floor = points[:, 2] < view.floor + config.depth_tolerance * (1 + depth)
        new[on_floor] = config.floor_weight * np.isinf(finest[on_floor])
    novelty = float(new.sum() / max(valid.size / 2, len(depth)))
    changed = _solid(valid, intruding | recolored)
    patch = _largest(changed)
    agreement = 1 - share(intruding, np.isfinite(finest) | intruding)
    waiting = any(0 <= age < config.patch_interval for age in ages)
    if waiting and max(np.abs(ages)) > config.revisit:  # this may be the only view of a change
        waiting = just_seen.sum() > _SAME_VIEW * len(points)
    worth = novelty > config.novelty or (patch > config.patch and not waiting)
    worth = worth or not references or not config.enabled
    return Surprise(novelty, patch, agreement, worth, (changed | _solid(valid, new > 0)) > 0)


def _painted(color: Array) -> Array:
    """The cells that were painted grey, and their rim, where JPEG has disturbed that grey."""
    off, window = np.abs(color.astype(int) - BLANK).max(axis=-1), np.ones((3, 3), np.uint8)
    area = cv2.erode((off <= 2).astype(np.uint8), np.ones((5, 5), np.uint8))
    rim = cv2.dilate(area, window, iterations=12) & (off <= 30)
    return np.asarray((off <= 2) | (cv2.dilate(rim, window, iterations=2) > 0))


def _recolored(
    color: Array, limits: Sequence[Array], same_spot: Array, config: GateConfig
) -> Array:
    """Gloss makes a surface lighter or darker as the camera moves, so then only hue counts."""
    dark, bright = (limit.astype(np.float32) for limit in limits)
    gains = ((dark + bright + 2) / (2.0 * color + 2))[(bright - dark).min(axis=1) < 255]
    exposed = color * (np.median(gains, axis=0) if len(gains) else 1.0)
    off = exposed - exposed.clip(dark, bright)
    amount = np.where(same_spot, np.abs(off).max(axis=1), np.ptp(off, axis=1))
    recolored: Array = (amount > config.color_tolerance) & (color.max(axis=1) < 250)
    return recolored


def _unit(vectors: Array) -> Array:
    unit: Array = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
    return unit


def _largest(mask: Array) -> float:
    """The share of a mask that its largest connected patch covers."""
    areas = cv2.connectedComponentsWithStats(mask, connectivity=4)[2][1:, cv2.CC_STAT_AREA]
    return float(areas.max(initial=0) / mask.size)


def _solid(valid: Array, chosen: Array) -> Array:
    """A mask of some of the valid samples, without the lone ones."""
    image = np.zeros(valid.shape, np.uint8)
    image[valid] = chosen
    return cv2.morphologyEx(image, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
