"""Whether a log's poses have the stored map's origin, and where the log lies if they do not."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from robomem.errors import InputError
from robomem.geometry import Array, planar_pose, transform
from robomem.memory import sweep
from robomem.memory.fit import IDENTITY, Fit, Scan, total
from robomem.memory.icp import COARSE, FINE, Icp, surface
from robomem.memory.registration import Registration
from robomem.memory.store import Store
from robomem.memory.survey import Survey

_KEYFRAMES = 240  # that stand for the whole map
_POINTS = 40_000
_ON_THE_MAP = 0.12  # metres from a point of it
_AT_HOME = 0.2  # the share of scans that fit better where they are, if the poses merely jump
_TIED = 0.15  # the share of upright surfaces that ties a log without conflict to the map
_RIVAL = 0.85  # of the best placing's score
_SLIDES = [planar_pose(0.4 * np.cos(a), 0.4 * np.sin(a), 0) for a in np.arange(12) * np.pi / 6]


class Origins:
    """`scans` are a sample of the log. Motions are `map_from_log`, between level frames."""

    def __init__(self, store: Store, survey: Survey, visit: str, scans: Sequence[Scan]) -> None:
        self._store, self._survey, self._config = store, survey, survey.config
        self._visit, self._scans = visit, scans

    @cached_property
    def fit(self) -> Fit:
        """With the poses as they are."""
        return total(self._fits(IDENTITY))

    def overlaps(self) -> bool:
        return self.fit.overlap > self._config.min_overlap

    def is_in_place(self) -> bool:
        """Whether the map bears out the poses as they are."""
        return self.fit.misfit < self._config.suspicious and self._shared(IDENTITY) > _TIED

    def has_moved(self) -> bool:
        """Furniture that was rearranged fits badly too, but no other origin mends that."""
        config = self._config
        if not self.overlaps():
            return False
        if (elsewhere := self.elsewhere()) is None:
            return (
                self.fit.misfit > config.foreign_misfit
                and self.fit.conflict > 5 * config.min_overlap
            )
        here, there = self._fits(IDENTITY), self._fits(elsewhere)
        better = [a.score > b.score + config.min_overlap for a, b in zip(here, there, strict=True)]
        mended = total(there).misfit < self.fit.misfit / 3 or total(there).met > 3 * self.fit.met
        return mended and bool(np.mean(better) < _AT_HOME)

    def elsewhere(self) -> Array | None:
        """A placing other than the log's own at which it fits well."""
        icp = Icp(self._scans, self._map, most=2000)
        ranked = self._ranked(lambda guess: icp.refine(guess, 4, COARSE[2:] + FINE[2:]))
        if not ranked or not self._is_good(*ranked[0]):
            return None
        is_apart = sweep.gap(ranked[0][0], IDENTITY, self._clouds[0]) > self._config.min_jump
        return ranked[0][0] if is_apart else None

    def register(self, name: str) -> Array:
        ranked = self._ranked(Registration(*self._clouds).refine)
        advice = "Record more of what the memory holds, or give --memory a new file."
        if not ranked or not self._is_good(*ranked[0]):
            raise InputError(
                f"{name} could not be aligned with {self._store.path}: "
                "nowhere does enough of it fit the map. Nothing was stored.",
                f"Check --up. {advice}",
            )
        (best, fit), cloud = ranked[0], self._clouds[0]
        slid = [(slide @ best, total(self._fits(slide @ best))) for slide in _SLIDES]
        for motion, rival in ranked[1:] + slid:
            if (
                (apart := sweep.gap(motion, best, cloud)) > 2 * self._config.min_jump
                and rival.score > _RIVAL * fit.score
                and rival.misfit < 1.5 * fit.misfit + 0.005
            ):
                raise InputError(
                    f"{name} could not be aligned with {self._store.path}: it fits equally well "
                    f"in two ways, {apart:.1f} m apart. Nothing was stored.",
                    advice,
                )
        return best

    def _ranked(self, refine: Callable[[Array], Array]) -> list[tuple[Array, Fit]]:
        if not all(map(len, self._clouds)):
            return []
        motions = map(refine, [IDENTITY, *sweep.placings(*self._clouds)])
        return sorted(((m, total(self._fits(m))) for m in motions), key=lambda e: -e[1].score)

    def _is_good(self, motion: Array, fit: Fit) -> bool:
        """The less of the log is on the map, the better that part must fit."""
        shared = self._shared(motion)
        return (
            shared > self._config.aligned_overlap
            and fit.misfit < self._config.aligned_misfit * shared
        )

    def _shared(self, motion: Array) -> float:
        """A floor fits any other, so it is the upright surfaces that must lie on the map's."""
        walls, fixed = sweep.upright(self._clouds[0]), self._clouds[1]
        gaps = KDTree(fixed[:, :3]).query(
            transform(motion, walls[:, :3]), distance_upper_bound=_ON_THE_MAP
        )[0]
        return float(np.isfinite(gaps).sum() / max(len(gaps), 1))

    def _fits(self, motion: Array) -> list[Fit]:
        return [self._survey.fit_to_others(scan, self._visit, motion) for scan in self._scans]

    @cached_property
    def _map(self) -> list[Scan]:
        rows = self._store.rows("SELECT id FROM keyframes ORDER BY ingest")
        return [self._survey.scan(k) for (k,) in rows[:: len(rows) // _KEYFRAMES + 1]]

    @cached_property
    def _clouds(self) -> tuple[Array, Array]:
        """The log's and the map's."""
        return np.hstack(surface(self._scans, _POINTS // 4)), np.hstack(surface(self._map, _POINTS))
