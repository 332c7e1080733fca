"""Spheres that cover the robot's links, from the URDF's visuals."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from robomem.geometry import Array, rigid
from robomem.spheres import covering, placed


def body_spheres(base_from_link: Mapping[str, Array]) -> Array:
    """(N, 4): centres in the base frame, and radii."""
    return np.concatenate([placed(base_from_link[link], each) for link, each in _link_spheres()])


@cache
def _link_spheres() -> list[tuple[str, Array]]:
    from robomem_sim.home.arm.kinematics import visuals

    return [(link, _cover(geom, rotation)) for link, geom, rotation in visuals()]


def _cover(geom: Any, rotation: Array) -> Array:
    """In its link's frame."""
    import mujoco

    spheres = covering(mujoco.mjtGeom(int(geom.type[0])).name[7:].lower(), geom.size)
    return placed(rigid(rotation, geom.pos), spheres)
