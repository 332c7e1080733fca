"""The whole robot: its controllers and drivers, and the loop that steps them."""

import time
from collections.abc import Callable

from robomem_sim.home.robot import LENSES, HomeRobot
from robomem_sim.on_ros.arm import TARGET_POSE, ArmController
from robomem_sim.on_ros.camera import Camera
from robomem_sim.on_ros.graph import Graph
from robomem_sim.on_ros.gripper import GripperController
from robomem_sim.on_ros.head import HeadController
from robomem_sim.on_ros.navigator import Navigator
from robomem_sim.on_ros.servos import Servos
from robomem_sim.on_ros.settings import SimRobotSettings
from robomem_sim.on_ros.state import StatePublisher
from robomem_sim.on_ros.wheels import Wheels

CATCH_UP_STEPS = 2  # cheap steps may make up for those with pictures; time lost beyond is lost
WAITS_S = (0.001, 0.1)  # the shortest, so that commands get in, and the longest, to see a signal


class SimRobot:
    def __init__(self, graph: Graph, home: HomeRobot, settings: SimRobotSettings) -> None:
        self._graph, self._world, self._settings = graph, home.world, settings
        world, self.speed = home.world, settings.speed
        home.picture("head")  # loads the home into OpenGL, which would stall the first reader
        self.wheels = Wheels(world, settings)
        self._navigator, self._head = Navigator(world, self.wheels), HeadController(world)
        arm, gripper = ArmController(world), GripperController(world)
        self._servos = Servos(arm, gripper)
        self._controllers = (self._navigator, self._head, arm, gripper)
        self._state = StatePublisher(graph, world, self.wheels)
        self._cameras = [Camera(graph, home, name, settings) for name in LENSES]
        self._start, self._steps = world.time, 0
        graph.subscribe(self.wheels.topic, self.wheels.take)
        graph.subscribe(TARGET_POSE, arm.aim)
        for controller in self._controllers:
            graph.serve(controller)

    def step(self) -> None:
        world, seconds = self._world, self._settings.step
        self._navigator.steer(seconds)
        self._head.step(seconds)
        self.wheels.roll(seconds)
        world.arm.obey(self._servos)
        world.step(seconds)
        self.wheels.count(seconds)
        self._steps += 1
        world.time = self._start + self._steps * seconds  # a sum of steps would drift by rounding
        self._state.publish(seconds)
        if self._steps % self._settings.steps_per_picture == 0:
            for camera in self._cameras:
                camera.publish()

    def run(self, ended: Callable[[], bool]) -> None:
        """Keep pace with the wall clock, and serve commands between any two steps."""
        due, (shortest, longest) = time.monotonic(), WAITS_S
        while not ended():
            if (now := time.monotonic()) >= due:
                pace = self._settings.step / self.speed
                due = max(due, now - CATCH_UP_STEPS * pace) + pace
                self.step()
            self._graph.wait(min(max(due - time.monotonic(), shortest), longest))
        self.halt("The robot is shutting down.")

    def halt(self, why: str) -> None:
        """Abort every goal, and brake."""
        self.wheels.brake()
        for controller in self._controllers:
            controller.abort(why)
