"""Before a frame is mapped: does its pose fit the map, or must the map follow a jump?"""

from collections.abc import Mapping, Sequence
from enum import Enum, auto

from robomem.errors import InputError
from robomem.memory import poses
from robomem.memory.conclusions import Conclusions
from robomem.memory.config import MemoryConfig
from robomem.memory.doubts import Doubts, are_apart
from robomem.memory.fit import IDENTITY, Fit, Scan, total
from robomem.memory.jumps import Jump, Jumps, Path
from robomem.memory.shifts import Shift, find_shift
from robomem.memory.store import Store
from robomem.memory.survey import Survey, Witness
from robomem.memory.visits import Visit
from robomem.memory.waypoints import Waypoints
from robomem.perception.view import View

_VIEWS = 3, 12  # the fewest and the most from which a live visit is found not to fit
_VANISHED = 0.1  # of the overlap: what stands before the lens hides the map, and removes none
_RUN_UP = 4.0  # seconds of path before a jump that show how the camera was moving


class Standing(Enum):
    SOUND = auto()
    SUSPECT = auto()
    """It is mapped, but shows nothing to be absent."""
    HELD = auto()
    """It has been counted and is left out."""
    MOVED = auto()
    """The map has been moved, and the frame is to be judged again."""


class Anchor:
    def __init__(
        self, store: Store, visit: Visit, conclusions: Conclusions, config: MemoryConfig
    ) -> None:
        self._store, self._visit, self._conclusions = store, visit, conclusions
        self._config, self._memory_config = config.poses, config
        self._survey = Survey(store, conclusions.keyframes, config.view.max_range, config.poses)
        self._doubts = Doubts(store, visit, config.view.max_range)
        self._jumps = Jumps(store, self._survey, visit.id)
        self._waypoints = Waypoints(store, conclusions.keyframes.level_from_world)

    def judge(self, view: View) -> Standing:
        scan, held = Scan.of(view), self._doubts.held()
        if not len(scan.points):
            return Standing.SOUND
        scans, fits = [*held, scan], self._fits(scan)
        misfits = self._misfits(scans, fits)
        if not misfits:
            return Standing.SOUND
        newest = misfits[-1]
        path = self._path(scans, newest.scan.time if newest.visit == self._visit.id else 0)
        shift = find_shift(self._survey, scans, misfits, path.guesses())
        follows = self._config.follow_jumps and shift and self._bears_out(scan, misfits, shift)
        if follows and shift and (jump := self._jumps.explain(shift, scans, misfits, path)):
            if jump.time < scan.time or held:
                self._follow(jump)
                return Standing.MOVED
            self._doubts.hold(scan)  # one bad pose is no jump
            return Standing.HELD
        if self._is_lost(scan, held, list(fits.values()), path):
            self._doubts.hold(scan)
            return Standing.HELD
        foreign = self._is_foreign(total(fits[w] for w in misfits if w in fits))
        return Standing.SUSPECT if foreign or (shift and shift.wide) else Standing.SOUND

    def finish(self) -> None:
        self._doubts.clear()

    def _fits(self, scan: Scan) -> dict[Witness, Fit]:
        witnesses = self._survey.witnesses(scan, self._visit.id)
        fits = {witness: self._survey.fit([scan], [witness]) for witness in witnesses}
        return {w: fit for w, fit in fits.items() if fit.overlap >= self._config.min_overlap}

    def _misfits(self, scans: Sequence[Scan], fits: Mapping[Witness, Fit]) -> list[Witness]:
        """The keyframes that the scans do not fit, oldest first. `fits` are the last scan's."""
        config = self._config
        every = [*fits.items(), *(pair for s in scans[:-1] for pair in self._fits(s).items())]
        misfits = {w for w, fit in every if fit.misfit > config.suspicious}
        # After a leap even a little counts: the rest of the view may be a wall that it slid along.
        slight = {w for w, fit in every if fit.misfit > config.suspicious_after_leap}
        slight = {w for w in slight if w.visit == self._visit.id}
        if not every and (newest := self._survey.newest(self._visit.id)):
            slight = {newest}  # a close view may have jumped clean off the map
        if slight and not misfits and self._path(scans, scans[0].time).leap() > config.leap:
            misfits = slight
        return sorted(misfits, key=lambda w: w.ingest)

    def _path(self, scans: Sequence[Scan], since: float) -> Path:
        return Path(self._waypoints, self._visit.id, since - _RUN_UP, scans)

    def _follow(self, jump: Jump) -> None:
        with self._store.transaction():
            self._doubts.clear()
            poses.follow(self._store, self._conclusions, self._memory_config, self._visit, jump)

    def _bears_out(self, scan: Scan, witnesses: Sequence[Witness], shift: Shift) -> bool:
        motion = shift.map_from_input
        then, now = (self._survey.fit([scan], witnesses, m) for m in (IDENTITY, motion))
        return now.misfit <= max(then.misfit, self._config.suspicious)

    def _is_foreign(self, fit: Fit) -> bool:
        return fit.misfit > self._config.foreign_misfit and fit.vanished > _VANISHED * fit.overlap

    def _is_lost(self, scan: Scan, held: Sequence[Scan], fits: Sequence[Fit], path: Path) -> bool:
        """Whether to wait for more frames, as nothing fits since a leap or since the start."""
        config = self._config
        if config.check_visits and not self._visit.content:  # a log has been checked as a whole
            self._check_origin([*held, scan])
        if any(fit.misfit < config.foreign_misfit for fit in fits):
            return False
        if held:
            return (
                len(held) < config.patience_viewpoints
                and scan.time - held[0].time < config.patience
            )
        if not path.stored:
            return config.check_visits
        return config.follow_jumps and bool(fits) and path.leap() > config.max_jump / 2

    def _check_origin(self, scans: Sequence[Scan]) -> None:
        store, visit = self._store, self._visit.id
        own = store.rows("SELECT id FROM keyframes WHERE visit = ? ORDER BY ingest", visit)
        views: list[Scan] = []
        for scan in (*scans, *(self._survey.scan(k) for (k,) in own[:: len(own) // _VIEWS[1] + 1])):
            if all(are_apart(scan, other) for other in views):
                views.append(scan)
        fits = [self._survey.fit_to_others(scan, visit) for scan in views]
        fits = [fit for fit in fits if fit.overlap >= self._config.min_overlap]
        if len(fits) >= _VIEWS[0] and self._is_foreign(total(fits)):
            if not own:
                store.rows("DELETE FROM visits WHERE id = ?", visit)
            raise InputError(
                f"These frames do not fit the map in {store.path}: {total(fits).misfit:.0%} of "
                "their depth contradicts it, so the origin of the poses has probably moved.",
                "Localise the robot in its old map, or record a log and use replay --align. "
                "If the place itself has changed that much, set poses.check_visits=false.",
            )
