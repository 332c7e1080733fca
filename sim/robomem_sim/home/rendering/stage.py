"""One scene's models, loaded into OpenGL."""

import logging
import math
from bisect import bisect
from collections.abc import Sequence

import cv2
import mujoco
import numpy as np

from robomem.geometry import Array
from robomem_sim.home import boxes
from robomem_sim.home.rendering import culling
from robomem_sim.home.rendering.compiler import FAR_M, NEAR_M, compile_things
from robomem_sim.home.scene import Scene, Thing

_SHOWN, _HIDDEN = 0, 5  # geom groups

# Without a handler, MuJoCo writes its warnings to MUJOCO_LOG.TXT in the working directory.
if mujoco.get_mju_user_warning() is None:
    mujoco.set_mju_user_warning(logging.getLogger(__name__).warning)


class Stage:
    """Draws a scene's models wherever they stand. Its OpenGL context must be current throughout."""

    def __init__(self, scene: Scene, extras: Sequence[Thing], width: int, height: int) -> None:
        self._shell = Thing("shell", "", scene.shell, np.eye(4))
        # The shell comes last, since a pixel that is hidden already costs less.
        cast = {t.id: t for t in (*extras, *scene.cast, *scene.things, self._shell)}
        self._models = {name: thing.model for name, thing in cast.items()}
        self.model, self._pieces = compile_things(list(cast.values()), width, height)
        self._posed: dict[str, Thing] = {}
        self._bounds = np.zeros((self.model.ngeom, 2, 3))
        self._data = mujoco.MjData(self.model)
        self._drawing = mujoco.MjvScene(self.model, maxgeom=self.model.ngeom)
        self._options = mujoco.MjvOption()
        self._camera = mujoco.MjvCamera()
        self._camera.type, self._camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0
        self._viewport = mujoco.MjrRect(0, 0, width, height)
        self._context = mujoco.MjrContext(self.model, mujoco.mjtFontScale.mjFONTSCALE_50)
        self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)

    def holds(self, scene: Scene, extras: Sequence[Thing]) -> bool:
        """Whether all these models are loaded, however they have moved."""
        return scene.shell is self._shell.model and all(
            self._models.get(thing.id) is thing.model for thing in (*scene.things, *extras)
        )

    def resize(self, width: int, height: int) -> None:
        self._viewport = mujoco.MjrRect(0, 0, width, height)

    def draw(
        self, scene: Scene, extras: Sequence[Thing], world_from_camera: Array, fov_deg: float
    ) -> tuple[Array, Array]:
        """Colour, and depth in metres along the camera's z axis, from a single pass."""
        model, data = self.model, self._data
        shape = self._viewport.height, self._viewport.width
        shown = np.zeros(model.ngeom, bool)
        for thing in (*scene.things, *extras, self._shell):
            if thing.inside is None or scene.by_id[thing.inside].opened:
                self._pose(thing)
                pieces = self._pieces[thing.id]
                shown[pieces[0].geoms.start : pieces[-1].geoms.stop] = True
        corner = math.tan(math.radians(fov_deg) / 2) * np.array([shape[1] / shape[0], 1])
        shown &= culling.visible(
            scene, world_from_camera, np.array([-corner, corner]), self._bounds
        )
        model.geom_group[:] = np.where(shown, _SHOWN, _HIDDEN)
        model.cam_fovy[0] = fov_deg
        self._move(0, world_from_camera)
        mujoco.mj_kinematics(model, data)
        mujoco.mj_camlight(model, data)
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            model, data, self._options, None, self._camera, everything, self._drawing
        )
        mujoco.mjr_render(self._viewport, self._drawing, self._context)
        color, nearness = np.empty((*shape, 3), np.uint8), np.empty(shape, np.float32)
        mujoco.mjr_readPixels(color, nearness, self._viewport, self._context)
        # OpenGL's rows run upwards, and this depth buffer is linear in inverse depth.
        nearness *= 1 / NEAR_M - 1 / FAR_M
        nearness += 1 / FAR_M
        return cv2.flip(color, 0), 1 / nearness[::-1]

    def masks(self) -> dict[str, Array]:
        """The pixels of each thing that shows in the last picture, by its id."""
        drawing, flags = self._drawing, mujoco.mjtRndFlag
        by_id = [int(flags.mjRND_SEGMENT), int(flags.mjRND_IDCOLOR)]
        drawing.flags[by_id] = 1
        mujoco.mjr_render(self._viewport, drawing, self._context)
        drawing.flags[by_id] = 0
        color = np.empty((self._viewport.height, self._viewport.width, 3), np.uint8)
        mujoco.mjr_readPixels(color, None, self._viewport, self._context)
        names = list(self._pieces)
        starts = [pieces[0].geoms.start for pieces in self._pieces.values()]
        owners = np.full(drawing.ngeom + 1, names.index(self._shell.id))  # 0 is the background
        for geom in drawing.geoms[: drawing.ngeom]:
            owners[geom.segid + 1] = bisect(starts, geom.objid) - 1
        pixels = owners[color[::-1] @ np.array([1, 1 << 8, 1 << 16])]
        return {names[i]: pixels == i for i in np.flatnonzero(np.bincount(pixels.ravel()))}

    def free(self) -> None:
        self._context.free()

    def _pose(self, thing: Thing) -> None:
        if self._posed.get(thing.id) is thing:
            return
        self._posed[thing.id] = thing
        for index, piece in enumerate(self._pieces[thing.id]):
            pose = thing.world_from_leaf(index - 1) if index else thing.world_from_model
            self._move(piece.mocap, pose)
            self._bounds[piece.geoms] = boxes.moved(pose, piece.bounds)
            self.model.geom_matid[piece.geoms] = piece.materials[int(thing.switched_on)]

    def _move(self, mocap: int, pose: Array) -> None:
        self._data.mocap_pos[mocap] = pose[:3, 3]
        mujoco.mju_mat2Quat(self._data.mocap_quat[mocap], pose[:3, :3].ravel())
