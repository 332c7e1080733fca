"""A thing's looks and shape: meshes with materials."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np

from robomem.geometry import Array
from robomem_sim.home.modelling.meshes import Mesh

Color: TypeAlias = tuple[float, float, float]
"""Red, green and blue, from 0 to 1."""
Texture: TypeAlias = Callable[[], Array]
"""Paints an RGB picture, from 0 to 1. It is called only for rendering, so layouts are cheap."""

SHEET_M = 0.002  # the thickness that a flat mesh is given as a solid


@dataclass(frozen=True)
class Material:
    """A colour, which tints the texture if there is one. `gloss` and `glow` run from 0 to 1."""

    color: Color = (1.0, 1.0, 1.0)
    texture: Texture | None = None
    gloss: float = 0.0
    glow: float = 0.0


Parts: TypeAlias = Mapping[Material, Sequence[Mesh]]


@dataclass(frozen=True)
class Top:
    """A level rectangle centred at (x, y) that things can stand on, with `headroom` above it."""

    width: float
    depth: float
    height: float
    x: float = 0.0
    y: float = 0.0
    headroom: float = math.inf


@dataclass(frozen=True, eq=False)
class Leaf:
    """A door or a drawer, given shut and in its model's frame."""

    parts: Parts
    opened: Array
    """The 4x4 that moves it from shut to fully open."""
    handle: Array
    """The point (3,) to pull at."""
    hides: tuple[Top, ...] = ()
    """The surfaces that it shuts in. They are not among the model's `tops`."""
    carries: bool = False
    """Whether those surfaces, and what stands on them, move with it, as in a drawer."""

    @cached_property
    def solids(self) -> tuple[Array, ...]:
        """Convex point sets (N, 3): one for each mesh."""
        return tuple(map(_solid, meshes_of(self.parts)))


@dataclass(frozen=True, eq=False)
class Model:
    """Meshes by material, in a frame with z up, the underside at z = 0 and the front facing -y."""

    parts: Parts
    """Everything but the leaves."""
    tops: tuple[Top, ...] = ()
    """The surfaces in the open, the main one first."""
    leaves: tuple[Leaf, ...] = ()
    lit: Mapping[Material, Material] = field(default_factory=dict)
    """What replaces a material while the thing is switched on. Empty if it has no switch."""
    solids: tuple[Array, ...] = ()
    """Convex point sets (N, 3) for contact physics, without the leaves. Default: one a mesh."""
    mass: float = 20.0
    """Kilograms. The default suits furniture."""

    def __post_init__(self) -> None:
        if not self.solids:
            object.__setattr__(self, "solids", tuple(map(_solid, meshes_of(self.parts))))

    @property
    def meshes(self) -> list[Mesh]:
        """All of them, with the leaves shut."""
        return meshes_of(self.parts, *(leaf.parts for leaf in self.leaves))

    @cached_property
    def vertices(self) -> Array:
        """(N, 3), with the leaves shut."""
        return np.concatenate([mesh.vertices for mesh in self.meshes])

    @cached_property
    def radius(self) -> float:
        """The farthest that it reaches from its z axis."""
        return float(np.linalg.norm(self.vertices[:, :2], axis=1).max())


def meshes_of(*parts: Parts) -> list[Mesh]:
    """The meshes of some parts, whatever their materials."""
    return [mesh for part in parts for meshes in part.values() for mesh in meshes]


def merged(*parts: Parts) -> Parts:
    """Several sets of parts as one, even where they share a material."""
    whole: dict[Material, list[Mesh]] = {}
    for part in parts:
        for material, meshes in part.items():
            whole.setdefault(material, []).extend(meshes)
    return {material: meshes for material, meshes in whole.items() if meshes}


def _solid(mesh: Mesh) -> Array:
    if np.ptp(mesh.normals, axis=0).max() > 1e-6:
        return mesh.vertices
    return np.concatenate([mesh.vertices, mesh.vertices - SHEET_M * mesh.normals])
