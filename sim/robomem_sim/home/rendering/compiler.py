"""Builds a MuJoCo model from a scene."""

from typing import Any

import mujoco
import numpy as np

from robomem_sim.home.modelling.meshes import join
from robomem_sim.home.modelling.model import Material, Model, Texture
from robomem_sim.home.scene import Scene
from robomem_sim.home.sensor import VERTICAL_FOV_DEG

NEAR_M = 0.05
FAR_M = 30.0

# Lights are fixed and there is no headlight, so a surface looks the same from every side. Shadows
# and multisampling are off: on a CPU they cost many times the rest, and multisampling shifts depth.
_STAGE = """
<mujoco>
  <statistic extent="1"/>
  <visual>
    <global offwidth="{width}" offheight="{height}"/>
    <quality offsamples="0" shadowsize="0"/>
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
    <body mocap="true"><camera fovy="{fov}" xyaxes="1 0 0 0 -1 0"/></body>
  </worldbody>
</mujoco>
"""


def compile_scene(scene: Scene, width: int, height: int) -> Any:
    """An `MjModel` whose mocap bodies are the camera, with optical axes, and then each thing."""
    spec = mujoco.MjSpec.from_string(
        _STAGE.format(width=width, height=height, near=NEAR_M, far=FAR_M, fov=VERTICAL_FOV_DEG)
    )
    assets = _Assets(spec)
    assets.attach(scene.shell, spec.worldbody)
    for thing in scene.things:
        assets.attach(thing.model, spec.worldbody.add_body(mocap=True))
    return spec.compile()


class _Assets:
    """Adds meshes, materials and textures to an `MjSpec`, painting each texture once."""

    def __init__(self, spec: Any) -> None:
        self._spec = spec
        self._textures: dict[Texture, str] = {}

    def attach(self, model: Model, body: Any) -> None:
        for material, meshes in model.parts.items():
            name, mesh = f"part{len(self._spec.meshes)}", join(meshes)
            self._spec.add_mesh(
                name=name,
                uservert=mesh.vertices.ravel().tolist(),
                usernormal=mesh.normals.ravel().tolist(),
                usertexcoord=mesh.uv.ravel().tolist(),
                userface=mesh.faces.ravel().tolist(),
                # The default refuses meshes with no volume.
                inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
            )
            self._add_material(name, material)
            body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, material=name)

    def _add_material(self, name: str, material: Material) -> None:
        added = self._spec.add_material(
            name=name,
            rgba=(*material.color, 1),
            specular=material.gloss,
            shininess=0.3,
            emission=material.glow,
        )
        if material.texture:
            added.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = self._texture(material.texture)

    def _texture(self, paint: Texture) -> str:
        if paint not in self._textures:
            self._textures[paint] = f"texture{len(self._textures)}"
            pixels = np.rint(255 * np.clip(paint(), 0, 1)).astype(np.uint8)
            texture = self._spec.add_texture(
                name=self._textures[paint],
                type=mujoco.mjtTexture.mjTEXTURE_2D,
                height=pixels.shape[0],
                width=pixels.shape[1],
                nchannel=3,
            )
            texture.data = pixels.tobytes()
        return self._textures[paint]
