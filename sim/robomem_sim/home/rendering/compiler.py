"""Builds a MuJoCo model that can draw some things."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import mujoco
import numpy as np

from robomem.geometry import Array
from robomem_sim.home import boxes
from robomem_sim.home.modelling.meshes import Mesh, join
from robomem_sim.home.modelling.model import Material, Parts, Texture
from robomem_sim.home.scene import Thing

NEAR_M = 0.02
FAR_M = 40.0

# Lights are fixed and there is no headlight, so a surface looks the same from every side. Shadows
# and multisampling are off: on a CPU they cost many times the rest, and multisampling shifts depth.
_STAGE = """
<mujoco>
  <statistic extent="1"/>
  <visual>
    <global offwidth="{width}" offheight="{height}"/>
    <quality offsamples="0" shadowsize="0" numslices="4" numstacks="4" numquads="1"/>
    <map znear="{near}" zfar="{far}"/>
    <headlight active="0"/>
  </visual>
  <default>
    <geom contype="0" conaffinity="0" density="0"/>
    <light directional="true" castshadow="false" specular="0.5 0.5 0.5"/>
  </default>
  <worldbody>
    <light dir="0.7 0.35 -0.6" diffuse="0.42 0.4 0.37" ambient="0.48 0.47 0.46"/>
    <light dir="-0.65 0.65 -0.4" diffuse="0.33 0.33 0.34"/>
    <light dir="-0.2 -0.9 -0.35" diffuse="0.33 0.32 0.31"/>
    <body mocap="true"><camera xyaxes="1 0 0 0 -1 0"/></body>
  </worldbody>
</mujoco>
"""


@dataclass(frozen=True, eq=False)
class Piece:
    """A rigid part of a thing: its body or a leaf."""

    mocap: int
    geoms: slice
    bounds: Array
    """The box (N, 2, 3) of each geom, in the model's frame."""
    materials: Array
    """The material (2, N) of each geom, switched off and on."""


def compile_things(
    things: Sequence[Thing], width: int, height: int
) -> tuple[Any, dict[str, list[Piece]]]:
    """An `MjModel` whose first mocap body is the camera, with optical axes, and each thing's
    pieces in it by its id: the body, then the leaves. They are drawn in the order given."""
    xml = _STAGE.format(width=width, height=height, near=NEAR_M, far=FAR_M)
    builder = _Builder(mujoco.MjSpec.from_string(xml))
    pieces = {}
    for thing in things:
        rigid_parts = [thing.model.parts, *(leaf.parts for leaf in thing.model.leaves)]
        pieces[thing.id] = [
            builder.add(thing, parts, f"{thing.label}/{thing.id}/{index}")
            for index, parts in enumerate(rigid_parts)
        ]
    return builder.spec.compile(), pieces


class _Builder:
    """Adds bodies to an `MjSpec`, and each mesh, material and texture just once."""

    def __init__(self, spec: Any) -> None:
        self.spec = spec
        self._bodies, self._geoms = 0, 0
        self._meshes: dict[tuple[Mesh, ...], tuple[str, Array]] = {}
        self._materials: dict[Material, int] = {}
        self._textures: dict[Texture, str] = {}

    def add(self, thing: Thing, parts: Parts, name: str) -> Piece:
        body = self.spec.worldbody.add_body(name=name, mocap=True)
        bounds, materials = [], []
        for material, meshes in parts.items():
            if meshes:
                mesh, box = self._mesh(tuple(meshes))
                off, on = map(self._material, (material, thing.model.lit.get(material, material)))
                body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=mesh, material=f"m{off}")
                bounds.append(box)
                materials.append((off, on))
        first = self._geoms
        self._bodies, self._geoms = self._bodies + 1, first + len(bounds)
        return Piece(
            self._bodies,
            slice(first, self._geoms),
            np.reshape(bounds, (-1, 2, 3)),
            np.reshape(materials, (-1, 2)).T,
        )

    def _mesh(self, meshes: tuple[Mesh, ...]) -> tuple[str, Array]:
        if meshes not in self._meshes:
            name, mesh = f"mesh{len(self._meshes)}", join(meshes)
            self.spec.add_mesh(
                name=name,
                uservert=mesh.vertices.ravel().tolist(),
                usernormal=mesh.normals.ravel().tolist(),
                usertexcoord=mesh.uv.ravel().tolist(),
                userface=mesh.faces.ravel().tolist(),
                # The default refuses meshes with no volume.
                inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
            )
            self._meshes[meshes] = name, boxes.around(mesh.vertices)
        return self._meshes[meshes]

    def _material(self, material: Material) -> int:
        if material not in self._materials:
            added = self.spec.add_material(
                name=f"m{len(self._materials)}",
                rgba=(*material.color, 1),
                specular=material.gloss,
                shininess=0.3,
                emission=material.glow,
            )
            if material.texture:
                role = mujoco.mjtTextureRole.mjTEXROLE_RGB
                added.textures[role] = self._texture(material.texture)
            self._materials[material] = len(self._materials)
        return self._materials[material]

    def _texture(self, paint: Texture) -> str:
        if paint not in self._textures:
            self._textures[paint] = f"texture{len(self._textures)}"
            pixels = cv2.convertScaleAbs(np.maximum(paint(), 0, dtype=np.float32), alpha=255)
            texture = self.spec.add_texture(
                name=self._textures[paint],
                type=mujoco.mjtTexture.mjTEXTURE_2D,
                height=pixels.shape[0],
                width=pixels.shape[1],
                nchannel=3,
            )
            texture.data = pixels.tobytes()
        return self._textures[paint]
