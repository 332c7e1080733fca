"""Owns an OpenGL context, and keeps the right scene loaded in it."""

import atexit
from collections.abc import Sequence
from typing import TYPE_CHECKING

from robomem.errors import InputError
from robomem.geometry import Array
from robomem_sim.home.rendering.opengl import create_context
from robomem_sim.home.scene import Scene, Thing
from robomem_sim.home.sensor import VERTICAL_FOV_DEG

if TYPE_CHECKING:
    from robomem_sim.home.rendering.stage import Stage


class Renderer:
    """Takes pictures up to a size. Raises `SetupError` on a machine with no working OpenGL.

    `props` are loaded along with every scene, ready to be drawn as extras.
    """

    def __init__(self, width: int, height: int, props: Sequence[Thing] = ()) -> None:
        self._props = props
        self._size = self._largest = width, height
        self._context = create_context(width, height)
        self._stage: Stage | None = None
        # Left to the garbage collector, a stage would be freed in whichever context is current,
        # or after EGL has shut down.
        atexit.register(self.close)

    def render(
        self,
        scene: Scene,
        world_from_camera: Array,
        extras: Sequence[Thing] = (),
        fov_deg: float = VERTICAL_FOV_DEG,
    ) -> tuple[Array, Array]:
        """Colour (H, W, 3) and exact planar depth (H, W), for a camera with optical axes.

        `extras`, such as the robot's links, are drawn too. A model that is new under its id makes
        the whole scene load again, so keep them from call to call.
        """
        from robomem_sim.home.rendering.stage import Stage

        self._context.make_current()
        if self._stage is None or not self._stage.holds(scene, extras):
            self._unload()
            self._stage = Stage(scene, [*self._props, *extras], *self._largest)
        self._stage.resize(*self._size)
        return self._stage.draw(scene, extras, world_from_camera, fov_deg)

    def resize(self, width: int, height: int) -> None:
        """Later pictures have this size. Nothing is loaded again."""
        if width > self._largest[0] or height > self._largest[1]:
            raise InputError(
                "A picture cannot be {} by {}: the cameras were opened at {} by {}.".format(
                    width, height, *self._largest
                ),
                "Connect with the largest width and height that you need.",
            )
        self._size = width, height

    def masks(self) -> dict[str, Array]:
        """The pixels (H, W) of each thing in the last picture, by its id."""
        self._context.make_current()
        return self._stage.masks() if self._stage else {}

    def close(self) -> None:
        atexit.unregister(self.close)
        self._context.make_current()
        self._unload()
        self._context.free()

    def _unload(self) -> None:
        if self._stage:
            self._stage.free()
            self._stage = None
