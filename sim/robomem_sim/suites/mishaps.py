"""Disturbances: what somebody does to the thing that the robot is after. Each happens once."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from robomem.geometry import transform
from robomem_sim.home.scene import Thing
from robomem_sim.suites.chore_home import ChoreHome
from robomem_sim.suites.chores import Chore

MISHAPS = "moved", "nudged", "slipped"
_NEARLY_M = 0.12  # from the gripper, at which the thing is pushed away
_NUDGE_M = 0.15
_LIFTED_M = 0.05


class Mishap:
    """Call it at every step.

    `moved`: the thing is carried to another top as the robot sets off. `nudged`: it is pushed aside
    as the gripper comes near. `slipped`: once lifted, it is back where it stood.
    """

    def __init__(self, kind: str, home: ChoreHome, chore: Chore, rng: Generator) -> None:
        self._home, self._world, self._chore, self._rng = home, home.world, chore, rng
        self._deed: Callable[[Thing], bool] | None = getattr(self, f"_{kind}")
        self.happened = False

    def __call__(self) -> None:
        if self._deed and self._deed(self._world.scene.by_id[self._chore.first.id]):
            self._deed = None

    def _moved(self, thing: Thing) -> bool:
        self.happened = self._home.carry_elsewhere(thing, self._rng, self._chore.target)
        return True

    def _nudged(self, thing: Thing) -> bool:
        world, centre = self._world, thing.bounds.mean(axis=0)
        gripper = transform(world.posture.world_from_base, world.arm.base_from_gripper[:3, 3])
        if not thing.on or math.dist(gripper, centre) > _NEARLY_M:
            return False
        spots = self._home.spots(thing, world.scene.by_id[thing.on])
        away = np.linalg.norm((spots - centre)[:, :2], axis=1)
        clear = np.linalg.norm((spots - gripper)[:, :2], axis=1) > _NUDGE_M
        spots = spots[clear & (away > _NUDGE_M)][np.argsort(away[clear & (away > _NUDGE_M)])]
        self.happened = self._home.shift_to(thing, spots)
        return True

    def _slipped(self, thing: Thing) -> bool:
        stood = self._chore.first
        away = math.dist(thing.bounds.mean(axis=0), stood.bounds.mean(axis=0))
        if self._world.arm.held != thing.id or away < _LIFTED_M + max(stood.truth.size):
            return False
        self._world.displace({thing.id: stood.world_from_model})
        self.happened = True
        return True
