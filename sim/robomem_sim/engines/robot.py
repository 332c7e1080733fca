"""An engine as the agent sees it."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from robomem.commands import check_command
from robomem.errors import InputError, RobotError, suggest
from robomem.frame import Frame
from robomem.geometry import Array, invert, planar_pose, rigid, transform
from robomem.robot import (
    Action,
    Command,
    Drive,
    Interact,
    LookAt,
    Navigate,
    Observation,
    Outcome,
    require,
)
from robomem.world import SimulatedRobot
from robomem_sim.engines.engine import Engine, Refusal
from robomem_sim.engines.settings import EngineSettings
from robomem_sim.engines.world import EngineWorld
from robomem_sim.strokes import INSTANT_S, Motion, Stroke, drive, navigate, wrap

_LOOK_RAD_S = 2.0
_VERB_S = 1.0
_LOAD_M = 0.25  # round the hand, which is taken out of the pictures while it is full
_STAIRS_M = 0.5  # by which a goal may be above or below the floor under the robot
_IN_VIEW = 0.8  # of half the picture's height, within which a point beyond the tilt is looked at


class EngineRobot(SimulatedRobot):
    """Its time moves a step for each `observe`. It looks round by turning its base."""

    def __init__(self, engine: Engine, settings: EngineSettings) -> None:
        self.name, self.up, self.radius = engine.name, (0.0, 0.0, 1.0), engine.radius
        self.capabilities = frozenset((Navigate, Drive, LookAt, Interact))
        self.verbs, self.settings = engine.verbs, settings
        self._engine: Engine | None = engine
        self._touched: Array | None = None
        try:
            self._world = EngineWorld(engine, settings)
        except BaseException:
            engine.close()
            raise

    @property
    def world(self) -> EngineWorld:
        return self._world

    def now(self) -> float:
        return self._world.time

    def resume(self, time: float) -> None:
        if not time <= self._world.time:
            self._world.pass_time(time - self._world.time)

    def observe(self) -> Observation:
        engine, world = self._connected(), self._world
        if world.meddler:
            world.meddler()
        world.time += self.settings.step
        self._touched = None
        if world.motion and world.motion.outcome is None:
            world.motion.play(self.settings.step, self._move)
            world.bumps += world.motion.collided
        sight, stance = engine.sense(), engine.stance()
        base = planar_pose(stance.x, stance.y, stance.yaw)
        base[2, 3] = engine.floor_height()
        depth = np.where(sight.depth < self.settings.max_depth, sight.depth, np.float32(0))
        frame = Frame(
            world.time, sight.color, depth, sight.intrinsics, sight.world_from_camera, "head"
        )
        # A thing leaps into the hand. The memory is told where it was taken, or let go.
        gripper = sight.hand if self._touched is None else self._touched
        return Observation(
            world.time,
            {"head": frame},
            {"head_tilt": stance.tilt, "gripper_opening": 0.0},
            base,
            rigid(np.eye(3), transform(invert(base), gripper)),
            np.append(transform(invert(base), sight.hand), _LOAD_M)[None]
            if sight.holding
            else None,
            sight.holding,
        )

    def send(self, command: Command, *, timeout: float) -> Action:
        engine = self._connected()
        require(self, type(command))
        check_command(command, timeout)
        finish: Callable[[], Outcome] = lambda: Outcome.DONE  # noqa: E731
        if isinstance(command, Navigate):
            goal = np.asarray(command.world_from_base, float)
            near = abs(goal[2, 3] - engine.floor_height()) < _STAIRS_M
            strokes = navigate(goal, engine.stance(), goal[2, 3]) if near else None
        elif isinstance(command, Drive):
            strokes = drive(command)
        elif isinstance(command, LookAt):
            strokes = self._look_at(np.asarray(command.point, float))
        else:
            assert isinstance(command, Interact)
            if command.verb not in self.verbs:
                cause = f"The robot '{self.name}' cannot '{command.verb}'."
                raise InputError(cause, suggest(str(command.verb), self.verbs))
            strokes, finish = [Stroke(_VERB_S)], partial(self._interact, command)
        self._world.halt()
        self._world.motion = Motion(strokes, timeout, finish)
        return self._world.motion

    def true_masks(self) -> dict[str, Array]:
        engine = self._connected()
        return {name: mask for name, mask in engine.masks().items() if name != engine.held()}

    def close(self) -> None:
        self._world.halt()
        if self._engine:
            self._engine.close()
            self._engine = None

    def _move(self, stroke: Stroke, seconds: float) -> bool:
        """An arc is driven as its chord."""
        engine = self._connected()
        start = engine.stance()
        end = stroke.after(start, seconds)
        if chord := math.copysign(math.hypot(end.x - start.x, end.y - start.y), stroke.forward):
            if stroke.turn:
                engine.aim(start.yaw + stroke.turn * seconds / 2, start.tilt)
            if not engine.advance(chord):
                return False
        if seconds * stroke.turn or seconds * stroke.tilt:
            engine.aim(end.yaw, float(np.clip(end.tilt, *engine.tilts)))
        return True

    def _look_at(self, point: Array) -> list[Stroke] | None:
        engine = self._connected()
        sight, start = engine.sense(), engine.stance()
        dx, dy, dz = point - sight.world_from_camera[:3, 3]
        wanted = math.atan2(dz, math.hypot(dx, dy))
        tilt = float(np.clip(wanted, *engine.tilts))
        if abs(tilt - wanted) > _IN_VIEW * math.atan2(len(sight.depth) / 2, sight.intrinsics.fy):
            return None
        turn, nod = wrap(math.atan2(dy, dx) - start.yaw), tilt - start.tilt
        seconds = max(abs(turn), abs(nod), INSTANT_S) / _LOOK_RAD_S
        return [Stroke(seconds, turn=turn / seconds, tilt=nod / seconds)]

    def _interact(self, command: Interact) -> Outcome:
        point, world = np.asarray(command.point, float), self._world
        assert world.motion
        try:
            self._connected().act(command.verb, point)
        except Refusal as refusal:
            world.motion.reason = refusal.reason
            return refusal.outcome
        finally:
            world.note_changes(world.time)
        self._touched = point if command.verb in ("pick", "place") else None
        return Outcome.DONE

    def _connected(self) -> Engine:
        if self._engine is None:
            raise RobotError(f"The robot '{self.name}' is closed.", "Connect to it again.")
        return self._engine
