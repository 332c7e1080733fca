"""The surprise gate: does this frame show anything that the keyframes do not predict?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import cv2
import numpy as np
from pydantic import Field

from robomem.frame import Intrinsics
from robomem.geometry import Array, invert
from robomem.perception.regions import share
from robomem.perception.view import BLANK, View, nearest_depth
from robomem.settings import Settings

Attention: TypeAlias = Literal["glance", "sparing", "normal", "close"]
"""Whether the models see a frame: never; if it is surprising and they have not been too busy; if
it is surprising; or always."""

_RIM_PENALTY = 1.3  # a look at the picture's rim counts as one from this many times as far
_SAME_SPOT = np.cos(np.radians(2))  # between two lines of sight to a point
_MARGIN = 0.03  # metres round a departure's box
_SAME_VIEW = 0.3  # the share of a picture that another must hold
_EXPOSURE_SAMPLES = 500
STRIDE = 3  # grid cells between the samples that are checked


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
    video_references: int = Field(8, ge=1)
    """The same in a video, whose next frame is another chance."""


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
        self.shape, window = depth.shape, np.ones((3, 3), np.uint8)
        self.near, self.far = nearest_depth(depth, 3).ravel(), cv2.dilate(depth, window).ravel()
        # Metres across the picture for each metre of range.
        spread = np.full(depth.shape, max(depth.shape) / abs(intrinsics.fx), np.float32)
        rim = max(depth.shape) // 12
        spread[rim:-rim, rim:-rim] /= _RIM_PENALTY
        self.spread = spread.ravel() * _RIM_PENALTY
        self.whole = cv2.erode(depth, window).ravel() > 0
        self.colors = None
        if color is not None:
            dark, bright = cv2.erode(color, window), cv2.dilate(color, window)
            blank = _painted(color)
            dark[blank], bright[blank] = 0, 255
            self.colors = np.dstack([dark, bright]).reshape(-1, 6)

    def locate(self, points: Array) -> tuple[Array, Array, Array]:
        """Of points (3, N): which are in the picture, in which of its cells, and how deep."""
        local = self.camera_from_level[:3, :3] @ points + self.camera_from_level[:3, 3:]
        rows, columns, inside = self.intrinsics.project(local.T, self.shape)
        seen = np.flatnonzero(inside)
        return seen, (rows * self.shape[1] + columns)[seen], local[2][seen]


@dataclass(frozen=True)
class Surprise:
    """Shares of the picture that are new and that are in the largest changed patch.

    `unseen` is the part of `novelty` that no keyframe has shown, from however far.
    `agreement` is the share of the comparable depth that fits the keyframes. It is low when the
    pose is wrong. `where` masks what is new or changed, on a coarser grid than the view's, and
    `strange` is the same without what is merely seen closer.
    `revisit` is whether the place was mapped a good while ago.
    """

    novelty: float
    unseen: float
    patch: float
    agreement: float
    revisit: bool
    worth_a_look: bool
    where: Array
    strange: Array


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
    valid = view.valid[::STRIDE, ::STRIDE]
    # Coordinates and channels are rows, as numpy is slow along an axis of three.
    points, depth, color = (
        np.ascontiguousarray(values[::STRIDE, ::STRIDE][valid].T)
        for values in (view.points, view.depth, view.color)
    )
    rays = _unit(points - view.eye.astype(np.float32)[:, None])
    finest = np.full(len(depth), np.inf)  # the narrowest view, in metres, that has shown it
    vacated = np.full(len(depth), -np.inf)
    for time, low, high in departures:
        box = (points > low[:, None] - _MARGIN) & (points < high[:, None] + _MARGIN)
        np.maximum(vacated, time, out=vacated, where=box.all(axis=0))
    intruding, recolored, like, just_seen = np.zeros((4, len(depth)), bool)
    ages = [view.frame.time - reference.time for reference in references]
    for reference, age in zip(references, ages, strict=True):
        seen, cells, z = reference.locate(points)
        just_seen[seen] |= 0 <= age < config.patch_interval
        slack = config.depth_tolerance * (1 + np.maximum(z, depth[seen]))
        before = z < reference.near[cells] - slack
        same = ~before & (z <= reference.far[cells] + slack) & (z < view.config.max_range)
        outdated = same & (reference.time < vacated[seen])
        intruding[seen[outdated | (before & reference.whole[cells])]] = True
        same &= ~outdated
        seen, cells, z = seen[same], cells[same], z[same]
        lines = _unit(points.take(seen, axis=1) - reference.eye[:, None])
        cosine = np.sum(rays.take(seen, axis=1) * lines, axis=0)
        width = z * reference.spread[cells] * (1 + config.other_side * (1 - cosine))
        finest[seen] = np.minimum(finest[seen], width)
        if reference.colors is not None and (doubted := ~like[seen]).any():
            some = slice(None, None, len(seen) // _EXPOSURE_SAMPLES + 1)
            gain = _gain(color[:, seen[some]], reference.colors.take(cells[some], axis=0))
            seen, cells, same_spot = seen[doubted], cells[doubted], cosine[doubted] > _SAME_SPOT
            limits = reference.colors.take(cells, axis=0)
            like[seen] = ~_recolored(color.take(seen, axis=1), gain, limits, same_spot, config)
            recolored[seen] = True
    intruding &= np.isinf(finest)
    recolored &= ~like
    width = depth * max(view.shape) / abs(view.intrinsics.fx)
    new = (finest > config.closer * width).astype(float)
    if view.floor is not None:
        on_floor = points[2] < view.floor + config.depth_tolerance * (1 + depth)
        new[on_floor] = config.floor_weight * np.isinf(finest[on_floor])
    whole = max(valid.size / 2, len(depth))
    novelty, unseen = float(new.sum() / whole), float(new[np.isinf(finest)].sum() / whole)
    changed = _solid(valid, intruding | recolored)
    patch = _largest(changed)
    agreement = 1 - share(intruding, np.isfinite(finest) | intruding)
    waiting = any(0 <= age < config.patch_interval for age in ages)
    revisit = bool(np.abs(ages).max(initial=0) > config.revisit)
    if waiting and revisit:  # this may be the only view of a change
        waiting = just_seen.sum() > _SAME_VIEW * len(depth)
    worth = novelty > config.novelty or (patch > config.patch and not waiting)
    worth = worth or not references or not config.enabled
    where = (changed | _solid(valid, new > 0)) > 0
    strange = (changed | _solid(valid, np.isinf(finest))) > 0
    return Surprise(novelty, unseen, patch, agreement, revisit, worth, where, strange)


def _painted(color: Array) -> Array:
    """The cells that were painted grey, and their rim, where JPEG has disturbed that grey."""
    off = np.max(cv2.split(cv2.absdiff(color, np.full_like(color, BLANK))), axis=0)
    window = np.ones((3, 3), np.uint8)
    area = cv2.erode((off <= 2).astype(np.uint8), np.ones((5, 5), np.uint8))
    rim = cv2.dilate(area, window, iterations=12) & (off <= 30)
    return np.asarray((off <= 2) | (cv2.dilate(rim, window, iterations=2) > 0))


def _gain(color: Array, limits: Array) -> Array:
    """(3, 1): what turns colours (3, N) into a keyframe's exposure."""
    dark, bright = np.split(limits.T.astype(np.float32, order="C"), 2)
    gains = ((dark + bright + 2) / (2.0 * color + 2))[:, (bright - dark).min(axis=0) < 255]
    return np.median(gains, axis=1, keepdims=True) if gains.size else np.ones((3, 1))


def _recolored(
    color: Array, gain: Array, limits: Array, same_spot: Array, config: GateConfig
) -> Array:
    """Gloss makes a surface lighter or darker as the camera moves, so then only hue counts."""
    dark, bright = np.split(limits.T.astype(np.float32, order="C"), 2)
    exposed = color * gain.astype(np.float32)
    off = exposed - exposed.clip(dark, bright)
    amount = np.where(same_spot, np.abs(off).max(axis=0), np.ptp(off, axis=0))
    recolored: Array = (amount > config.color_tolerance) & (color.max(axis=0) < 250)
    return recolored


def _unit(vectors: Array) -> Array:
    unit: Array = vectors / (np.linalg.norm(vectors, axis=0) + 1e-9)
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
