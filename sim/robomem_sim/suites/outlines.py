"""The small things in each close look of a week, found once for both baselines."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from robomem.evaluation.episode import Episode
from robomem.perception.describer import Describer
from robomem.perception.perceiver import BoxesAndClusters
from robomem.perception.segments import extent, lift, thin
from robomem.perception.structure import find_planes
from robomem.perception.view import View
from robomem_sim.suites.change_baselines import Kept
from robomem_sim.suites.week import CODE, Week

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


def outlines(episode: Episode, week: Week) -> dict[float, list[Kept]]:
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
            *CODE,
            __name__,
            "robomem.models",
            *(f"robomem.perception.{name}" for name in _PARTS),
        ),
    )
    return {
        time: [Kept(label, np.array(points), np.array(vector)) for label, points, vector in things]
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
        segments = [
            segment
            for segment in lift(view, planes, perceiver.detect(view, planes), config.segments)
            if segment.quality >= 0.7 * config.association.min_quality
            and extent(segment.points) < _PORTABLE
            and not segment.cut_off
        ]
        things = []
        for segment in describer.describe(view.frame.color, segments, keep_labels=False):
            seen = segment.description
            if seen and memory.vocabulary[label := next(iter(seen.labels))].role == "thing":
                things.append((label, thin(segment.points, 100)[0].round(3), seen.embedding))
        yield frame.time, things
