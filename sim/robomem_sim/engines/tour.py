"""The moves of the conformance check, and the views that they give."""

import math
from itertools import pairwise

import numpy as np

from robomem.errors import RobotError
from robomem.frame import Frame
from robomem.geometry import Array, invert, planar_pose, transform, vector, yaw_of
from robomem.robot import Command, Drive, LookAt, Navigate, Outcome, Robot, require
from robomem_sim.engines.reprojection import Pair
from robomem_sim.strokes import SPEED_M_S, TURN_RAD_S, wrap

_HEADINGS = 12  # views in a full turn
_TILT_RAD = math.radians(25)  # within the camera's range even if its sign is reversed
_STEEP_RAD = math.radians(55)  # down, to see the floor that was driven over
_STEP_M, SHORTEST_M = 0.6, 0.25
_OBSTACLE_M = 0.15  # above the floor
_TIMEOUT_S = 30.0
_OBSERVATIONS = 40_000  # in which a command times out at the shortest step of the clock
ARRIVED_M, ARRIVED_RAD = 0.06, math.radians(3)
REPORT = "Check that the simulator is a version that robomem supports, and report this output."


class Tour:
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
        if self.stepped >= SHORTEST_M:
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
            if self.stepped >= SHORTEST_M:
                return

    def _promise(self, view: int) -> float:
        """Free floor ahead. A step along an axis or a diagonal would hide a mirror in that line."""
        frame, base = self.frames[view], self.bases[view]
        depth = np.asarray(frame.depth)
        points = frame.intrinsics.unproject(depth)[::4, ::4][depth[::4, ::4] > 0]
        x, y, z = transform(invert(base) @ np.asarray(frame.world_from_camera), points).T
        free = x[(np.abs(y) < self.robot.radius) & (z > _OBSTACLE_M)].min(initial=3 * _STEP_M)
        return float(free * (0.1 + min(abs(math.sin(4 * yaw_of(base))), 0.7)))

    def _relief(self, view: int) -> float:
        depth = np.asarray(self.frames[view].depth)[::4, ::4]
        return float(np.log(depth[depth > 0]).std() * np.mean(depth > 0)) if depth.any() else 0.0

    def _face(self, heading: int) -> None:
        angle = wrap((heading - self._heading) * math.tau / _HEADINGS)
        self._heading = heading % _HEADINGS
        if abs(angle) > ARRIVED_RAD:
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
            self.misses.append((words, math.hypot(*error[:2, 3]), abs(yaw_of(error))))

    def _run(self, words: str, command: Command, may_block: bool = False) -> bool:
        action = self.robot.send(command, timeout=_TIMEOUT_S)
        deadline = self.robot.now() + 2 * _TIMEOUT_S
        for _ in range(_OBSERVATIONS):
            outcome = action.outcome
            self._observe()
            if outcome or self.robot.now() > deadline:
                break
        if outcome is None:
            raise RobotError(f"{words} did not end within its {_TIMEOUT_S:g} s.", REPORT)
        if outcome is not Outcome.DONE and not (may_block and outcome is Outcome.BLOCKED):
            self.refusals.append(f"{words} ended as {outcome.value.replace('_', ' ')}.")
        return outcome is Outcome.DONE

    def _observe(self) -> None:
        seen = self.robot.observe()
        if not seen.mappable or seen.world_from_base is None:
            raise RobotError("An observation lacks depth, or a camera's or base's pose.", REPORT)
        self._frame, self._base = seen.mappable[0], seen.world_from_base
        if self.frames and self._frame.color.shape != self.frames[0].color.shape:
            raise RobotError("Its pictures changed size from one view to the next.", REPORT)

    def _keep(self) -> int:
        self.frames.append(self._frame)
        self.bases.append(self._base)
        return len(self.frames) - 1
