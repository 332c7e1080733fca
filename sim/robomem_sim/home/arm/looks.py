"""The robot's links as models, for drawing."""

from functools import cache
from typing import Any

from robomem.geometry import Array
from robomem_sim.home.modelling.meshes import Mesh, ball, box, cylinder
from robomem_sim.home.modelling.model import Material, Model

GLOSS = 0.3


@cache
def link_models() -> dict[str, Model]:
    """The URDF's visuals, each link in its own frame."""
    from robomem_sim.home.arm.kinematics import visuals

    links: dict[str, dict[Material, list[Mesh]]] = {}
    for link, geom, rotation in visuals():
        red, green, blue = map(float, geom.rgba[:3])
        material = Material((red, green, blue), gloss=GLOSS)
        links.setdefault(link, {}).setdefault(material, []).append(_mesh(geom, rotation))
    return {name: Model(parts) for name, parts in links.items()}


def _mesh(geom: Any, rotation: Array) -> Mesh:
    import mujoco

    a, b, c = geom.size
    if int(geom.type[0]) == mujoco.mjtGeom.mjGEOM_BOX:
        mesh = box(2 * a, 2 * b, 2 * c).at(z=-c)
    elif int(geom.type[0]) == mujoco.mjtGeom.mjGEOM_CYLINDER:
        mesh = cylinder(a, 2 * b, sides=24).at(z=-b)
    else:
        mesh = ball(a)
    turn = rotation.T
    return Mesh(mesh.vertices @ turn + geom.pos, mesh.normals @ turn, mesh.uv, mesh.faces)
