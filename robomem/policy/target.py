"""What the scene memory tells the action head."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from robomem.errors import InputError
from robomem.geometry import Array, Vector, invert, transform
from robomem.robot import Observation

RECORD_FEATURES = 3


class Remembered(Protocol):
    """A box in the world, such as an `Object` from a memory."""

    @property
    def position(self) -> Vector: ...

    @property
    def size(self) -> Vector: ...


@dataclass(frozen=True)
class Target:
    """The centre and sides, along the world's axes, of a thing to pick or of where one is to go."""

    position: Vector
    size: Vector

    def __post_init__(self) -> None:
        try:
            box = np.array([self.position, self.size], float)
        except (TypeError, ValueError):
            box = np.zeros(0)
        if box.shape != (2, 3) or not np.isfinite(box).all() or (box[1] < 0).any():
            raise InputError(
                f"A target cannot be at {self.position} with the size {self.size}.",
                "Give three finite metres for each, or an object from Memory.find.",
            )

    @classmethod
    def of(cls, thing: Remembered) -> "Target":
        if not hasattr(thing, "position") or not hasattr(thing, "size"):
            raise InputError(
                f"A target cannot be a {type(thing).__name__}.",
                "Give an object from Memory.find, or robomem.Target(position, size).",
            )
        return cls(thing.position, thing.size)

    def in_base(self, observation: Observation) -> tuple[Array, Array]:
        """Its centre in the base frame, and its features: height, and least and greatest width."""
        base_from_world = base_from_world_of(observation)
        up = int(np.abs(base_from_world[2, :3]).argmax())
        features = np.array([self.size[up], *sorted(np.delete(self.size, up))])
        return transform(base_from_world, np.array(self.position)), features


def base_from_world_of(observation: Observation) -> Array:
    """A robot that gives no pose for its base, such as a fixed arm, has it at the origin."""
    pose = observation.world_from_base
    return np.eye(4) if pose is None else invert(pose)
