"""A thing's looks and shape: meshes with materials."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from robomem.geometry import Array
from robomem_sim.home.modelling.meshes import Mesh

Color: TypeAlias = tuple[float, float, float]
"""Red, green and blue, from 0 to 1."""
Texture: TypeAlias = Callable[[], Array]
"""Paints an RGB picture, from 0 to 1. It is called only for rendering, so layouts are cheap."""


@dataclass(frozen=True)
class Material:
    """A colour, which tints the texture if there is one. `gloss` and `glow` run from 0 to 1."""

    color: Color = (1.0, 1.0, 1.0)
    texture: Texture | None = None
    gloss: float = 0.0
    glow: float = 0.0


@dataclass(frozen=True)
class Top:
    """A rectangle, centred on its model's z axis, on which things can stand."""

    width: float
    depth: float
    height: float


@dataclass(frozen=True, eq=False)
class Model:
    """Meshes by material, in a frame with z up, the underside at z = 0 and the front facing -y."""

    parts: Mapping[Material, Sequence[Mesh]]
    top: Top | None = None

    @property
    def meshes(self) -> list[Mesh]:
        return [mesh for meshes in self.parts.values() for mesh in meshes]

    @cached_property
    def vertices(self) -> Array:
        return np.concatenate([mesh.vertices for mesh in self.meshes])

    @cached_property
    def radius(self) -> float:
        """The farthest that it reaches from its z axis."""
        return float(np.linalg.norm(self.vertices[:, :2], axis=1).max())
