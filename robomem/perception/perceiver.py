"""Outlining the things in a view: a detector's boxes, and depth clusters for the rest."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
from pydantic import Field

from robomem.detection import Detection
from robomem.geometry import Array
from robomem.models import Detector
from robomem.perception.clusters import flat_things, on_poles, protrusions, standing_things
from robomem.perception.masks import cut_boxes, picture_box, without_repeats
from robomem.perception.regions import extent, grown, share, surfaces
from robomem.perception.structure import Plane, covered
from robomem.perception.view import View
from robomem.settings import Settings


class Perceiver(Protocol):
    """Finds the things in a frame that the gate let through."""

    def detect(self, view: View, planes: Sequence[Plane]) -> list[Detection]:
        """The things in `view.frame`, the upright picture. Masks are optional."""


class ClusterConfig(Settings):
    min_cells: int = Field(30, ge=1)
    """The fewest grid cells of a thing on a support. A thing elsewhere needs ten times as many."""
    furniture_size: float = Field(0.7, gt=0)
    """Metres from which a thing is searched for others that lie on it."""
    flat_things: bool = True
    """Whether to look for pictures, doors and paper by their colour."""


class BoxesAndClusters:
    """The detector finds flat things and whole furniture; clusters find what it has no name for."""

    def __init__(self, detector: Detector | None, config: ClusterConfig) -> None:
        self._detector, self._config = detector, config

    def detect(self, view: View, planes: Sequence[Plane]) -> list[Detection]:
        standing = standing_things(view, planes, self._config.min_cells)
        boxes = self._detector.detect(view.frame.color) if self._detector else []
        named = cut_boxes(view, planes, standing, without_repeats(boxes))
        free = view.valid.copy()
        for detection in named:
            if detection.mask is not None:
                free &= ~grown(detection.mask, 1)
        clusters = self._clusters(view, planes, standing, free)
        found = named + [_detection(view, mask) for mask in clusters]
        return [part for detection in found for part in self._split(view, detection)]

    def _split(self, view: View, detection: Detection) -> list[Detection]:
        """Furniture, and what lies on it."""
        mask, least = detection.mask, 5 * self._config.min_cells
        if mask is None or np.count_nonzero(mask) < 4 * least:
            return [detection]
        if extent(view.points[mask]) < self._config.furniture_size:
            return [detection]
        parts = protrusions(view, mask, least)
        rest = mask & ~np.any(parts, axis=0) if parts else mask
        return [replace(detection, mask=rest), *(_detection(view, part) for part in parts)]

    def _clusters(
        self, view: View, planes: Sequence[Plane], standing: Sequence[Array], free: Array
    ) -> list[Array]:
        least = self._config.min_cells
        clusters = []
        for thing in standing:
            if share(free, thing) > 0.4:
                clusters += surfaces(view.depth, thing & free, least)
            free = free & ~thing
        for plane in planes:
            if self._config.flat_things and plane.kind in ("wall", "support"):
                for patch in flat_things(view, plane, least):
                    if share(free, patch) > 0.4:
                        clusters.append(patch)
                        free = free & ~patch
        shell = covered(view, (plane for plane in planes if plane.kind != "support"))
        # Shrinking and growing back removes the slivers that are left along a plane's rim.
        rest = grown(grown(free & ~shell, -1), 1)
        return clusters + on_poles(view, surfaces(view.depth, rest, 10 * least), free & ~shell)


def _detection(view: View, mask: Array) -> Detection:
    return Detection(picture_box(view, mask), mask=mask)
