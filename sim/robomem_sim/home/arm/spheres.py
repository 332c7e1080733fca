"""Spheres that cover the robot's links, from the URDF's visuals."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from robomem.geometry import Array, transform

CELL_M = (0.02, 0.065)  # a shape is cut into cells about as wide as it is thin, within these limits
MOST_CELLS = 6  # along its longest side, unless the limits need more


def body_spheres(base_from_link: Mapping[str, Array]) -> Array:
    """(N, 4): centres in the base frame, and radii."""
    return np.concatenate(
        [
            np.column_stack([transform(base_from_link[link], spheres[:, :3]), spheres[:, 3]])
            for link, spheres in _link_spheres()
        ]
    )


@cache
def _link_spheres() -> list[tuple[str, Array]]:
    from robomem_sim.home.arm.kinematics import whole_robot

    robot = whole_robot()
    visuals = (geom for geom in map(robot.geom, range(robot.ngeom)) if not geom.contype[0])
    return [(robot.body(geom.bodyid[0]).name, _cover(geom)) for geom in visuals]


def _cover(geom: Any) -> Array:
    """One sphere round each cell of a box or a cylinder, in its link's frame."""
    import mujoco

    kind, (a, b, c) = int(geom.type[0]), geom.size
    if kind == mujoco.mjtGeom.mjGEOM_SPHERE:
        return np.array([[*geom.pos, a]])
    is_round = kind == mujoco.mjtGeom.mjGEOM_CYLINDER
    sides = 2 * np.array([a, a, b] if is_round else [a, b, c])
    width = np.clip(max(sides.min(), sides.max() / MOST_CELLS), *CELL_M)
    counts = np.ceil(sides / width - 1e-6).astype(int)
    cell = sides / counts
    centres = (np.argwhere(np.ones(counts)) + 0.5) * cell - sides / 2
    if is_round:
        centres = centres[np.hypot(*np.maximum(np.abs(centres) - cell / 2, 0)[:, :2].T) < a]
    rotation = np.empty(9)
    mujoco.mju_quat2Mat(rotation, geom.quat)
    radii = np.full(len(centres), np.linalg.norm(cell) / 2)
    return np.column_stack([centres @ rotation.reshape(3, 3).T + geom.pos, radii])
