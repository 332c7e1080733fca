"""The keyframes as scans: which of them a scan is to be compared with, and how it fits them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from robomem.geometry import Array, transform
from robomem.memory.fit import IDENTITY, Fit, PoseConfig, Scan, compare, total
from robomem.memory.keyframes import Keyframe, Keyframes, Nearby
from robomem.memory.store import Store

_PROBES = 40  # points of a scan by which keyframes are chosen


@dataclass(frozen=True)
class Witness:
    """A keyframe that may show what a scan shows."""

    ingest: int
    visit: str
    scan: Scan = field(compare=False)


class Survey:
    def __init__(
        self, store: Store, keyframes: Keyframes, max_range: float, config: PoseConfig
    ) -> None:
        self._store = store
        self._keyframes, self._max_range, self.config = keyframes, max_range, config
        # A keyframe that has moved is loaded as another object, so this is never out of date.
        self._scan = lru_cache(maxsize=128)(self._make_scan)

    def scan(self, keyframe: str) -> Scan:
        return self._scan(self._keyframes.load(keyframe))

    def newest(self, visit: str) -> Witness | None:
        sql = "SELECT ingest, id FROM keyframes WHERE visit = ? ORDER BY ingest DESC LIMIT 1"
        rows = self._store.rows(sql, visit)
        return Witness(rows[0]["ingest"], visit, self.scan(rows[0]["id"])) if rows else None

    def witnesses(self, scan: Scan, visit: str, before: float = np.inf) -> list[Witness]:
        """Of the keyframes stored before an ingest number: the visit's, and another visit's.

        The visit's newest may lie on the scan's side of a jump, so old ones are asked too.
        """

        def choose(nearby: Nearby, worth: Array) -> list[int]:
            worth = worth * (nearby.ingests < before)
            is_own = np.array(nearby.visits) == visit
            own = np.flatnonzero(is_own & (worth > 0.2 * worth[is_own].max(initial=0)))
            parts = [part for part in np.array_split(own, 3) if len(part)]
            chosen = [*own[-1:], *(part[worth[part].argmax()] for part in parts)]
            return chosen + _of_one_visit(nearby, worth * ~is_own, scan.time)

        return self._choose(scan, IDENTITY, choose)

    def fit_to_others(self, scan: Scan, visit: str, map_from_scan: Array = IDENTITY) -> Fit:
        """How a scan fits the map that other visits have made."""

        def choose(nearby: Nearby, worth: Array) -> list[int]:
            return _of_one_visit(nearby, worth * (np.array(nearby.visits) != visit), scan.time)

        return self.fit([scan], self._choose(scan, map_from_scan, choose), map_from_scan)

    def fit(
        self, scans: Sequence[Scan], witnesses: Sequence[Witness], map_from_scan: Array = IDENTITY
    ) -> Fit:
        tolerance = self.config.tolerance
        return total(compare(s, w.scan, tolerance, map_from_scan) for s in scans for w in witnesses)

    def _choose(
        self, scan: Scan, map_from_scan: Array, choose: Callable[[Nearby, Array], list[int]]
    ) -> list[Witness]:
        pose = map_from_scan @ scan.level_from_camera
        nearby = self._keyframes.near(pose[:3, 3])
        if not nearby.ids:
            return []
        probes = transform(map_from_scan, scan.points[:: len(scan.points) // _PROBES + 1])
        seen = nearby.seeing(probes, self._max_range).sum(axis=1)
        # One that looks the other way sees the backs of things.
        facing = 1.2 + nearby.poses[:, :3, 2] @ pose[:3, 2]
        worth = seen * facing / (1 + nearby.distances(pose[:3, 3]))
        return [
            Witness(int(nearby.ingests[i]), nearby.visits[i], self.scan(nearby.ids[i]))
            for i in sorted(set(choose(nearby, worth)))
        ]

    def _make_scan(self, k: Keyframe) -> Scan:
        return Scan(k.time, k.level_from_camera, k.intrinsics, k.depth, self._max_range)


def _of_one_visit(nearby: Nearby, worth: Array, time: float) -> list[int]:
    """The best two of the visit that is nearest in time among those with a good view."""
    good = np.flatnonzero(worth > 0.5 * worth.max())
    if not len(good):
        return []
    visit = nearby.visits[good[np.abs(nearby.times[good] - time).argmin()]]
    worth = worth * (np.array(nearby.visits) == visit)
    return [int(i) for i in np.argsort(-worth, kind="stable")[:2] if worth[i] > 0]
