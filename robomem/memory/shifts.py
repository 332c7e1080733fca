"""Whether one rigid motion explains why frames do not fit their keyframes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from robomem.geometry import Array, rigid, transform
from robomem.memory.fit import IDENTITY, Scan
from robomem.memory.icp import COARSE, FINE, Icp
from robomem.memory.survey import Survey, Witness

_LEFT = 0.3  # the share of the misfit that a motion may leave unexplained
_GAIN = 0.04  # the share of the overlap by which a less simple motion must score better
_SAME_VIEW = 0.4  # the overlap that a motion must make where there was none
_STARTS = 3
_RING = [
    rigid(np.eye(3), (radius * np.cos(angle), radius * np.sin(angle), 0))
    for radius in (0.25, 0.5)
    for angle in np.arange(8) * np.pi / 4
] + [rigid(np.eye(3), (0, 0, rise)) for rise in (-0.25, 0.25)]


@dataclass(frozen=True, eq=False)
class Shift:
    """A motion that makes some scans fit their keyframes.

    Attributes:
        map_from_input: In the level frame.
        wide: Whether what it explains is more than a piece of furniture that was pushed.
        misfit: That before it.
    """

    map_from_input: Array
    wide: bool
    misfit: float


def find_shift(
    survey: Survey, scans: Sequence[Scan], witnesses: Sequence[Witness], guesses: Sequence[Array]
) -> Shift | None:
    """The simplest motion that makes the scans fit. `guesses` are worth starting from."""
    config = survey.config
    icp, before = Icp(scans, [w.scan for w in witnesses]), survey.fit(scans, witnesses)
    margin = _GAIN * max(before.overlap, _SAME_VIEW / 2)

    def score(motion: Array) -> float:
        return survey.fit(scans, witnesses, motion).score

    def rough_score(motion: Array) -> float:
        return survey.fit(scans[:1], witnesses[-2:], motion).score

    def explains(motion: Array) -> bool:
        after = survey.fit(scans, witnesses, motion)
        if before.overlap < config.min_overlap:
            return after.met > _SAME_VIEW and after.misfit < _LEFT * config.suspicious
        enough = max(0.9 * before.met, config.min_overlap)
        return after.misfit < _LEFT * before.misfit and after.met > enough

    def is_small(motion: Array) -> bool:
        points = scans[-1].points
        moved = np.linalg.norm(transform(motion, points) - points, axis=1)
        return bool(np.median(moved) < config.min_jump)

    if is_small(nudge := icp.refine(IDENTITY, 6, FINE)) and explains(nudge):
        return None
    best = icp.refine(IDENTITY, 3, COARSE)
    starts = sorted([*guesses, *_RING], key=rough_score, reverse=True)[:_STARTS]
    rivals = [icp.refine(start, 3, FINE) for start in starts]
    rivals += [icp.refine(IDENTITY, 4, COARSE + FINE)]
    highest = score(best)
    for rival in rivals:
        if (reached := score(rival)) > highest + margin:
            best, highest = rival, reached
    best = icp.refine(best, 3, FINE)
    # A turn that is only noise would swing the far end of the map about.
    for freedom, needed in ((4, 0.8), (6, 0.6)):
        freer = icp.refine(best, freedom, FINE + FINE)
        if score(freer) > score(best) + margin or icp.error(freer) < needed * icp.error(best):
            best = freer

    if is_small(best) or not explains(best):
        return None
    return Shift(best, _width(survey, scans, witnesses) > config.max_furniture_width, before.misfit)


def _width(survey: Survey, scans: Sequence[Scan], witnesses: Sequence[Witness]) -> float:
    """Metres across the surfaces that conflict."""
    pairs = [pair for scan in scans for w in witnesses for pair in permutations((scan, w.scan))]
    tolerance = survey.config.tolerance
    points = np.vstack([a.points[b.judge(a, IDENTITY, tolerance)[1]] for a, b in pairs])
    if len(points) < 20:
        return 0.0
    low, high = np.quantile(points, (0.05, 0.95), axis=0)
    return float(np.linalg.norm(high - low))
