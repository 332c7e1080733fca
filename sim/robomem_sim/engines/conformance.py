"""`robomem doctor` for a simulator: move its agent, and see whether our conventions hold there."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from robomem.diagnosis import Check, failed, passed, warned
from robomem.errors import InputError, RobotError, SetupError
from robomem.frame import Frame
from robomem.geometry import Array, invert, planar_pose, transform, vector
from robomem.robot import Command, Drive, LookAt, Navigate, Outcome, Robot, require
from robomem_sim.engines.reprojection import FLOOR_M, MIRRORS, Floor, Pair, Reading, Views
from robomem_sim.strokes import SPEED_M_S, TURN_RAD_S, wrap

_HEADINGS = 12  # views in a full turn
_TILT_RAD = math.radians(25)  # within the camera's range even if its sign is reversed
_STEEP_RAD = math.radians(55)  # down, to see the floor that was driven over
_STEP_M, _SHORTEST_M = 0.6, 0.25
_OBSTACLE_M = 0.15  # above the floor
_TIMEOUT_S = 30.0
_OBSERVATIONS = 40_000  # in which a command times out at the shortest step of the clock
_ARRIVED_M, _ARRIVED_RAD = 0.06, math.radians(3)
_LEVEL_RAD = math.radians(3)
_FURNITURE_M = 0.25  # a level surface this far above the base may not be the floor
_PROBE = 1.1  # the error of focal length or of depth that a scene must be able to show
_EXPLAINED = 1 / 3  # of the misfit, that a rival may leave unless the floor bears it out

_REPORT = "Check that the simulator is a version that robomem supports, and report this output."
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
            tour = _Tour(robot)
            tour.make()
    except (RobotError, SetupError, InputError) as error:
        yield failed("robot", error.cause, error.fix)
        return
    height, width = tour.frames[0].color.shape[:2]
    yield passed("robot", f"It gave {len(tour.frames)} posed views of {width}x{height} pixels.")
    if not any(np.any(frame.depth) for frame in tour.frames):
        yield _motion(tour, mirrored=False)
        found = "No view has a depth reading: depth is off, out of range or not in metres."
        yield failed("depth", found, _REPORT)
        return
    verdict = _Verdict(tour)
    yield _motion(tour, mirrored=bool(verdict.reading.mirrors))
    yield from (verdict.handedness(), verdict.field_of_view(), verdict.depth(), verdict.poses())


class _Tour:
    """A full turn, a step, another full turn, nods at both places, and the way back.

    Turns and the step are relative, so that the views overlap even if the poses are wrong.

    Attributes:
        misses: For each command, its words and how far off it ended, in metres and radians.
        refusals: The commands that did not end as done.
        path: The views before and after the step.
    """

    def __init__(self, robot: Robot) -> None:
        require(robot, Navigate, Drive, LookAt)
        self.robot = robot
        self.frames: list[Frame] = []
        self.bases: list[Array] = []
        self.pairs: list[Pair] = []
        self.misses: list[tuple[str, float, float]] = []
        self.refusals: list[str] = []
        self.path, self.stepped = (0, 0), 0.0
        self._heading = 0
        self._observe()

    def make(self) -> None:
        start = self._base
        self._look(-_TILT_RAD)
        here = self._turn_round()
        self._face(max(here, key=lambda heading: self._relief(here[heading])))
        self._nod()
        self._step(here)
        there = self._turn_round()
        if self.stepped >= _SHORTEST_M:
            self.pairs += [Pair("step", here[heading], there[heading]) for heading in here]
        self._face(self._heading + _HEADINGS // 2 + 1)
        self._nod()
        self._look(-_STEEP_RAD)
        self._keep()
        # The base may have slid along an obstacle, so the straight way back may be blocked.
        self._go("Navigate", Navigate(start), start, may_block=True)

    def _turn_round(self) -> dict[int, int]:
        """The view at each heading. It ends one short of where it began."""
        views = {self._heading: self._keep()}
        while len(views) < _HEADINGS:
            self._face(self._heading + 1)
            views[self._heading] = self._keep()
        self.pairs += [Pair("turn", *pair) for pair in pairwise(views.values())]
        return views

    def _nod(self) -> None:
        views = []
        for tilt in (_TILT_RAD, 0, -_TILT_RAD):
            self._look(tilt)
            views.append(self._keep())
        self.pairs += [Pair("tilt", *pair) for pair in pairwise(views)]

    def _step(self, views: dict[int, int]) -> None:
        """Along the most promising heading, and along others for as long as it is blocked."""
        origin = self._base[:2, 3]
        for heading in sorted(views, key=lambda heading: -self._promise(views[heading])):
            self._face(heading)
            before, goal = self._keep(), self._base @ planar_pose(_STEP_M, 0, 0)
            self._go("A step", Drive(SPEED_M_S, 0, _STEP_M / SPEED_M_S), goal, may_block=True)
            self.path = before, self._keep()
            self.stepped = float(np.linalg.norm(self._base[:2, 3] - origin))
            if self.stepped >= _SHORTEST_M:
                return

    def _promise(self, view: int) -> float:
        """Free floor ahead. A step along an axis or a diagonal would hide a mirror in that line."""
        frame, base = self.frames[view], self.bases[view]
        depth = np.asarray(frame.depth)
        points = frame.intrinsics.unproject(depth)[::4, ::4][depth[::4, ::4] > 0]
        x, y, z = transform(invert(base) @ np.asarray(frame.world_from_camera), points).T
        free = x[(np.abs(y) < self.robot.radius) & (z > _OBSTACLE_M)].min(initial=3 * _STEP_M)
        return float(free * (0.1 + min(abs(math.sin(4 * _yaw(base))), 0.7)))

    def _relief(self, view: int) -> float:
        depth = np.asarray(self.frames[view].depth)[::4, ::4]
        return float(np.log(depth[depth > 0]).std() * np.mean(depth > 0)) if depth.any() else 0.0

    def _face(self, heading: int) -> None:
        angle = wrap((heading - self._heading) * math.tau / _HEADINGS)
        self._heading = heading % _HEADINGS
        if abs(angle) > _ARRIVED_RAD:
            turn = Drive(0, math.copysign(TURN_RAD_S, angle), abs(angle) / TURN_RAD_S)
            self._go("A turn", turn, self._base @ planar_pose(0, 0, angle))

    def _look(self, tilt: float) -> None:
        ahead = self._base[:3, 0] * math.cos(tilt) + (0, 0, math.sin(tilt))
        point = np.asarray(self._frame.world_from_camera)[:3, 3] + 3 * ahead
        if self._run("LookAt", LookAt(vector(point))):
            x, y, z = transform(invert(np.asarray(self._frame.world_from_camera)), point)
            self.misses.append(("LookAt", 0.0, math.atan2(math.hypot(x, y), z)))

    def _go(self, words: str, command: Command, goal: Array, may_block: bool = False) -> None:
        if self._run(words, command, may_block):
            error = invert(goal) @ self._base
            self.misses.append((words, math.hypot(*error[:2, 3]), abs(_yaw(error))))

    def _run(self, words: str, command: Command, may_block: bool = False) -> bool:
        action = self.robot.send(command, timeout=_TIMEOUT_S)
        deadline = self.robot.now() + 2 * _TIMEOUT_S
        for _ in range(_OBSERVATIONS):
            outcome = action.outcome
            self._observe()
            if outcome or self.robot.now() > deadline:
                break
        if outcome is None:
            raise RobotError(f"{words} did not end within its {_TIMEOUT_S:g} s.", _REPORT)
        if outcome is not Outcome.DONE and not (may_block and outcome is Outcome.BLOCKED):
            self.refusals.append(f"{words} ended as {outcome.value.replace('_', ' ')}.")
        return outcome is Outcome.DONE

    def _observe(self) -> None:
        seen = self.robot.observe()
        if not seen.mappable or seen.world_from_base is None:
            raise RobotError("An observation lacks depth, or a camera's or base's pose.", _REPORT)
        self._frame, self._base = seen.mappable[0], seen.world_from_base
        if self.frames and self._frame.color.shape != self.frames[0].color.shape:
            raise RobotError("Its pictures changed size from one view to the next.", _REPORT)

    def _keep(self) -> int:
        self.frames.append(self._frame)
        self.bases.append(self._base)
        return len(self.frames) - 1


def _motion(tour: _Tour, mirrored: bool) -> Check:
    def size(miss: tuple[str, float, float]) -> float:
        return max(miss[1] / _ARRIVED_M, miss[2] / _ARRIVED_RAD)

    faults = list(dict.fromkeys(tour.refusals))
    if tour.misses and size(worst := max(tour.misses, key=size)) > 1:
        faults.append(f"{worst[0]} ended {_cm(worst[1])} and {_degrees(worst[2])} off its goal.")
    if faults and mirrored:
        return warned("motion", f"{' '.join(faults)} A mirrored axis may be why.", _FIRST)
    if faults:
        return failed("motion", " ".join(faults), _REPORT)
    if not any(words in ("A step", "Navigate") for words, *_ in tour.misses) or (
        tour.stepped < _SHORTEST_M
    ):
        found = f"It turns and tilts, but was blocked {_cm(tour.stepped)} from its start."
        return warned("motion", found, _ELSEWHERE)
    metres, radians = np.max([miss[1:] for miss in tour.misses], axis=0)
    return passed("motion", f"It went where it was told, to {_cm(metres)} and {_degrees(radians)}.")


class _Verdict:
    """The checks on what was seen. A fault is named only if the views agree once it is undone."""

    def __init__(self, tour: _Tour) -> None:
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
        if self._either and "rows" not in flips:
            claims[sorted(mirrors).index("tilt")] += f" (or {_MIRRORED['rows']})"
        if mirrors == {"z"}:
            return failed(name, f"The camera is under the floor unless {claims[0]}.", _REPORT)
        if claims:
            return self._named(name, " and ".join(claims))
        if colors and flips:
            found = (
                f"The colour is flipped {' and '.join(_FLIPS[each] for each in flips)} against the "
                f"depth: a point's colours differ by {colors.unflipped:.0f} levels of 255 between "
                f"views, and by {colors.error:.0f} once it is flipped back."
            )
            return failed(name, found, _REPORT)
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
            return failed(name, found, f"See that nothing in the scene moves. {_REPORT}")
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
            return failed(name, found, _REPORT)
        if floor is None or (floor.height > _FURNITURE_M and not floor.driven):
            return warned(name, f"{agreed}, but no floor is seen at the base.", _ELSEWHERE)
        side = "above" if floor.height > 0 else "below"
        found = f"the floor is {_cm(floor.height)} {side} the base and {_degrees(floor.slope)} off"
        if not _in_place(floor):
            fix = f"Start on level floor, away from stairs. {_REPORT}"
            return failed(name, f"{agreed}, but {found} level.", fix)
        if untried := [move for move in ("turn", "tilt", "step") if move not in self._fit.apart]:
            found = f"{agreed}, but none could be compared after a {' or a '.join(untried)}."
            return warned(name, found, _ELSEWHERE)
        return passed(name, f"{agreed}; {found} level.")

    def _named(self, name: str, claim: str) -> Check:
        told, fit = self._told, self._fit
        before = f"are {_cm(told.error)} apart" if math.isfinite(told.error) else "do not meet"
        return failed(name, f"Views {before}, but agree to {_cm(fit.error)} if {claim}.", _REPORT)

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


def _yaw(pose: Array) -> float:
    return math.atan2(pose[1, 0], pose[0, 0])


def _cm(metres: float) -> str:
    return f"{100 * abs(metres):.1f} cm"


def _degrees(radians: float) -> str:
    return f"{math.degrees(radians):.1f} degrees"
