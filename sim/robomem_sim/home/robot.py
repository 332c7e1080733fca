"""The simulated robot, as the agent sees it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import get_args

from robomem.config_text import validated
from robomem.errors import RobotError
from robomem.frame import Frame
from robomem.geometry import Array
from robomem.robot import Action, Command, Observation, Stream, require
from robomem.world import SimulatedRobot
from robomem_sim.home import body, interactions, sensor
from robomem_sim.home.arm import link_models
from robomem_sim.home.rendering.renderer import Renderer
from robomem_sim.home.scene import Thing
from robomem_sim.home.settings import HomeSettings
from robomem_sim.home.world import HomeWorld

WRIST_FOV_DEG = 70.0
WRIST_RANGE_M = (0.07, 3.0)
LENSES = {
    "head": (sensor.VERTICAL_FOV_DEG, sensor.RANGE_M),
    "wrist": (WRIST_FOV_DEG, WRIST_RANGE_M),
}


class HomeRobot(SimulatedRobot):
    """A wheeled base with a pan-tilt head and an arm. Its time moves a step for each `observe`."""

    def __init__(self, settings: HomeSettings) -> None:
        self.name = "home"
        self.up = (0.0, 0.0, 1.0)
        self.radius = body.RADIUS_M
        self.capabilities = frozenset(get_args(Command))
        self.verbs = frozenset(interactions.VERBS)
        self.settings, self._steps = settings, 0
        self._world = HomeWorld(settings)
        self._renderer: Renderer | None = Renderer(settings.width, settings.height, self._links())

    @property
    def world(self) -> HomeWorld:
        return self._world

    def now(self) -> float:
        return self._world.time

    def resume(self, time: float) -> None:
        if not time <= self._world.time:
            self._world.pass_time(time - self._world.time)

    def observe(self) -> Observation:
        self._connected()
        world = self._world
        world.step(self.settings.step)
        posture = world.posture
        if self._steps % self.settings.picture_every == 0:
            frames: dict[str, Frame] = {name: self.picture(name) for name in self.settings.cameras}
            spheres = world.arm.spheres(posture) if any(map(self._shows_itself, frames)) else None
            self._pictured = frames, spheres
        self._steps += 1
        frames, spheres = self._pictured
        joints = {"head_pan": posture.pan, "head_tilt": posture.tilt} | world.arm.joints
        base = world.reported_from_world @ posture.world_from_base
        arm = world.arm
        return Observation(
            world.time, frames, joints, base, arm.base_from_gripper, spheres, arm.gripping
        )

    def set_cameras(
        self, cameras: Sequence[str], width: int, height: int, *, every: int = 1
    ) -> None:
        """From the next observation on. A picture cannot be larger than it was at connecting."""
        changes = {"cameras": cameras, "width": width, "height": height, "picture_every": every}
        settings = validated(HomeSettings, dict(self.settings) | changes)
        self._connected().resize(width, height)
        self.settings, self._steps = settings, 0

    @contextmanager
    def streaming(self, stream: Stream) -> Iterator[None]:
        usual, width = self.settings, min(stream.width, self.settings.width)
        height = round(usual.height * width / usual.width)
        self.set_cameras(stream.cameras, width, height, every=stream.picture_every)
        self.settings = self.settings.model_copy(update={"step": 1 / stream.rate})
        try:
            yield
        finally:
            self.settings = usual
            self.set_cameras(usual.cameras, usual.width, usual.height, every=usual.picture_every)

    def send(self, command: Command, *, timeout: float) -> Action:
        self._connected()
        require(self, type(command))
        return self._world.begin(command, timeout)

    def true_masks(self) -> dict[str, Array]:
        self._draw(self.settings.cameras[0])
        masks = self._connected().masks()
        return {name: mask for name, mask in masks.items() if name in self._world.scene.by_id}

    def close(self) -> None:
        self._world.halt()
        if self._renderer:
            self._renderer.close()
            self._renderer = None

    def _draw(self, camera: str) -> tuple[Array, Array, Array]:
        """Exact colour and depth, and the camera's true pose."""
        world, pose = self._world, self._world.posture.world_from_camera
        if camera == "wrist":
            pose = world.arm.world_from_wrist_camera(world.posture)
        itself = self._links() if self._shows_itself(camera) else []
        return *self._connected().render(world.scene, pose, itself, LENSES[camera][0]), pose

    def picture(self, camera: str) -> Frame:
        """What a camera senses now. No time passes."""
        world, settings, (fov_deg, range_m) = self._world, self.settings, LENSES[camera]
        color, depth, pose = self._draw(camera)
        return Frame(
            world.time,
            sensor.measure_color(color),
            sensor.measure_depth(depth, settings.depth_noise, world.sensor_noise, range_m),
            sensor.intrinsics(settings.width, settings.height, fov_deg),
            world.reported_from_world @ pose,
            camera,
        )

    def _shows_itself(self, camera: str) -> bool:
        """A robot with its arm stowed is left out of its head's pictures, as by a self filter."""
        return camera != "head" or not self._world.arm.stowed

    def _links(self) -> list[Thing]:
        poses = self._world.arm.links(self._world.posture)
        return [Thing(f"robot {name}", name, link_models()[name], poses[name]) for name in poses]

    def _connected(self) -> Renderer:
        if self._renderer is None:
            raise RobotError(f"The robot '{self.name}' is closed.", "Connect to it again.")
        return self._renderer
