"""Driving and looking, by a map made of the robot's own depth."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Protocol

import numpy as np
from pydantic import Field

from robomem.errors import RobotError
from robomem.frame import Frame
from robomem.geometry import Array, Vector, invert, level_from_world, planar_pose, transform, vector
from robomem.memory.keyframes import Keyframes
from robomem.perception.body import BodyConfig, without_body
from robomem.perception.gate import Attention
from robomem.planning.occupancy import Occupancy, OccupancyConfig
from robomem.planning.routes import Routes
from robomem.robot import Command, LookAt, Navigate, Observation, Outcome, Robot, reason_of, require
from robomem.settings import Settings
from robomem.skills.zones import KeepOut, Zone

_GLANCES = 0.5  # metres driven between the frames that the memory glances at
_REPLANS = 6  # for one goal
_BLIND_FRAMES = 20  # in a row without depth or a pose, after which the robot stops


class DrivingConfig(Settings):
    margin: float = Field(0.08, ge=0)
    """Metres that a route keeps between the base's edge and anything in the way or unseen."""
    timeout: float = Field(60, gt=0)
    """Seconds that one command may take."""
    keep_out: tuple[Zone, ...] = ()
    """Polygons in the world frame that no part of the base may enter."""
    blind_floor: float = Field(0.7, ge=0, le=3)
    """Metres round its start within which a robot with a fixed camera takes the floor on trust,
    if its map shows no way off that spot. Such a camera cannot look down at it."""


class OutOfTime(Exception):
    """The pilot's deadline has passed, and the robot has stopped."""


class Remember(Protocol):
    def __call__(self, frame: Frame, /, *, attention: Attention) -> None: ...


