"""The built-in home as a place for instructions: what its arm has room to do."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.random import Generator

from robomem.geometry import Array, invert, planar_pose, transform
from robomem.world import TrueObject
from robomem_sim.home.arm import Arm, places
from robomem_sim.home.arm.clearance import Clearance
from robomem_sim.home.catalog import SMALL
from robomem_sim.home.robot import HomeRobot
from robomem_sim.home.scene import Thing
from robomem_sim.home.tasks import goals
from robomem_sim.home.tasks.workshop import Workshop
from robomem_sim.suites import appearance
from robomem_sim.suites.chore_place import ROOMY, ChorePlace

_HEIGHTS_M = 0.3, 0.95  # of the tops that are asked for
_REACH_M = 0.5, 0.75
_STANDS = 12  # that are tried for a thing
_NEARLY_M = 0.12  # from the gripper, at which the thing is pushed away
_NUDGE_M = 0.15
_LIFTED_M = 0.05


class ChoreHome(ChorePlace):
    mishaps = "moved", "nudged", "slipped"

    def __init__(self, robot: HomeRobot, seed: int) -> None:
        super().__init__(robot, seed)
        self.world, self._shop = robot.world, Workshop(robot)

    def begin_chores(self) -> None:
        super().begin_chores()
        self._scene, self._posture = self.world.scene, self.world.posture

    def movable(self) -> list[TrueObject]:
        """Those in the open that the scripted demonstrator has room to pick up."""
        scene = self.world.scene
        things = (t for t in scene.things if t.small and t.on and SMALL[t.label].graspable)
        return [t.truth for t in things if _is_low(t.bounds[0, 2]) and self._can_take(t)]

    def has_room(self, thing: TrueObject, top: TrueObject, times: int = 1) -> bool:
        return len(self._spots(self._thing(thing.id), self._thing(top.id))) >= times * ROOMY

    def hue(self, thing: TrueObject) -> str | None:
        return appearance.hue_of(self._thing(thing.id).model)

    def held(self) -> str | None:
        return self.world.arm.held

    def labels(self) -> list[str]:
        return [thing.label for thing in self.world.scene.cast]

    def carry_elsewhere(self, name: str, rng: Generator, but_for: str | None = None) -> bool:
        """To one of the nearest other tops, at a spot from which it can be picked up."""
        thing = self._thing(name)
        tops = [self._thing(top.id) for top in self.tops() if top.id not in (thing.on, but_for)]
        tops.sort(key=lambda top: math.dist(top.bounds.mean(axis=0), thing.bounds.mean(axis=0)))
        for top in [tops[i] for i in rng.permutation(min(len(tops), 3))]:
            if self._shift_to(thing, rng.permutation(self._spots(thing, top))):
                return True
        return False

    def restore(self, first: TrueObject) -> bool:
        self.world.scene, self.world.posture, self.world.arm = self._scene, self._posture, Arm()
        self.world.displace({first.id: self._scene.by_id[first.id].world_from_model})
        return True

    def before_each_step(self, meddler: Callable[[], None] | None) -> None:
        self.world.meddler = meddler

    def meddle(self, kind: str, first: TrueObject, target: str, rng: Generator) -> bool | None:
        if kind == "moved":
            return super().meddle(kind, first, target, rng)
        return (self._nudge if kind == "nudged" else self._slip)(self._thing(first.id))

    def _nudge(self, thing: Thing) -> bool | None:
        world, centre = self.world, thing.bounds.mean(axis=0)
        gripper = transform(world.posture.world_from_base, world.arm.base_from_gripper[:3, 3])
        if not thing.on or math.dist(gripper, centre) > _NEARLY_M:
            return None
        spots = self._spots(thing, self._thing(thing.on))
        away = np.linalg.norm((spots - centre)[:, :2], axis=1)
        fit = (np.linalg.norm((spots - gripper)[:, :2], axis=1) > _NUDGE_M) & (away > _NUDGE_M)
        return self._shift_to(thing, spots[fit][np.argsort(away[fit])])

    def _slip(self, thing: Thing) -> bool | None:
        stood = self._scene.by_id[thing.id]
        away = math.dist(thing.bounds.mean(axis=0), stood.bounds.mean(axis=0))
        if self.held() != thing.id or away < _LIFTED_M + max(stood.truth.size):
            return None
        self.world.displace({thing.id: stood.world_from_model})
        return True

    def _thing(self, name: str) -> Thing:
        return self.world.scene.by_id[name]

    def _spots(self, thing: Thing, top: Thing) -> Array:
        """The free points (N, 3) on a top that the base can get within reach of."""
        spots = places.free_spots(self.world.scene, thing, top)
        spots = spots[[_is_low(z) for z in spots[:, 2]]]
        stands = cache(lambda x, y: len(self._stands(np.array([x, y, 0]))))
        return spots[[stands(round(x * 5) / 5, round(y * 5) / 5) > 2 for x, y, _ in spots]]

    def _shift_to(self, thing: Thing, spots: Array) -> bool:
        """To the first of some spots from which it can be picked up."""
        for spot in spots[:4]:
            pose = thing.world_from_model.copy()
            pose[:3, 3] = spot
            if self._can_take(replace(thing, world_from_model=pose)):
                self.world.displace({thing.id: pose})
                return True
        return False

    def _can_take(self, thing: Thing) -> bool:
        centre, scene = thing.bounds.mean(axis=0), self.world.scene.having(thing)
        stands, clearance = self._stands(centre), Clearance(scene, thing, centre)
        for x, y, yaw, _ in stands[:: max(1, len(stands) // _STANDS)]:
            base = planar_pose(x, y, yaw)
            goal = goals.grasp(thing, invert(base), 1.0)
            if goal and self._shop.can_do(clearance, base, thing, goal):
                return True
        return False

    def _stands(self, point: Array) -> Array:
        rows = places.stands(self.world, point)
        return np.asarray(rows[(rows[:, 3] > _REACH_M[0]) & (rows[:, 3] < _REACH_M[1])])


def _is_low(height: float) -> bool:
    return _HEIGHTS_M[0] < height < _HEIGHTS_M[1]
