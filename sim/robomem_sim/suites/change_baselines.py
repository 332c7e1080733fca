"""Our own rewrites of two published ways to keep objects, on robomem's outlines and embeddings."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from robomem.frame import Frame
from robomem.geometry import Array, Vector, invert, transform, vector
from robomem.perception.segments import thin
from robomem.perception.view import posed_depth
from robomem_sim.suites.change_scores import MIN_MOVE, Reported


@dataclass(frozen=True, eq=False)
class Kept:
    """A thing in one view, or as a baseline keeps it. `embedding` is the sum of its views'."""

    label: str
    points: Array
    embedding: Array
    id: str = ""
    status: str = "present"
    views: int = 1
    empty_probes: int = 0

    @property
    def position(self) -> Vector:
        return vector((self.points.min(axis=0) + self.points.max(axis=0)) / 2)

    @property
    def size(self) -> Vector:
        return vector(np.ptp(self.points, axis=0))

    def cosine(self, seen: "Kept") -> float:
        return float(self.embedding @ seen.embedding / np.linalg.norm(self.embedding))


class Baseline(ABC):
    def __init__(self, min_views: int) -> None:
        self._min_views = min_views
        self._kept: list[Kept] = []

    def objects(self) -> list[Kept]:
        return [thing for thing in self._kept if thing.views >= self._min_views]

    @abstractmethod
    def observe(self, frame: Frame, seen: Sequence[Kept]) -> None: ...

    def _add(self, seen: Kept) -> None:
        self._kept.append(replace(seen, id=str(len(self._kept))))

    def _join(self, index: int, seen: Kept, points: Array) -> None:
        old = self._kept[index]
        embedding = old.embedding + seen.embedding
        self._kept[index] = Kept(old.label, points, embedding, old.id, views=old.views + 1)


class OverlapAndCosine(Baseline):
    """After ConceptGraphs: a view joins the object with the best sum of the two. Nothing goes."""

    def __init__(self, threshold: float, min_views: int, near: float = 0.04) -> None:
        super().__init__(min_views)
        self._threshold, self._near = threshold, near

    def observe(self, frame: Frame, seen: Sequence[Kept]) -> None:
        for view in seen:
            sums = [
                np.mean(KDTree(kept.points).query(view.points)[0] < self._near) + kept.cosine(view)
                for kept in self._kept
            ]
            if max(sums, default=0) < self._threshold:
                self._add(view)
                continue
            best = int(np.argmax(sums))
            self._join(best, view, thin(np.vstack([self._kept[best].points, view.points]), 300)[0])


class AppearanceAndProbe(Baseline):
    """After dimos's WorldBelief: identity by embedding, absence by the depth at the centre."""

    def __init__(self, threshold: float, min_views: int, beyond: float, probes: int = 2) -> None:
        super().__init__(min_views)
        self._threshold, self._beyond, self._probes = threshold, beyond, probes

    def observe(self, frame: Frame, seen: Sequence[Kept]) -> None:
        self._kept = [self._probe(frame, kept) for kept in self._kept]
        cosines = np.reshape(
            [[kept.cosine(view) for kept in self._kept] for view in seen],
            (len(seen), len(self._kept)),
        )
        pairs = dict(zip(*linear_sum_assignment(cosines, maximize=True), strict=True))
        for i, view in enumerate(seen):
            if i in pairs and cosines[i, pairs[i]] >= self._threshold:
                self._join(pairs[i], view, view.points)
            else:
                self._add(view)

    def _probe(self, frame: Frame, kept: Kept) -> Kept:
        depth, world_from_camera = posed_depth(frame)
        centre = transform(invert(world_from_camera), np.array([kept.position]))
        rows, columns, inside = frame.intrinsics.project(centre, depth.shape)
        if not inside[0] or depth[rows[0], columns[0]] < centre[0, 2] + self._beyond:
            return kept
        status = "missing" if kept.empty_probes + 1 >= self._probes else kept.status
        return replace(kept, status=status, empty_probes=kept.empty_probes + 1)


def differences(evenings: Sequence[Sequence[Kept]]) -> Iterator[Reported]:
    """A baseline keeps no history, so its changes are those between the ends of its patrols."""
    for day, both in enumerate(pairwise(evenings), start=1):
        old, new = ({t.id: t for t in things if t.status == "present"} for things in both)
        for name, thing in (old | new).items():
            from_, to = (side[name].position if name in side else None for side in (old, new))
            if from_ is None or to is None:
                yield Reported(day, "appeared" if to else "disappeared", thing.label, from_, to)
            elif math.dist(from_, to) > MIN_MOVE:
                yield Reported(day, "moved", thing.label, from_, to)
