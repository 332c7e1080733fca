"""What every task has: a scene that is set up, a demonstrator, and a judge."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from robomem.geometry import Array, invert, transform
from robomem.policy.target import Target
from robomem_sim.home.body import Posture
from robomem_sim.home.scene import Scene, Thing
from robomem_sim.home.tasks import goals
from robomem_sim.home.tasks.servo import Goal, Hand
from robomem_sim.home.tasks.workshop import Workshop

ATTEMPTS = 300  # at a layout that the demonstrator has room for
STEADY_STEPS = 5  # for which a goal must hold
LIFTED_M, TAKEN_M = 0.015, 0.1  # up, and in all, for a thing to count as picked
PLACED_M = 0.06
UPRIGHT_RAD = math.radians(20)
_DROPPED_STEPS = 20  # a thing that has been let go of for this long stays as it is


class NoRoom(Exception):
    """The home has no place for a task."""


class Trial(ABC):
    """One attempt at a task. Making it sets the world up. It reads the simulator's truth.

    Attributes:
        instruction: What the robot is told, once it has watched.
        watched: The steps for which it only watches.
        about: Facts for an episode's file.
        subject: The thing that the scene memory is asked for, where it was seen. None if no
            record is given, so that the banks alone can solve the task.
    """

    steps: ClassVar[int] = 150
    """The most that the robot may take."""
    phrases: ClassVar[tuple[str, ...]]

    _scene: Scene
    _posture: Posture

    def __init__(self, shop: Workshop, rng: Generator, delay: float) -> None:
        """`delay` is the seconds from the end of what is shown to the instruction."""
        self._shop, self._world, self._rng, self._delay = shop, shop.world, rng, delay
        self.watched, self.about = 1, dict[str, str | float]()
        self.subject: Thing | None = None
        self.survey: tuple[Scene, list[Posture]] | None = None
        """The scene in which the scene memory sees the subject, and from where."""
        self._steady = self._loose = 0
        self._grasp: tuple[Array, Goal | None] | None = None
        if not any(self._lay_out() for _ in range(ATTEMPTS)):
            raise NoRoom(type(self).__name__)
        self.instruction = str(rng.choice(self.phrases)).format(**self.about)

    @abstractmethod
    def _lay_out(self) -> bool:
        """Try one random layout. One that works sets `_scene` and `_posture`."""

    def begin(self) -> None:
        """Put the world as it is at the first step."""
        self._shop.begin(self._scene, self._posture)

    def show(self, step: int) -> None:  # noqa: B027 (some tasks show nothing)
        """Move things as an unseen resident does, before a watched step."""

    @abstractmethod
    def goal(self, record: Target | None) -> tuple[Hand, Goal] | None:
        """The hand as it is, and the demonstrator's goal. None if it has none."""

    @abstractmethod
    def verdict(self) -> bool | None:
        """Whether it has succeeded or failed, or None. Call it once after every step."""

    @property
    def _base_from_world(self) -> Array:
        return invert(self._world.posture.world_from_base)

    def _now(self, thing: Thing) -> Thing:
        return self._world.scene.by_id[thing.id]

    def _hand(self, done: bool) -> Hand:
        arm = self._world.arm
        pose = arm.base_from_gripper
        return Hand(pose[:3, 3], pose[:3, :3], arm.joints["gripper_opening"], done)

    def _holds(self, thing: Thing) -> bool:
        return self._world.arm.gripping and self._world.arm.held == thing.id

    def _to_pick(self, thing: Thing, headroom: float) -> tuple[Hand, Goal] | None:
        """The grasp is chosen anew if the thing has been pushed."""
        now, held = self._now(thing), self._holds(thing)
        pushed = self._grasp is None or np.abs(self._grasp[0] - now.bounds).max() > 0.012
        if self._grasp is None or (pushed and self._world.arm.held != thing.id):
            self._grasp = now.bounds, goals.grasp(now, self._base_from_world, headroom)
        return (self._hand(held), self._grasp[1]) if self._grasp[1] else None

    def _to_place(self, thing: Thing, centre: Array, bottom: float) -> tuple[Hand, Goal]:
        """With the gripper over `centre`, in the world, and the thing's underside at `bottom`."""
        hand = self._hand(not self._holds(thing))
        z = hand.position[2] + bottom - self._now(thing).bounds[0, 2] - 0.002
        position = transform(self._base_from_world, np.array([*centre[:2], z]))
        if not hand.done:
            self._release = goals.release(hand, position, hand.opening)
        return hand, self._release

    def _picked(self, thing: Thing) -> bool | None:
        now = self._now(thing)
        if now.bounds[0, 2] < thing.bounds[0, 2] - 0.1 and self._world.arm.held != thing.id:
            return False  # it has fallen off
        moved = np.linalg.norm(now.bounds.mean(axis=0) - thing.bounds.mean(axis=0))
        lifted = now.bounds[0, 2] - thing.bounds[0, 2] > LIFTED_M
        return self._holds_steady(self._holds(thing) and lifted and bool(moved > TAKEN_M))

    def _placed(self, wanted: Thing) -> bool | None:
        """Whether the thing stands free and upright, where `wanted` has it."""
        now, free = self._now(wanted), wanted.id not in self._world.arm.touching
        self._loose = self._loose + 1 if free else 0
        near = math.dist(now.bounds.mean(axis=0)[:2], wanted.bounds.mean(axis=0)[:2]) < PLACED_M
        down = abs(now.bounds[0, 2] - wanted.bounds[0, 2]) < 0.01
        upright = now.world_from_model[2, 2] > math.cos(UPRIGHT_RAD)
        verdict = self._holds_steady(free and near and down and upright)
        return verdict or (False if self._loose > _DROPPED_STEPS else None)

    def _holds_steady(self, met: bool) -> bool | None:
        self._steady = self._steady + 1 if met else 0
        return True if self._steady >= STEADY_STEPS else None
