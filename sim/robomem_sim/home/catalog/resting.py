"""Makes a small object's parts into a model that stands still on a table."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.spatial import ConvexHull

from robomem.geometry import Array
from robomem_sim.home.modelling.meshes import Mesh, Points
from robomem_sim.home.modelling.model import Material, Model, Parts, meshes_of

FOOT_M = 0.008  # a solid is flat underneath up to this height, so that round things do not roll


def resting(
    parts: Parts,
    mass: float,
    pieces: Sequence[Sequence[Mesh | Array]] = (),
    lit: Mapping[Material, Material] | None = None,
    scale: float = 1.0,
) -> Model:
    """The parts lowered onto z = 0 and scaled; `mass` is in kilograms, before scaling.

    Each of the `pieces`, meshes or points, becomes one convex solid. By default the whole is one.
    """
    meshes = meshes_of(parts)
    floor = min(mesh.vertices[:, 2].min() for mesh in meshes)
    solids = []
    for piece in pieces or [meshes]:
        points = np.concatenate([p.vertices if isinstance(p, Mesh) else p for p in piece])
        points = scale * (points - (0, 0, floor))
        points = np.concatenate([points, points[points[:, 2] < FOOT_M] * (1, 1, 0)]).round(5)
        solids.append(points[ConvexHull(points).vertices])
    placed = {
        material: [mesh.at(z=-floor).scaled(scale, scale, scale) for mesh in group]
        for material, group in parts.items()
    }
    return Model(placed, lit=lit or {}, solids=tuple(solids), mass=mass * scale**3)


def staves(wall: Points, sides: int, count: int) -> list[list[Mesh | Array]]:
    """A wall with this (radius, z) section, lathed with `sides`, as `count` pieces."""
    radius, z = np.asarray(wall, dtype=float).T[..., None]
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    points = np.stack(np.broadcast_arrays(-radius * np.sin(angles), radius * np.cos(angles), z), -1)
    step = sides // count
    return [[points[:, i : i + step + 1].reshape(-1, 3)] for i in range(0, sides, step)]
