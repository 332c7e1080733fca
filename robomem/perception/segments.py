"""Detections lifted into 3D."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from pydantic import Field

from robomem.detection import Box, Detection, box_area
from robomem.geometry import Array
from robomem.perception.clusters import standing_things
from robomem.perception.colors import accent, color_gap
from robomem.perception.masks import box_mask, cut_boxes
from robomem.perception.regions import extent, grown, share
from robomem.perception.structure import Plane, off_plane
from robomem.perception.view import View
from robomem.settings import Settings

_CLEARLY_BEFORE = 0.25  # metres
_BEARS = 0.4  # metres across, from which a thing may have others on it


class SegmentConfig(Settings):
    min_side: float = Field(0.035, ge=0)
    """The least size of a box (the root of its area), as a share of the picture's long side."""
    full_side: float = Field(0.3, gt=0)
    """The size, in the same unit, from which a larger box is no better a view."""
    min_cells: int = Field(15, ge=1)
    """The fewest grid cells with depth."""


@dataclass(frozen=True, eq=False)
class Description:
    """What the embedder made of a crop.

    Attributes:
        crop: RGB, as the embedder saw it.
        embedding: A unit vector.
        baseline: The cosine that a text needs to outweigh the whole vocabulary on this crop.
        labels: The likeliest display names, with their probabilities.
    """

    crop: Array
    embedding: Array
    baseline: float
    labels: dict[str, float]


@dataclass(frozen=True, eq=False)
class Segment:
    """One thing in one view.

    Attributes:
        points: (N, 3) evenly spread over its visible surface, in the level frame.
        distance: Metres from the camera.
        color: Its median, in 8-bit Lab; `contrast` is its gap from that of what lies round it.
        accent: The colour of its most colourful part.
        hidden: The grid cells of nearer things, if they would fill a crop of it.
        load: The grid cells of the things that stand on it, which would catch the embedder's eye.
        stands: Whether it is small and rises from a level top, and so is surely some thing.
        cut_off: Whether it runs out of the picture.
        quality: How good a look this is, from 0 to 1.
    """

    box: Box
    label: str | None
    score: float
    points: Array = field(repr=False)
    distance: float
    color: Array
    accent: Array
    contrast: float
    hidden: Array | None = field(repr=False)
    stands: bool
    cut_off: bool
    quality: float
    load: Array | None = field(default=None, repr=False)
    description: Description | None = None


def lift(
    view: View, planes: Sequence[Plane], detections: Sequence[Detection], config: SegmentConfig
) -> list[Segment]:
    """The segments of those detections that are large enough and have depth."""
    unmasked = any(detection.mask is None for detection in detections)
    standing = standing_things(view, planes, config.min_cells) if unmasked else []
    height, width = view.frame.color.shape[:2]
    segments, masks = [], []
    for detection in cut_boxes(view, planes, standing, detections):
        mask = detection.mask
        left, top, right, bottom = np.clip(detection.box, 0, (width, height) * 2).tolist()
        box = left, top, right, bottom
        side = box_area(box) ** 0.5 / max(height, width)
        if mask is None or np.count_nonzero(mask) < config.min_cells or side <= config.min_side:
            continue
        mask = _above_its_top(view, mask, planes)
        # Cells on the rim mix the thing's depth with that of what is behind it.
        core = grown(mask, -1)
        core = core if share(core, mask) > 0.4 else mask
        borders = sides_cut_off(box, width, height)
        quality = min(1.0, side / config.full_side) * 0.55**borders
        cells = box_mask(view, box)
        front = np.percentile(view.depth[mask], 30)
        hidden = cells & ~mask & view.valid & (view.depth < front - _CLEARLY_BEFORE)
        middle = box_mask(view, tuple(0.75 * np.array(box) + 0.25 * np.roll(box, 2)))
        if share(hidden, middle) > max(0.3, 1.5 * share(mask, middle)):
            continue  # the box is really round what is in front
        quality *= 1 - share(hidden, cells)
        if not detection.label:  # a detector vouches for its box even where depth is missing
            quality *= min(1.0, 0.3 + 2 * share(mask, cells))
        color, ring = np.median(view.lab[core], axis=0), grown(mask, 5) & ~grown(mask, 2)
        masks.append(mask)
        segments.append(
            Segment(
                box=box,
                label=detection.label,
                score=detection.score,
                points=thin(view.points[core], most=300)[0],
                distance=float(np.median(view.depth[core])),
                color=color,
                accent=accent(view.lab[core]),
                contrast=float(color_gap(color, np.median(view.lab[ring], 0))) if ring.any() else 0,
                hidden=hidden if share(hidden, mask | hidden) > 0.4 else None,
                stands=not borders and _stands(view.points[core], mask, planes),
                cut_off=borders > 0,
                quality=float(quality),
            )
        )
    return [replace(segment, load=_load(segment, segments, masks)) for segment in segments]


def _above_its_top(view: View, mask: Array, planes: Sequence[Plane]) -> Array:
    """A small thing without the bits of table that its box took in."""
    for top in planes if extent(view.points[mask]) < _BEARS else ():
        if top.kind == "support" and (grown(mask, 3) & top.mask).any():
            above = mask & (off_plane(view, top.normal, top.centre) > 0.7)
            if share(above, mask) > 0.5:
                return above
    return mask


def _stands(points: Array, mask: Array, planes: Sequence[Plane]) -> bool:
    rim = grown(mask, 3) & ~mask
    return extent(points) < _BEARS and any(
        abs(points[:, 2].min() - top.centre[2]) < 0.04
        and points[:, 2].max() > top.centre[2] + 0.025
        and share(top.mask, rim) > 0.2
        for top in planes
        if top.kind == "support"
    )


def _load(under: Segment, segments: Sequence[Segment], masks: Sequence[Array]) -> Array | None:
    low, high, size = under.points.min(axis=0), under.points.max(axis=0), extent(under.points)
    on_top = [
        mask
        for thing, mask in zip(segments, masks, strict=True)
        if size > max(_BEARS, 2.5 * extent(thing.points))
        and abs(thing.points[:, 2].min() - high[2]) < 0.06
        and ((middle := thing.points[:, :2].mean(axis=0)) > low[:2]).all()
        and (middle < high[:2]).all()
    ]
    return grown(np.any(on_top, axis=0), 2) if on_top else None


def sides_cut_off(box: Box, width: int, height: int) -> int:
    left, top, right, bottom = box
    return sum(gap < 0.015 * width for gap in (left, top, width - right, height - bottom))


def thin(points: Array, most: int, weights: Array | None = None) -> tuple[Array, Array, float]:
    """Average points into at most `most` cubes: their centres and weights, and their side."""
    weights = np.ones(len(points)) if weights is None else weights
    side = max(0.01, float(np.ptp(points, axis=0).max()) / most**0.5 / 1.5)
    while True:
        cubes = ((points - points.min(axis=0)) / side).astype(np.int64)
        _, cube = np.unique(cubes @ (1 << 40, 1 << 20, 1), return_inverse=True)
        if cube.max() < most:
            total = np.bincount(cube, weights)
            sums = [np.bincount(cube, weights * axis) for axis in points.T]
            return np.stack(sums, axis=1) / total[:, None], total, side
        side *= 1.25
