"""When the poses jumped, and so which keyframes are to follow them.

A slide along a wall, or a jump in unmapped space, shows only later. So every moment since the
keyframes that no longer fit is tried: the right one mends the pairs of frames that span it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.geometry import Array, invert, rigid, transform
from robomem.memory.fit import Scan
from robomem.memory.shifts import Shift
from robomem.memory.store import Store
from robomem.memory.survey import Survey, Witness
from robomem.memory.waypoints import Waypoints

_LOOK_BACK = 80  # keyframes
_BROKEN = 0.25  # what a cut may break, as a share of what it mends
_MET_WORTH = 0.05  # little, since a slide along a wall may raise the overlap by chance
_STEP_WORTH = 0.02  # the score that a jump's worth of smoothness in the path counts for
_SUDDEN = 3.0, 0.08  # seconds, and misfit per second: furniture is not pushed that fast
_UNWATCHED = 2.0  # seconds between two frames in which a robot may have gone any way


@dataclass(frozen=True, eq=False)
class Jump:
    """The keyframes with ingest numbers from `first` to `last` are to be moved.

    Attributes:
        motion: `new_from_old`, in the level frame.
        time: That of the first frame after the jump.
    """

    motion: Array
    time: float
    first: int
    last: int


class Path:
    """Where a visit's camera was, up to the scans that are not stored."""

    def __init__(self, waypoints: Waypoints, visit: str, since: float, scans: Sequence[Scan]):
        own = [w for w in waypoints.between(since, scans[0].time, 2000) if w.visit == visit]
        own = own or [w for w in waypoints.between(0, scans[0].time, 2) if w.visit == visit]
        self.times = np.array([w.first for w in own] + [s.time for s in scans])
        self._ends = np.array([w.last for w in own] + [s.time for s in scans])
        self._poses = np.array(
            [w.level_from_camera for w in own] + [s.level_from_camera for s in scans]
        )
        self._steps = np.diff(self._poses[:, :3, 3], axis=0)
        self.stored = len(own)

    def roughness(self, at: int, map_from_input: Array) -> float:
        """Metres by which the step to a pose, once moved, is unlike a halt or its neighbours."""
        step = transform(map_from_input, self._poses[at, :3, 3]) - self._poses[at - 1, :3, 3]
        around = [self._steps[i] for i in (at - 2, at) if 0 <= i < len(self._steps)]
        usual = [np.zeros(3), *around, *([np.mean(around, axis=0)] if around else [])]
        return float(np.linalg.norm(step - np.array(usual), axis=1).min())

    def is_watched(self, at: int) -> bool:
        """Whether a pose follows the last so soon that an odd step needs explaining."""
        return bool(self.times[at] - self._ends[at - 1] <= _UNWATCHED)

    def leap(self) -> float:
        """The roughness of the step to the first scan."""
        return self.roughness(self.stored, np.eye(4)) if self.stored else 0.0

    def size(self, at: int, map_from_input: Array) -> float:
        eye = self._poses[at, :3, 3]
        return float(np.linalg.norm(transform(map_from_input, eye) - eye))

    def guesses(self) -> list[Array]:
        """The motions that follow if the camera stood still, or went on as before."""
        if not (at := self.stored):
            return []
        old, new = self._poses[at - 1 : at + 1]
        step = self._steps[at - 1]
        ahead = [rigid(np.eye(3), self._steps[at - 2] - step)] if at > 1 else []
        turn = Rotation.from_matrix((old @ invert(new))[:3, :3]).as_rotvec() * (0, 0, 1)
        yaw = Rotation.from_rotvec(turn).as_matrix()
        return [rigid(np.eye(3), -step), rigid(yaw, old[:3, 3] - yaw @ new[:3, 3]), *ahead]


