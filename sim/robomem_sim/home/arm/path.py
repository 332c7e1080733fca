"""Draws up a `FollowChunk` from straight moves, checking reach and room at every pose."""

import copy
import math

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.geometry import Array, invert, rigid
from robomem.robot import FollowChunk
from robomem_sim.home.arm.clearance import Clearance
from robomem_sim.home.arm.ik import InverseKinematics
from robomem_sim.home.arm.joints import ARM, FINGERS, SPEEDS, with_opening
from robomem_sim.home.arm.kinematics import Links

PERIOD_S = 0.1
PASSING_M_S = 0.25
CLOSE_M_S = 0.1
TURN_RAD_S = 1.2
SQUEEZE_S = 0.2
JUMP_S = 0.3  # a step that takes the joints longer than this is the arm changing its shape


class NoWay(Exception):
    """A move is out of reach or has no room."""


class Path:
    """Poses are in the frame of a base that stands at `world_from_base`.

    Every move returns a longer path, or raises `NoWay`, and leaves this one as it is.
    """

    def __init__(
        self,
        ik: InverseKinematics,
        clearance: Clearance,
        world_from_base: Array,
        angles: Array,
        world_from_thing: Array,
        held: bool,
    ) -> None:
        self._ik, self.clearance = ik, clearance
        self.world_from_base, self.angles = world_from_base, angles
        self.pose = Links().base_from("gripper", angles)
        """The gripper's, at the end."""
        self.base_from_thing, self._held = invert(world_from_base) @ world_from_thing, held
        self._steps: tuple[tuple[Array, float], ...] = ()

    @property
    def chunk(self) -> FollowChunk:
        poses, openings = zip(*self._steps, strict=True)
        return FollowChunk(np.array(poses), np.array(openings), PERIOD_S)

    def jump(self, goal: Array, opening: float | None = None, close: bool = True) -> "Path":
        """Check one pose alone: a quick way to rule out a path that ends there."""
        path = copy.copy(self)
        if opening is not None:
            path.angles = with_opening(self.angles, opening)
        path._add(goal, close, smooth=False)
        return path

    def move(self, goal: Array, opening: float | None = None, close: bool = False) -> "Path":
        """In a straight line, easing in and out. `close` is slow, and may come near to things."""
        path, start = copy.copy(self), self.pose
        shift = goal[:3, 3] - start[:3, 3]
        turn = Rotation.from_matrix(goal[:3, :3] @ start[:3, :3].T).as_rotvec()
        widths = self.opening, self.opening if opening is None else opening
        seconds = max(
            np.linalg.norm(shift) / (CLOSE_M_S if close else PASSING_M_S),
            np.linalg.norm(turn) / TURN_RAD_S,
            abs(widths[1] - widths[0]) / SPEEDS[FINGERS].sum(),
        )
        times = np.linspace(0, 1, math.ceil(seconds / PERIOD_S - 1e-3) + 1)[1:]
        shares = times**2 * (3 - 2 * times)
        for time, share in zip(times, shares, strict=True):
            rotation = Rotation.from_rotvec(share * turn).as_matrix() @ start[:3, :3]
            path.angles = with_opening(path.angles, widths[0] + time * (widths[1] - widths[0]))
            path._add(rigid(rotation, start[:3, 3] + share * shift), close)
        return path

    def grip(self) -> "Path":
        """Shut the fingers on the thing, which from now on moves with them."""
        path = self._wait(self.opening, 0.0)
        path._held = True
        return path

    def release(self, opening: float) -> "Path":
        """Open the fingers, and leave the thing where it is."""
        path = self._wait(opening, opening)
        path._held, path.angles = False, with_opening(self.angles, opening)
        return path

    def driven(self, world_from_base: Array) -> "Path":
        """A new path, for the same arm and anything in its grip, with the base elsewhere."""
        path = copy.copy(self)
        path.world_from_base, path._steps = world_from_base, ()
        if not self._held:
            world_from_thing = self.world_from_base @ self.base_from_thing
            path.base_from_thing = invert(world_from_base) @ world_from_thing
        return path

    def fits(self, close: bool = False) -> bool:
        """Whether there is room at its end."""
        base, thing = self.world_from_base, self.world_from_base @ self.base_from_thing
        return self.clearance.arm_fits(base, self.angles, thing, self._held, close)

    @property
    def opening(self) -> float:
        return float(self.angles[FINGERS].sum())

    def _wait(self, travel: float, opening: float) -> "Path":
        path = copy.copy(self)
        count = math.ceil((travel / SPEEDS[FINGERS].sum() + SQUEEZE_S) / PERIOD_S)
        path._steps += ((self.pose, opening),) * count
        return path

    def _add(self, pose: Array, close: bool, smooth: bool = True) -> None:
        angles = self._ik.solve(pose, self.angles)
        if angles is None:
            raise NoWay("out of reach")
        if smooth and (np.abs(angles - self.angles) / SPEEDS)[ARM].max() > JUMP_S:
            raise NoWay("a joint would jump")
        if self._held:
            self.base_from_thing = pose @ invert(self.pose) @ self.base_from_thing
        self.pose, self.angles = pose, angles
        if not self.fits(close):
            raise NoWay("no room")
        self._steps += ((pose, 0.0 if self._held else self.opening),)