class Pilot:
    """Commands in the level frame. Every frame goes into the map, and some on to `remember`.

    Args:
        feel: Hears each observation first, and returns it without the robot's own body.

    Attributes:
        view: The main camera's latest.
        observation: The latest, as the robot gave it.
        distance: Metres driven so far.
        deadline: On the robot's clock. From then on, commands raise OutOfTime.
        reason: Why the last command that was sent failed, if the robot has said.
        fixed: Whether the camera can be aimed only by turning the base.
    """

    def __init__(
        self,
        robot: Robot,
        remember: Remember,
        config: DrivingConfig,
        occupancy: OccupancyConfig,
        feel: Callable[[Observation], Observation] = lambda seen: without_body(seen, BodyConfig()),
    ) -> None:
        require(robot, Navigate)
        self.robot, self._remember, self._config, self._feel = robot, remember, config, feel
        self.level_from_world = level_from_world(robot.up)
        self.distance = self._glanced_at = 0.0
        self.deadline: float | None = None
        self.reason: str | None = None
        self.fixed = self._may_trust = LookAt not in robot.capabilities
        self.keep_out, self.clearance = (
            KeepOut(config.keep_out, robot.up),
            robot.radius + config.margin,
        )
        # The floor right beside the base is under the camera's chin, and is taken on trust.
        self._footprint = robot.radius + config.margin + 1.5 * occupancy.cell
        self._frames = self._observe()
        self.occupancy = Occupancy(self._level_from_base[2, 3], occupancy)
        self._map_frames()
        self._berth = 2 * occupancy.cell  # from the zones: one that starts at an edge may leave it
        self._keep_out()

    @property
    def position(self) -> Array:
        return self._level_from_base[:2, 3]

    @property
    def heading(self) -> Array:
        return self._level_from_base[:2, 0]

    def recall(self, keyframes: Keyframes) -> None:
        """Start from the map of earlier visits. What has changed since is put right on sight."""
        for keyframe in keyframes.latest_views():
            self.occupancy.add(keyframe.as_frame(), (0, 0, 1))
        for path in keyframes.paths(self.robot.name):
            for xy in np.concatenate([path, *np.linspace(path[:-1], path[1:], 4)])[:, :2]:
                self.occupancy.add_footprint(xy, self._footprint)
        self._map_frames()

    def routes(self, floor: Array | None = None) -> Routes:
        """Round the zones, over the open floor or else over the cells `floor`."""
        if self._may_trust and floor is None:
            self._may_trust = False
            if self.is_marooned():
                self.occupancy.add_footprint(self.position, self._config.blind_floor)
        if self.keep_out:
            floor = self.occupancy.open_floor() if floor is None else floor
            floor = floor & ~self.keep_out.cells(self.occupancy)
        return Routes(self.occupancy, self.position, self.clearance, floor)

    def is_marooned(self) -> bool:
        """Whether no route leads beyond the floor that a fixed camera cannot see."""
        ways = np.linalg.norm(self.routes().places - self.position, axis=1)
        return bool(ways.max(initial=0) < max(self._config.blind_floor, self._footprint))

    def sense(self, attention: Attention | None = None) -> None:
        """Take the next pictures. Without any attention they serve only for driving."""
        before = self.position
        self._frames = self._observe()
        self.distance += math.dist(before, self.position)
        self._keep_out()
        self._map_frames()
        if attention or self.distance > self._glanced_at + _GLANCES:
            self._glanced_at = self.distance
            for frame in self._frames:
                self._remember(frame, attention=attention or "glance")

    def travel(self, goal: Array) -> bool:
        """Drive to a place, planning anew whenever the way turns out to be blocked."""
        for _ in range(_REPLANS):
            route = self.routes().to(goal)
            if route is None:
                return False
            planned = [self._room(*leg).min() for leg in pairwise([self.position, *route])]
            if all(map(self._drive, route, planned)):
                return True
        return False

    def look_at(self, point: Array) -> bool:
        """Aim the camera, turning the base too if the head alone cannot."""
        if self.fixed:
            askew = _bearing(self.view.level_from_camera[:2, 2]) - _bearing(self.heading)
            yaw = _bearing(point[:2] - self.position) - askew
            return self.face(self.position + np.array([math.cos(yaw), math.sin(yaw)]))
        command = LookAt(self.in_world(point))
        if self.run(command) is Outcome.DONE:
            return True
        self.face(point)
        return self.run(command) is Outcome.DONE

    def face(self, point: Array) -> bool:
        """Turn the base on the spot."""
        return self.run(self._navigate(self.position, point[:2] - self.position)) is Outcome.DONE

    def in_world(self, point: Array) -> Vector:
        return vector(transform(invert(self.level_from_world), point))

    def _drive(self, stop: Array, planned: float) -> bool:
        """One straight leg, watching the way from the floor to above the camera."""
        way = stop - self.position
        half_view = self.view.shape[0] / 2 / abs(self.view.intrinsics.fy)
        ahead = self.view.eye + self._level_from_base[:3, 0] - (0, 0, 0.6 * half_view)
        if not self.fixed:
            self.run(LookAt(self.in_world(ahead)))
        if self.run(self._navigate(self.position, way)) is not Outcome.DONE:
            return False
        outcome = self.run(self._navigate(stop, way), lambda: self._is_clear(stop, planned))
        if outcome is Outcome.BLOCKED:
            nose = self.robot.radius + 2 * self.occupancy.config.cell
            self.occupancy.add_bump(self.position + nose * self.heading)
        return outcome is Outcome.DONE

    def _is_clear(self, stop: Array, planned: float) -> bool:
        """A leg may be as tight as its start is, or as it was when planned, but no tighter.

        To refuse a leg that the map still allows would only bring the same route again.
        """
        room = self._room(self.position, stop)
        allowed = self.robot.radius + 0.7 * self._config.margin
        return bool(room.min() >= min(allowed, room[0] - 0.01, planned))

    def _room(self, start: Array, stop: Array) -> Array:
        """Metres from anything in the way, at points along a line."""
        room = self.occupancy.distance_from(self.occupancy.blocked)
        return np.asarray(room[self.occupancy.cells(np.linspace(start, stop, 100))])

    def _navigate(self, xy: Array, facing: Array) -> Navigate:
        pose = planar_pose(xy[0], xy[1], _bearing(facing))
        pose[2, 3] = self._level_from_base[2, 3]
        return Navigate(invert(self.level_from_world) @ pose)

    def run(self, command: Command, is_safe: Callable[[], bool] = lambda: True) -> Outcome:
        """Send a command, and go on sensing until it has ended."""
        if not is_safe():
            return Outcome.CANCELLED
        if isinstance(command, Navigate) and self.keep_out:
            goal = (self.level_from_world @ command.world_from_base)[:2, 3]
            if self.keep_out.distance(np.linspace(self.position, goal, 200)) < self._berth:
                return Outcome.UNREACHABLE
        sent = self.robot.now()
        # The robot itself ends the command at the deadline, however long a frame takes here.
        action = self.robot.send(command, timeout=min(self._config.timeout, self._time_left()))
        try:
            while action.outcome is None and is_safe():
                self.sense()
                self._time_left()
        finally:
            action.cancel()  # an error or Ctrl-C must not leave the robot moving
        if self.robot.now() > max(sent, self.observation.time):  # it ended between two pictures
            self.sense()
        outcome = action.outcome or Outcome.CANCELLED
        self.reason = reason_of(action)
        return outcome

    def _time_left(self) -> float:
        left = math.inf if self.deadline is None else self.deadline - self.robot.now()
        if left <= 0:
            raise OutOfTime
        return left

    def _keep_out(self) -> None:
        """A robot that plans its own path between two of our poses may stray."""
        if not self.keep_out:
            return
        away = self.keep_out.distance(self.position)
        if away < self._berth:
            raise RobotError(
                f"The robot '{self.robot.name}' is in {self.keep_out.nearest(self.position)}, "
                "and does not drive there.",
                "Move it out, or change the zone. Nav2 needs the zone in its own keep-out filter.",
            )
        self._berth = max(
            self._berth, min(self.robot.radius, away - 2 * self.occupancy.config.cell)
        )

    def _observe(self) -> list[Frame]:
        for _ in range(_BLIND_FRAMES):
            observation = self.robot.observe()
            if observation.world_from_base is not None and observation.mappable:
                self.observation = observation
                self._level_from_base: Array = self.level_from_world @ observation.world_from_base
                return self._feel(observation).mappable
        raise RobotError(
            f"The robot '{self.robot.name}' gives no depth, or does not know where it is.",
            "Start its depth camera and its localisation. It does not drive without them.",
        )

    def _map_frames(self) -> None:
        self.view, *_ = [self.occupancy.add(frame, self.robot.up) for frame in self._frames]
        self.occupancy.add_footprint(self.position, self._footprint)


def _bearing(way: Array) -> float:
    return math.atan2(way[1], way[0])
