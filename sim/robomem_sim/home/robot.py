"""The simulated robot, as the agent sees it."""

from typing import cast

from robomem.errors import RobotError
from robomem.frame import Frame
from robomem.robot import Action, Command, Drive, LookAt, Navigate, Observation, require
from robomem.world import SimulatedRobot
from robomem_sim.home import body, sensor
from robomem_sim.home.rendering.renderer import Renderer
from robomem_sim.home.settings import DEFAULT_START_S, HomeSettings
from robomem_sim.home.world import HomeWorld

STEP_S = 0.5
CAMERA = "head"


class HomeRobot(SimulatedRobot):
    """A wheeled base with a pan-tilt RGB-D head. Its time moves one step for each `observe`."""

    def __init__(self, settings: HomeSettings) -> None:
        self.name = "home"
        self.up = (0.0, 0.0, 1.0)
        self.radius = body.RADIUS_M
        self.capabilities = frozenset({Navigate, Drive, LookAt})
        self.settings = settings
        start = DEFAULT_START_S if settings.start is None else settings.start
        self._world = HomeWorld(settings.seed, start)
        self._renderer: Renderer | None = Renderer(settings.width, settings.height)

    @property
    def world(self) -> HomeWorld:
        return self._world

    def now(self) -> float:
        return self._world.time

    def resume(self, time: float) -> None:
        self._world.time = max(self._world.time, time)

    def observe(self) -> Observation:
        renderer, world, settings = self._connected(), self._world, self.settings
        world.step(STEP_S)
        posture = world.posture
        color, depth = renderer.render(world.scene, posture.world_from_camera)
        frame = Frame(
            world.time,
            sensor.measure_color(color),
            sensor.measure_depth(depth, settings.depth_noise, world.sensor_noise),
            sensor.intrinsics(settings.width, settings.height),
            posture.world_from_camera,
            CAMERA,
        )
        joints = {"head_pan": posture.pan, "head_tilt": posture.tilt}
        return Observation(world.time, {CAMERA: frame}, joints, posture.world_from_base)

    def send(self, command: Command, *, timeout: float) -> Action:
        self._connected()
        require(self, type(command))
        return self._world.begin(cast("Navigate | Drive | LookAt", command), timeout)

    def close(self) -> None:
        self._world.halt()
        if self._renderer:
            self._renderer.close()
            self._renderer = None

    def _connected(self) -> Renderer:
        if self._renderer is None:
            raise RobotError(f"The robot '{self.name}' is closed.", "Connect to it again.")
        return self._renderer
