"""A scene of AI2-THOR or Habitat as a place for instructions."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from robomem.world import TrueObject
from robomem_sim.engines.robot import EngineRobot
from robomem_sim.suites.chore_place import ChorePlace

_IN_PLACE_M = 0.02
_ARMS_LENGTH_M = 1.0  # from the reachable floor to a thing, or to the edge of a top


class ChoreEngine(ChorePlace):
    mishaps = "moved", "slipped"

    def __init__(self, robot: EngineRobot, seed: int) -> None:
        super().__init__(robot, seed)
        self._world, self._engine = robot.world, robot.world.engine
        self._floor = self._engine.floor()

    def begin_chores(self) -> None:
        super().begin_chores()
        self._began = self.things(), self._engine.stance()

    def movable(self) -> list[TrueObject]:
        return [thing for thing in self._world.movable() if thing.on and self._is_handy(thing)]

    def tops(self) -> list[TrueObject]:
        tops = self._engine.tops()
        return [thing for thing in self.things() if thing.id in tops and self._is_handy(thing)]

    def held(self) -> str | None:
        return self._engine.held()

    def carry_elsewhere(self, name: str, rng: Generator, but_for: str | None = None) -> bool:
        thing = self.current(name)
        moved = bool(thing and self._world.carry_elsewhere(thing, rng, but_for))
        self._world.note_changes(self._world.time)
        return moved

    def restore(self, first: TrueObject) -> bool:
        things, stance = self._began
        now, portable = {thing.id: thing for thing in self.things()}, self._engine.portable()
        whole = True
        for was in (thing for thing in things if thing.id in now):
            for state in (s for s in was.state if now[was.id].state[s] != was.state[s]):
                whole &= self._engine.set_state(was.id, state, was.state[state])
            away = math.dist(was.position, now[was.id].position) > _IN_PLACE_M
            if away and was.id in portable and not was.inside:
                whole &= self._put_back(was)
        self._engine.teleport(stance)
        self._world.note_changes(self._world.time)
        return whole

    def before_each_step(self, meddler: Callable[[], None] | None) -> None:
        self._world.meddler = meddler

    def meddle(self, kind: str, first: TrueObject, target: str, rng: Generator) -> bool | None:
        if kind == "moved":
            return super().meddle(kind, first, target, rng)
        return self._put_back(first) if self.held() == first.id else None

    def _put_back(self, was: TrueObject) -> bool:
        return self._engine.put(was.id, np.subtract(was.position, (0, 0, was.size[2] / 2 - 0.005)))

    def _is_handy(self, thing: TrueObject) -> bool:
        outside = np.abs(self._floor - thing.position[:2]) - np.divide(thing.size[:2], 2)
        return bool(np.linalg.norm(outside.clip(0), axis=1).min() < _ARMS_LENGTH_M)