class Jumps:
    def __init__(self, store: Store, survey: Survey, visit: str) -> None:
        self._store, self._survey, self._visit = store, survey, visit

    def explain(
        self, shift: Shift, scans: Sequence[Scan], misfits: Sequence[Witness], path: Path
    ) -> Jump | None:
        """The jump behind a shift; None if it is drift, or furniture that has moved."""
        motion, newest = shift.map_from_input, max(misfits, key=lambda w: w.ingest)
        own = self._store.rows(
            "SELECT id, ingest, time FROM keyframes WHERE visit = ? ORDER BY ingest", self._visit
        )
        since = [row for row in own if row["ingest"] > newest.ingest]
        coming = self._store.setting("ingest") + 1
        later = [(row["ingest"], self._survey.scan(row["id"])) for row in since[-_LOOK_BACK:]]
        old, new, gains = self._pairs(later + [(coming, scan) for scan in scans], misfits, motion)
        earliest = newest.scan.time if newest.visit == self._visit else -np.inf
        if len(since) > _LOOK_BACK:
            earliest = later[0][1].time

        best, highest = None, 0.0
        for at, time in enumerate(path.times[: path.stored + 1]):
            cut = next((ingest for ingest, scan in later if scan.time >= time), coming)
            spanning = gains[(old < cut) & (new >= cut)]
            mended, broken = spanning.clip(min=0).sum(), -spanning.clip(max=0).sum()
            if time <= earliest or broken > _BROKEN * mended:
                continue
            sudden = 0 <= time - newest.scan.time < min(_SUDDEN[0], shift.misfit / _SUDDEN[1])
            smoothing = self._smoothing(path, at, shift, sudden)
            if smoothing is not None and mended - broken + _STEP_WORTH * smoothing > highest:
                best, highest = (float(time), cut), mended - broken + _STEP_WORTH * smoothing
        if best is None:
            return None
        time, cut = best
        drifted = [(row["ingest"], row["id"]) for row in own if row["ingest"] < cut]
        return Jump(invert(motion), time, self._first(drifted, scans, motion), cut - 1)

    def _pairs(
        self, later: Sequence[tuple[int, Scan]], misfits: Sequence[Witness], motion: Array
    ) -> Array:
        """(3, pairs): the ingest numbers of two scans, and what the motion adds to their fit."""
        survey, pairs = self._survey, []
        for ingest, scan in later:
            witnesses = survey.witnesses(scan, self._visit, before=ingest)
            for w in {w.ingest: w for w in (*witnesses, *misfits)}.values():
                then, now = survey.fit([scan], [w]), survey.fit([scan], [w], motion)
                gain = then.conflict - now.conflict + _MET_WORTH * (now.met - then.met)
                pairs.append((w.ingest, ingest, gain))
        return np.array(pairs).T

    def _smoothing(self, path: Path, at: int, shift: Shift, sudden: bool) -> float | None:
        """How much of a jump at this pose shows in the path; None if it cannot have been here."""
        config, motion = self._survey.config, shift.map_from_input
        size, turn = path.size(at, motion), Rotation.from_matrix(motion[:3, :3]).magnitude()
        in_reach = size < config.max_jump and turn < config.max_turn
        if at == 0:
            return 0.0 if in_reach and shift.wide else None
        given, mended = path.roughness(at, np.eye(4)), path.roughness(at, motion)
        shows = mended < 0.5 * given and given > 0.5 * size and (shift.wide or path.is_watched(at))
        if not shift.misfit:  # nothing contradicts the pose but its step
            in_reach, shows = False, shows and mended < 0.15 * given
        possible = shift.wide or (
            sudden and given > 0.3 * size and mended < given + 0.5 * max(size, 0.1)
        )
        return (given - mended) / max(size, 0.1) if shows or (in_reach and possible) else None

    def _first(
        self, drifted: Sequence[tuple[int, str]], scans: Sequence[Scan], motion: Array
    ) -> int:
        """Other visits follow too, unless the jump is what brings this one back onto them."""
        survey, visit = self._survey, self._visit

        def gain(scan: Scan, change: Array) -> float:
            return (
                survey.fit_to_others(scan, visit, change).score
                - survey.fit_to_others(scan, visit).score
            )

        if not drifted or sum(gain(scan, motion) for scan in scans) > survey.config.min_overlap:
            return 0
        gains = [gain(survey.scan(keyframe), invert(motion)) for _, keyframe in drifted[::-1]]
        if max(reached := np.cumsum(gains)) > survey.config.min_overlap:
            return drifted[int(reached[::-1].argmax())][0]
        is_tied = reached[-1] < -survey.config.min_overlap
        return 0 if is_tied else drifted[0][0]
