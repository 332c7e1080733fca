"""Accuracy, path efficiency and calibration of answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import networkx as nx
import numpy as np
from scipy.spatial import KDTree

from robomem.evaluation.metrics import Metric, Share
from robomem.geometry import Array
from robomem.perception.vocabulary import Vocabulary
from robomem.planning.recall.answer import Answer
from robomem.world import TrueObject, World
from robomem_sim.suites.quiz import KINDS, Question

_BINS = 10
_SIGHT = 1.5  # metres from which a thing in the same room can be made out
_NEXT_CELL = 0.23  # metres; a knight's move on the floor's grid, so that ways are nearly straight


class Calibration(Metric):
    """An episode gives `(confidence, right)` for each answer."""

    def read(self, value: Any) -> Any:
        return [(float(confidence), bool(right)) for confidence, right in value] or None

    def pool(self, values: Sequence[Sequence[tuple[float, bool]]]) -> float:
        confidence, right = np.concatenate(values).T
        bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
        return float(np.abs(np.bincount(bins, right - confidence)).sum() / len(right))


def _metrics(suffix: str) -> list[Metric]:
    return [
        Share(f"accuracy{suffix}", "questions answered rightly"),
        Share(f"efficiency{suffix}", "the shortest way over that driven; 0 if wrong", trials=False),
        Calibration(f"calibration_error{suffix}", "the gap between confidence and accuracy"),
        Share(f"images{suffix}", "pictures shown to the VLM for a question", trials=False),
    ]


METRICS = (
    *_metrics(""),
    Share("distance", "metres driven for a question", trials=False),
    Share("place_named", "right places whose words name the true furniture too"),
    *(metric for kind in KINDS for metric in _metrics(f"_{kind}")),
)


class Ways:
    """The shortest ways over the true floor, from where the robot starts."""

    def __init__(self, world: World, start: Array, patrol: float) -> None:
        self._cells, self._rooms, self._patrol = world.reachable_floor(), world.rooms(), patrol
        tree = KDTree(self._cells)
        graph = nx.from_scipy_sparse_array(tree.sparse_distance_matrix(tree, _NEXT_CELL).tocsr())
        lengths = nx.single_source_dijkstra_path_length(graph, int(tree.query(start)[1]))
        self._lengths = np.array([lengths.get(i, math.inf) for i in range(len(self._cells))])

    def to_see(self, things: Sequence[TrueObject] | None) -> float:
        return self._patrol if things is None else max(map(self._to, things), default=0.0)

    def _to(self, thing: TrueObject) -> float:
        off = np.linalg.norm(self._cells - thing.position[:2], axis=1)
        for room in self._rooms:
            outline = np.array(room.outline, np.float32)
            if cv2.pointPolygonTest(outline, thing.position[:2], False) > 0:
                off[[cv2.pointPolygonTest(outline, xy, False) < 0 for xy in self._cells]] = math.inf
        return float(self._lengths[off <= max(_SIGHT, off.min())].min())


@dataclass(frozen=True)
class Mark:
    kind: str
    question: str
    expected: Any
    answer: str
    stopped_because: str
    right: bool
    named: bool | None
    confidence: float
    distance: float
    efficiency: float
    images: int


def mark(question: Question, answer: Answer, ways: Ways, vocabulary: Vocabulary) -> Mark:
    right, shortest = question.is_right(answer), ways.to_see(question.shown_by)
    named = None
    if right and question.top:
        named = vocabulary.alike(question.top, str(answer.value).removeprefix("on the "))
    return Mark(
        question.kind,
        question.text,
        question.expected,
        answer.answer,
        answer.stopped_because,
        right,
        named,
        answer.confidence,
        answer.distance,
        right * (shortest / answer.distance if answer.distance > shortest else 1.0),
        answer.images,
    )


def score(marks: Sequence[Mark]) -> dict[str, Any]:
    named = [each.named for each in marks if each.named is not None]
    values: dict[str, Any] = {
        "distance": (sum(each.distance for each in marks), len(marks)),
        "place_named": (sum(named), len(named)),
    }
    for kind in ("", *KINDS):
        some, suffix = [each for each in marks if kind in ("", each.kind)], kind and f"_{kind}"
        values |= {
            f"accuracy{suffix}": (sum(each.right for each in some), len(some)),
            f"efficiency{suffix}": (sum(each.efficiency for each in some), len(some)),
            f"calibration_error{suffix}": [(each.confidence, each.right) for each in some],
            f"images{suffix}": (sum(each.images for each in some), len(some)),
        }
    return values
