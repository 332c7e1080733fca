"""The small things in each close look of a week, found once for the baselines and the peers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from robomem.detection import Box
from robomem.evaluation.episode import Episode
from robomem.evaluation.oracle import from_run_lengths, run_lengths
from robomem.geometry import Array
from robomem.perception.describer import Describer
from robomem.perception.perceiver import BoxesAndClusters
from robomem.perception.regions import extent
from robomem.perception.segments import lift, thin
from robomem.perception.structure import find_planes
from robomem.perception.view import View
from robomem_sim.suites.change_baselines import Kept
from robomem_sim.suites.week import WEEK_CODE, Week

_PORTABLE = 0.7  # metres; the baselines are spared furniture, which never moves here
_PARTS = (
    "captions",
    "clusters",
    "describer",
    "masks",
    "perceiver",
    "regions",
    "segments",
    "structure",
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Outline(Kept):
    box: Box
    runs: list[int]

    def mask(self, shape: tuple[int, ...]) -> Array:
        return from_run_lengths(self.runs, shape)


def outlines(episode: Episode, week: Week) -> dict[float, list[Outline]]:
    """By the frame's time."""
    config = episode.config
    found = episode.history(
        "outlines",
        lambda _: list(_outline(episode, week)),
        settings=[
            week.settings,
            config.models,
            config.view,
            config.structure,
            config.clusters,
            config.segments,
            config.labels,
            config.association.min_quality,
        ],
        code=(
            *WEEK_CODE,
            __name__,
            "robomem.models",
            *(f"robomem.perception.{name}" for name in _PARTS),
        ),
    )
    return {
        time: [
            Outline(label, np.array(points), np.array(vector), box=tuple(box), runs=runs)
            for label, points, vector, box, runs in things
        ]
        for time, things in found.notes
    }


def _outline(episode: Episode, week: Week) -> Iterator[tuple[float, list[Any]]]:
    memory, config = episode.open_memory("models"), episode.config
    perceiver = BoxesAndClusters(memory.models.detector, config.clusters)
    describer = Describer(memory.models, memory.vocabulary, config.labels)
    for frame, note in week.history:
        if note["attention"] != "close":
            continue
        view = View(frame, week.up, config.view, floor=0.0)
        planes = find_planes(view, config.structure)
        found = perceiver.detect(view, planes)
        segments = [
            segment
            for segment in lift(view, planes, found, config.segments)
            if segment.quality >= 0.7 * config.association.min_quality
            and extent(segment.points) < _PORTABLE
            and not segment.cut_off
        ]
        things = []
        for segment in describer.describe(view.frame.color, segments, keep_labels=False):
            seen = segment.description
            if seen and memory.vocabulary[label := next(iter(seen.labels))].role == "thing":
                source = min(found, key=lambda other: math.dist(other.box, segment.box))
                mask = cv2.resize(
                    np.asarray(source.mask, np.uint8),
                    view.frame.color.shape[1::-1],
                    interpolation=cv2.INTER_NEAREST_EXACT,
                )
                points = thin(segment.points, 100)[0].round(3)
                things.append((label, points, seen.embedding, segment.box, run_lengths(mask)))
        yield frame.time, things
