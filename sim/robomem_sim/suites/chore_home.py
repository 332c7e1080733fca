"""A home in which instructions are given, and what the truth allows to be asked there."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.random import Generator

from robomem.geometry import Array, invert, planar_pose
from robomem_sim.home.arm import places
from robomem_sim.home.arm.clearance import Clearance
from robomem_sim.home.catalog import SMALL
from robomem_sim.home.robot import HomeRobot
from robomem_sim.home.scene import Thing
from robomem_sim.home.tasks import goals
from robomem_sim.home.tasks.workshop import Workshop

PATROLS = 3
_HOUR, _DAY = 3600.0, 86400.0
_HOURS = 9.0, 21.0  # between which a patrol starts
_STRAYS = 2  # things that are left lying about before the last patrol
_HEIGHTS_M = 0.3, 0.95  # of the tops that are asked for
_REACH_M = 0.5, 0.75
_STANDS = 12  # that are tried for a thing
_TOPS = "table", "desk", "counter", "nightstand", "cabinet", "tv stand", "chest of drawers"


class ChoreHome:
    """The same seed always leads to the same days, whatever the robot does while it patrols.

    Attributes:
        usual: The top that each stray thing was on at every patrol but the last, by its id.
    """

    def __init__(self, robot: HomeRobot) -> None:
        self.world, self._shop = robot.world, Workshop(robot)
        self._rng = np.random.default_rng([robot.settings.seed, 8])
        self._midnight = robot.now() // _DAY * _DAY
        self._hours = self._rng.uniform(*_HOURS, PATROLS)
        self._stood: list[dict[str, str | None]] = []
        self.usual: dict[str, str] = {}

    def begin_patrol(self, day: int) -> None:
        self._wait_until(day, self._hours[day])
        if day == PATROLS - 1:
            self._leave_things_about()
        self._stood.append({thing.id: thing.on for thing in self.world.scene.things})

    def begin_chores(self) -> None:
        """Two hours after the last patrol, in which the residents have gone on."""
        for day in range(PATROLS):
            self.begin_patrol(day)
        self._wait_until(PATROLS - 1, self._hours[-1] + 2)

    def movable(self) -> list[Thing]:
        """Those in the open that the scripted demonstrator has room to pick up."""
        scene = self.world.scene
        things = (t for t in scene.things if t.small and t.on and SMALL[t.label].graspable)
        return [t for t in things if _is_low(t.bounds[0, 2]) and self._can_take(t)]

    def tops(self) -> list[Thing]:
        return [t for t in self.world.scene.things if not t.small and t.label.endswith(_TOPS)]

    def spots(self, thing: Thing, top: Thing) -> Array:
        """The free points (N, 3) on a top that the base can get within reach of."""
        spots = places.free_spots(self.world.scene, thing, top)
        spots = spots[[_is_low(z) for z in spots[:, 2]]]
        stands = cache(lambda x, y: len(self._stands(np.array([x, y, 0]))))
        return spots[[stands(round(x * 5) / 5, round(y * 5) / 5) > 2 for x, y, _ in spots]]

    def carry(self, thing: Thing, spot: Array) -> None:
        """As a resident would, turned as it was."""
        pose = thing.world_from_model.copy()
        pose[:3, 3] = spot
        self.world.displace({thing.id: pose})

    def carry_elsewhere(self, thing: Thing, rng: Generator, but_for: str | None = None) -> bool:
        """To one of the nearest other tops, at a spot from which it can be picked up."""
        tops = [top for top in self.tops() if top.id not in (thing.on, but_for)]
        tops.sort(key=lambda top: math.dist(top.bounds.mean(axis=0), thing.bounds.mean(axis=0)))
        for top in [tops[i] for i in rng.permutation(min(len(tops), 3))]:
            if self.shift_to(thing, rng.permutation(self.spots(thing, top))):
                return True
        return False

    def shift_to(self, thing: Thing, spots: Array) -> bool:
        """To the first of some spots from which it can be picked up."""
        for spot in spots[:4]:
            pose = thing.world_from_model.copy()
            pose[:3, 3] = spot
            if self._can_take(replace(thing, world_from_model=pose)):
                self.carry(thing, spot)
                return True
        return False

    def _leave_things_about(self) -> None:
        labels = [thing.label for thing in self.world.scene.cast]
        things = self.movable()
        for thing in [things[i] for i in self._rng.permutation(len(things))]:
            settled = all(day.get(thing.id) == thing.on for day in self._stood)
            fit = settled and labels.count(thing.label) == 1 and len(self.usual) < _STRAYS
            if fit and thing.on and self.carry_elsewhere(thing, self._rng):
                self.usual[thing.id] = thing.on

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

    def _wait_until(self, day: int, hour: float) -> None:
        self.world.pass_time(max(0, self._midnight + day * _DAY + hour * _HOUR - self.world.time))


def _is_low(height: float) -> bool:
    return _HEIGHTS_M[0] < height < _HEIGHTS_M[1]
