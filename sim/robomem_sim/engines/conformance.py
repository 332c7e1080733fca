"""`robomem doctor` for a simulator: move its agent, and see whether our conventions hold there."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from robomem.diagnosis import Check, failed, passed, warned
from robomem.errors import InputError, RobotError, SetupError
from robomem.frame import Frame
from robomem.robot import Robot
from robomem_sim.engines.reprojection import FLOOR_M, MIRRORS, Floor, Reading, Views
from robomem_sim.engines.tour import ARRIVED_M, ARRIVED_RAD, REPORT, SHORTEST_M, Tour

_LEVEL_RAD = math.radians(3)
_FURNITURE_M = 0.25  # a level surface this far above the base may not be the floor
_PROBE = 1.1  # the error of focal length or of depth that a scene must be able to show
_EXPLAINED = 1 / 3  # of the misfit, that a rival may leave unless the floor bears it out

_ELSEWHERE = "Run it again in a furnished scene, from a start with a metre of free floor."
_FIRST = "Put the failed check right, and run it again."
_MIRRORED = {
    "columns": "the picture is flipped left to right (or the poses are left-handed)",
    "rows": "the picture is flipped upside down",
    "yaw": "the sign of yaw is reversed",
    "tilt": "the sign of tilt is reversed",
    "x": "the x axis of positions is mirrored",
    "y": "the y axis of positions is mirrored",
    "z": "the z axis of positions is mirrored",
    "xy": "the x and y axes of positions are swapped",
}
_FLIPS = {"columns": "left to right", "rows": "upside down"}


def examine(connect: Callable[[], Robot]) -> Iterator[Check]:
    """Connect, take the robot on a short tour, close it, and judge what it saw."""
    try:
        with connect() as robot:
            tour = Tour(robot)
            tour.make()
    except (RobotError, SetupError, InputError) as error:
        yield failed("robot", error.cause, error.fix)
        return
    height, width = tour.frames[0].color.shape[:2]
    yield passed("robot", f"It gave {len(tour.frames)} posed views of {width}x{height} pixels.")
    if not any(np.any(frame.depth) for frame in tour.frames):
        yield _motion(tour, mirrored=False)
        found = "No view has a depth reading: depth is off, out of range or not in metres."
        yield failed("depth", found, REPORT)
        return
    verdict = _Verdict(tour)
    yield _motion(tour, mirrored=bool(verdict.reading.mirrors))
    yield from (verdict.handedness(), verdict.field_of_view(), verdict.depth(), verdict.poses())


def _motion(tour: Tour, mirrored: bool) -> Check:
    def size(miss: tuple[str, float, float]) -> float:
        return max(miss[1] / ARRIVED_M, miss[2] / ARRIVED_RAD)

    faults = list(dict.fromkeys(tour.refusals))
    if tour.misses and size(worst := max(tour.misses, key=size)) > 1:
        faults.append(f"{worst[0]} ended {_cm(worst[1])} and {_degrees(worst[2])} off its goal.")
    if faults and mirrored:
        return warned("motion", f"{' '.join(faults)} A mirrored axis may be why.", _FIRST)
    if faults:
        return failed("motion", " ".join(faults), REPORT)
    if not any(words in ("A step", "Navigate") for words, *_ in tour.misses) or (
        tour.stepped < SHORTEST_M
    ):
        found = f"It turns and tilts, but was blocked {_cm(tour.stepped)} from its start."
        return warned("motion", found, _ELSEWHERE)
    metres, radians = np.max([miss[1:] for miss in tour.misses], axis=0)
    return passed("motion", f"It went where it was told, to {_cm(metres)} and {_degrees(radians)}.")


class _Verdict:
    """The checks on what was seen. A fault is named only if the views agree once it is undone."""

    def __init__(self, tour: Tour) -> None:
        self._tour = tour
        self._floors: dict[Reading, Floor | None] = {}
        self._views = views = Views(tour.frames, [base[2, 3] for base in tour.bases], tour.pairs)
        self._told, fitted = views.fit(Reading()), views.explain()
        if np.asarray(tour.frames[0].world_from_camera)[2, 3] < tour.bases[0][2, 3]:
            fitted = fitted.mirrored("z") if self._grounded(fitted.mirrored("z")) else fitted
        # Some readings fit the views equally. In one, a ceiling is the floor; in another, depths
        # are long, not steps short. The floor decides.
        twins = [fitted]
        if len(fitted.mirrors & {"rows", "tilt"}) == 1:
            twins = [fitted, fitted.mirrored("rows", "tilt")]
            twins.sort(key=lambda twin: "rows" in twin.mirrors)
        if fitted.scale != 1:
            twins += [replace(twin, scale=1) for twin in twins]
        grounded = [twin for twin in twins if self._grounded(twin)]
        self.reading = (grounded or twins)[0]
        self._either = len({twin.mirrors for twin in grounded or twins}) > 1
        self._fitted, self._fit = fitted, views.fit(fitted)
        plausible = grounded or self._fit.misfit < _EXPLAINED * self._told.misfit
        if not (self._fit.agrees and plausible):
            self.reading, self._fitted, self._fit = Reading(), Reading(), self._told
            self._either = False
        # A rival that fits clearly better shows that something is off, even if not what it says.
        self._agrees = self._fit.agrees and not views.fit(fitted).beats(self._fit)
        self._colors = views.colors(self._fitted)

    def handedness(self) -> Check:
        name, mirrors, colors = "handedness", self.reading.mirrors, self._colors
        flips = colors.flips if self._agrees and colors and colors.agrees else ()
        if self._either and "rows" in flips:
            mirrors ^= {"rows", "tilt"}
        claims = [
            _MIRRORED[each].replace("picture", "depth, but not the colour,")
            if each in flips
            else _MIRRORED[each]
            for each in sorted(mirrors)
        ]
        if self._either and "rows" not in flips and "tilt" in mirrors:
            claims[sorted(mirrors).index("tilt")] += f" (or {_MIRRORED['rows']})"
        if mirrors == {"z"}:
            return failed(name, f"The camera is under the floor unless {claims[0]}.", REPORT)
        if claims:
            return self._named(name, " and ".join(claims))
        if colors and flips:
            found = (
                f"The colour is flipped {' and '.join(_FLIPS[each] for each in flips)} against the "
                f"depth: a point's colours differ by {colors.unflipped:.0f} levels of 255 between "
                f"views, and by {colors.error:.0f} once it is flipped back."
            )
            return failed(name, found, REPORT)
        rivals = {_MIRRORED[each]: self._fitted.mirrored(each) for each in MIRRORS}
        if doubt := self._doubt(name, rivals):
            return doubt
        if colors is None:
            return warned(name, "The colour is too plain to show a flip of it.", _ELSEWHERE)
        return passed(name, "The views fit worse with the picture, an angle or an axis mirrored.")

    def field_of_view(self) -> Check:
        name, frame, zoom = "field of view", self._tour.frames[0], self.reading.zoom
        told, fitted = _angles(frame, 1), _angles(frame, zoom)
        size = "{:.0f} by {:.0f} degrees".format
        if zoom != 1:
            claim = f"the field of view is {size(*fitted)}, not {size(*told)}"
            height, width = frame.color.shape[:2]
            if math.isclose(zoom, width / height, rel_tol=0.03):
                claim += " (a horizontal angle was taken for the vertical one)"
            elif math.isclose(zoom, height / width, rel_tol=0.03):
                claim += " (a vertical angle was taken for the horizontal one)"
            return self._named(name, claim)
        rivals = {
            f"it is {size(*_angles(frame, each))}": replace(self._fitted, zoom=each)
            for each in (_PROBE, 1 / _PROBE)
        }
        found = f"{size(*told)} fits better than {_PROBE - 1:.0%} more or less."
        return self._doubt(name, rivals) or passed(name, found)

    def depth(self) -> Check:
        name, reading, times = "depth", self.reading, float(f"{self.reading.scale:.3g}")
        claims = ["depth is radial (along each ray), not planar"] * reading.radial
        claims += [f"depth reads {times:g} times the true one"] * (reading.scale != 1)
        if claims:
            return self._named(name, " and ".join(claims))
        rivals = {"depth is radial": replace(self._fitted, radial=True)}
        for each in (_PROBE, 1 / _PROBE):
            scaled = replace(self._fitted, scale=self._fitted.scale * each)
            rivals[f"depth is {_PROBE - 1:.0%} off"] = scaled
        found = f"Planar metres fit better than radial ones, or {_PROBE - 1:.0%} more or less."
        return self._doubt(name, rivals) or passed(name, found)

    def poses(self) -> Check:
        name, fit = "poses", self._fit
        if not fit.apart:
            return warned(name, "The views have too little depth in common.", _ELSEWHERE)
        if not self._agrees:
            shares = ", ".join(f"{share:.0%} after a {move}" for move, share in fit.apart.items())
            found = (
                f"Points miss the surfaces of another view ({shares}), a tenth of them by over "
                f"{_cm(fit.error)}. No mirror, field of view or kind of depth explains it."
            )
            return failed(name, found, f"See that nothing in the scene moves. {REPORT}")
        if (stride := self._fitted.scale / self.reading.scale) != 1:
            return self._named(name, f"it moves {stride:.3g} times as far as its poses say")
        check = self._floor_and_color()
        if self.reading != Reading():
            found = f"With the fault above undone: {check.message}"
            return warned(name, found, _FIRST)
        return check

    def _floor_and_color(self) -> Check:
        name, floor, colors = "poses", self._floor(self.reading), self._colors
        agreed = f"Views agree to {_cm(self._fit.error)}"
        if colors and not colors.agrees:
            found = (
                f"{agreed} in depth, but a point's colours differ by {colors.error:.0f} levels of "
                f"255, and unrelated ones by {colors.unrelated:.0f}. Colour may be late, or askew."
            )
            return failed(name, found, REPORT)
        if floor is None or (floor.height > _FURNITURE_M and not floor.driven):
            return warned(name, f"{agreed}, but no floor is seen at the base.", _ELSEWHERE)
        side = "above" if floor.height > 0 else "below"
        found = f"the floor is {_cm(floor.height)} {side} the base and {_degrees(floor.slope)} off"
        if not _in_place(floor):
            fix = f"Start on level floor, away from stairs. {REPORT}"
            return failed(name, f"{agreed}, but {found} level.", fix)
        if untried := [move for move in ("turn", "tilt", "step") if move not in self._fit.apart]:
            found = f"{agreed}, but none could be compared after a {' or a '.join(untried)}."
            return warned(name, found, _ELSEWHERE)
        return passed(name, f"{agreed}; {found} level.")

    def _named(self, name: str, claim: str) -> Check:
        told, fit = self._told, self._fit
        before = f"are {_cm(told.error)} apart" if math.isfinite(told.error) else "do not meet"
        return failed(name, f"Views {before}, but agree to {_cm(fit.error)} if {claim}.", REPORT)

    def _doubt(self, name: str, rivals: dict[str, Reading]) -> Check | None:
        """A pass needs views that would have shown the fault."""
        if self._fit.apart and not self._agrees:
            return warned(name, "It cannot be told while the views disagree.", _FIRST)
        if left := [why for why, it in rivals.items() if not self._fit.beats(self._views.fit(it))]:
            return warned(name, f"The views fit about as well if {', or '.join(left)}.", _ELSEWHERE)
        return None

    def _floor(self, reading: Reading) -> Floor | None:
        if reading not in self._floors:
            tour = self._tour
            self._floors[reading] = self._views.floor(reading, tour.path, tour.robot.radius)
        return self._floors[reading]

    def _grounded(self, reading: Reading) -> bool:
        floor = self._floor(reading)
        return floor is not None and _in_place(floor)


def _in_place(floor: Floor) -> bool:
    return abs(floor.height) <= FLOOR_M and floor.slope <= _LEVEL_RAD


def _angles(frame: Frame, zoom: float) -> tuple[float, float]:
    """The horizontal and the vertical field of view, in degrees."""
    (height, width), camera = frame.color.shape[:2], frame.intrinsics
    across, down = width / abs(camera.fx * zoom), height / abs(camera.fy * zoom)
    return math.degrees(2 * math.atan(across / 2)), math.degrees(2 * math.atan(down / 2))


def _cm(metres: float) -> str:
    return f"{100 * abs(metres):.1f} cm"


def _degrees(radians: float) -> str:
    return f"{math.degrees(radians):.1f} degrees"
