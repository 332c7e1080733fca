"""One scene's models, loaded into OpenGL."""

import logging

import mujoco
import numpy as np

from robomem.geometry import Array
from robomem_sim.home.rendering.compiler import FAR_M, NEAR_M, compile_scene
from robomem_sim.home.scene import Scene

# Without a handler, MuJoCo writes its warnings to MUJOCO_LOG.TXT in the working directory.
if mujoco.get_mju_user_warning() is None:
    mujoco.set_mju_user_warning(logging.getLogger(__name__).warning)


class Stage:
    """Draws a scene's models wherever they stand. Its OpenGL context must be current throughout."""

    def __init__(self, scene: Scene, width: int, height: int) -> None:
        self._models = _models(scene)
        self._model = compile_scene(scene, width, height)
        self._data = mujoco.MjData(self._model)
        self._drawing = mujoco.MjvScene(self._model, maxgeom=self._model.ngeom)
        self._options = mujoco.MjvOption()
        self._camera = mujoco.MjvCamera()
        self._camera.type, self._camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0
        self._viewport = mujoco.MjrRect(0, 0, width, height)
        self._context = mujoco.MjrContext(self._model, mujoco.mjtFontScale.mjFONTSCALE_50)
        self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)

    def holds(self, scene: Scene) -> bool:
        """Whether this scene has the same models, however they have moved."""
        return self._models == _models(scene)

    def draw(self, scene: Scene, world_from_camera: Array) -> tuple[Array, Array]:
        """Colour, and depth in metres along the camera's z axis, from a single pass."""
        model, data = self._model, self._data
        poses = [world_from_camera, *(thing.world_from_model for thing in scene.things)]
        for index, pose in enumerate(poses):
            data.mocap_pos[index] = pose[:3, 3]
            mujoco.mju_mat2Quat(data.mocap_quat[index], pose[:3, :3].ravel())
        mujoco.mj_kinematics(model, data)
        mujoco.mj_camlight(model, data)
        mujoco.mjv_updateScene(
            model,
            data,
            self._options,
            None,
            self._camera,
            mujoco.mjtCatBit.mjCAT_ALL,
            self._drawing,
        )
        mujoco.mjr_render(self._viewport, self._drawing, self._context)
        shape = self._viewport.height, self._viewport.width
        color, nearness = np.empty((*shape, 3), np.uint8), np.empty(shape, np.float32)
        mujoco.mjr_readPixels(color, nearness, self._viewport, self._context)
        # OpenGL's rows run upwards, and this depth buffer is linear in inverse depth.
        return color[::-1].copy(), NEAR_M * FAR_M / (NEAR_M + nearness[::-1] * (FAR_M - NEAR_M))

    def free(self) -> None:
        self._context.free()


def _models(scene: Scene) -> list[object]:
    return [scene.shell, *(thing.model for thing in scene.things)]
