"""From observations to the head's inputs. Training and running both go through here."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from robomem.geometry import Array, transform
from robomem.policy import cells, encoders, gripper
from robomem.policy.cloud import cloud
from robomem.policy.embodiment import Embodiment
from robomem.policy.frames import make_frame
from robomem.policy.recipe import Recipe
from robomem.policy.shape import Shape, shape_at
from robomem.robot import Observation

_CLOUDS = 3  # looks that are pooled for the shape, as the hand hides more the nearer it comes
_EARLY = 0.25  # the share of a step by which a stamp may be early. The rest, it may be late
_FINGERTIPS = np.array([0, 0, 0.01])  # in the gripper's frame


@dataclass(frozen=True, eq=False)
class Look:
    """The frozen tokens of one moment. A kind that the robot lacks has no rows.

    Attributes:
        step: Since the episode began. Steps are the banks' unit of time.
        patches: (P, features), from the pictures.
        cells: (N, cells.FEATURES), from depth.
        cognitive: (1, C), the instruction and the scene, pooled.
        anchors: (N, 3), the cells' places in the base frame.
    """

    step: int
    patches: Array
    cells: Array
    cognitive: Array
    anchors: Array


class Clock:
    """Counts steps by the observations' stamps, so that a lost one shifts nothing after it."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._first: float | None = None
        self.step = -1

    def tick(self, time: float) -> int:
        self._first = time if self._first is None else self._first
        self.step = max(self.step + 1, math.floor((time - self._first) * self._rate + _EARLY))
        return self.step


class Senses:
    """One episode's. Give `take` every observation."""

    def __init__(self, recipe: Recipe, embodiment: Embodiment, reads: bool) -> None:
        """`reads` is whether the head is given the instruction."""
        self._config, self._embodiment, self._reads = recipe.senses, embodiment, reads
        self.frame = make_frame(recipe.frame, embodiment)
        self._history: deque[Observation] = deque(maxlen=recipe.senses.history)
        self._clouds: deque[Array] = deque(maxlen=_CLOUDS)
        self._cells = cells.Cells(recipe.senses.workspace) if embodiment.depth else None
        self._looked = -math.inf

    def take(self, step: int, observation: Observation, instruction: str) -> Look | None:
        """Gives a look if one is due."""
        self._history.extendleft([observation] * (1 if self._history else self._config.history))
        if self._cells and observation.base_from_gripper is not None:
            self._cells.feel(transform(observation.base_from_gripper, _FINGERTIPS))
        if step // self._config.look_every <= self._looked:
            return None
        self._looked = step // self._config.look_every
        return self._look(step, observation, instruction)

    def told(self, cognitive: Array, instruction: str) -> Array:
        """A look's cognitive token, with the instruction that holds now."""
        if not self._reads:
            return cognitive
        text = encoders.encode_text(instruction, self._config)
        return np.concatenate([text, cognitive[0, len(text) :]])[None]

    def shape(self, focus: Array) -> Shape:
        return shape_at(focus, list(self._clouds), self._gripper()[:3, 3])

    def situation(self, shape: Shape | None) -> Array:
        """The robot's state now, and the shape at the focus as its hand finds it."""
        state = self.frame.state(list(self._history))
        if shape is None:
            return state
        return np.concatenate([state, shape.features(gripper.base_from_hand(self._gripper()))])

    def _gripper(self) -> Array:
        pose = self._history[0].base_from_gripper
        assert pose is not None
        return pose

    def _look(self, step: int, observation: Observation, instruction: str) -> Look:
        config, cameras = self._config, self._embodiment.cameras
        patches = np.zeros((0, config.features), np.float32)
        geometry, anchors = np.zeros((0, cells.FEATURES), np.float32), np.zeros((0, 3), np.float32)
        pooled = [encoders.encode_text(instruction, config)] if self._reads else []
        if cameras:
            pictures = [observation.frames[camera].color for camera in cameras]
            patches = encoders.encode_pictures(pictures, config)
            pooled.append(patches.mean(axis=0))
        else:
            pooled.append(self._embodiment.joint_values(observation))
        if self._cells:
            self._clouds.appendleft(cloud(observation, cameras))
            geometry, anchors = self._cells.look(self._clouds[0])
        cognitive = np.concatenate([*pooled, [bool(observation.holding)]]).astype(np.float32)
        return Look(step, patches, geometry, cognitive[None], anchors)
