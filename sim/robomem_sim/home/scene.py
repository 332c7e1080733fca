"""What is where in the home."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from robomem.geometry import Array, transform
from robomem_sim.home.modelling.model import Model


@dataclass(frozen=True, eq=False)
class Thing:
    """A model at a place. `on` is the id of what it stands on; None for the floor or a wall."""

    id: str
    label: str
    model: Model
    world_from_model: Array
    on: str | None = None

    @cached_property
    def vertices(self) -> Array:
        """(N, 3), in the world."""
        return transform(self.world_from_model, self.model.vertices)

    @cached_property
    def bounds(self) -> Array:
        """The low and high corners (2, 3) of its box along the world's axes."""
        return np.array([self.vertices.min(axis=0), self.vertices.max(axis=0)])

    @property
    def footprint(self) -> Array:
        """Its outline from above."""
        return outline(self.vertices)


@dataclass(frozen=True, eq=False)
class Scene:
    """The building's shell, the things in it, and the robot's start as (x, y, yaw)."""

    shell: Model
    things: tuple[Thing, ...]
    start: tuple[float, float, float]


def outline(points: Array) -> Array:
    """The convex polygon (N, 2) that some points cover, seen from above."""
    return cv2.convexHull(points[:, :2].astype(np.float32)).reshape(-1, 2)


def thing_id(label: str) -> str:
    """The id of the only thing with this label."""
    return label.replace(" ", "_")
