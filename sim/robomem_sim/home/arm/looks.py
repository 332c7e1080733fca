"""The robot's links as models, for drawing."""

from functools import cache
from typing import Any

import numpy as np

from robomem_sim.home.modelling.meshes import Mesh, ball, box, cylinder
from robomem_sim.home.modelling.model import Material, Model

GLOSS = 0.3


@cache
def link_models() -> dict[str, Model]:
    """The URDF's visuals, each link in its own frame."""
    from robomem_sim.home.arm.kinematics import whole_robot

    robot = whole_robot()
    links: dict[str, dict[Material, list[Mesh]]] = {}
    for geom in map(robot.geom, range(robot.ngeom)):
        if not geom.contype[0]:
            red, green, blue = map(float, geom.rgba[:3])
            parts = links.setdefault(robot.body(geom.bodyid[0]).name, {})
            parts.setdefault(Material((red, green, blue), gloss=GLOSS), []).append(_mesh(geom))
    return {name: Model(parts) for name, parts in links.items()}


def _mesh(geom: Any) -> Mesh:
    import mujoco

    a, b, c = geom.size
    if int(geom.type[0]) == mujoco.mjtGeom.mjGEOM_BOX:
        mesh = box(2 * a, 2 * b, 2 * c).at(z=-c)
    elif int(geom.type[0]) == mujoco.mjtGeom.mjGEOM_CYLINDER:
        mesh = cylinder(a, 2 * b, sides=24).at(z=-b)
    else:
        mesh = ball(a)
    rotation = np.empty(9)
    mujoco.mju_quat2Mat(rotation, geom.quat)
    turn = rotation.reshape(3, 3).T
    return Mesh(mesh.vertices @ turn + geom.pos, mesh.normals @ turn, mesh.uv, mesh.faces)
