"""The home's true state, and how it changes with time."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from robomem.commands import check_command
from robomem.geometry import Array, invert, transform
from robomem.robot import Action, Command, Drive, FollowChunk, Interact, LookAt, Navigate
from robomem.world import TrueEvent, TrueObject, TrueRoom, World
from robomem_sim.clock import DEFAULT_START_S, check_seed, check_wait
from robomem_sim.home import interactions, motion
from robomem_sim.home.arm import Arm
from robomem_sim.home.body import Posture
from robomem_sim.home.days.household import Household
from robomem_sim.home.house.builder import build_home
from robomem_sim.home.localisation import PoseError, Travel
from robomem_sim.home.obstacles import Obstacles
from robomem_sim.home.scene import Scene
from robomem_sim.home.settings import HomeSettings
from robomem_sim.strokes import Motion, Stroke, drive, navigate

AIMING_ROUNDS = 6  # each shrinks a goal's error about a hundredfold
ARM_STEP_S = 0.25  # the arm's physics takes the base's path as straight for this long


class HomeWorld(World):
    """The scene, the clock and the robot's true posture. It needs no OpenGL."""

    def __init__(self, settings: HomeSettings) -> None:
        self._settings = settings
        self._motion: Motion | None = None
        self.arm = Arm()
        self.meddler: Callable[[], None] | None = None
        """Is called before each step, for a benchmark to disturb the robot."""
        self.reset(settings.seed)

    def reset(self, seed: int) -> None:
        """Build the home for this seed, with the robot and the clock at their start."""
        check_seed(seed)
        self.halt()
        settings, scrambled = self._settings, self._settings.scramble_names
        # Separate streams, so that how often the robot looks has no bearing on anything else.
        # The first is the builder's.
        _, localising, self.sensor_noise = np.random.default_rng(seed).spawn(3)
        home = build_home(seed, settings.rooms, scrambled)
        self.time = DEFAULT_START_S if settings.start is None else settings.start
        self.posture, self.arm = Posture(*home.scene.start), Arm()
        self._household = Household(home, seed, self.time, scrambled)
        self._held: str | None = None
        self._pose_error, self._travel = PoseError(localising, settings.pose_noise), Travel()
        self._collisions = 0
        self._obstacles: tuple[Scene, Obstacles] | None = None

    @property
    def scene(self) -> Scene:
        return self._household.scene

    @scene.setter
    def scene(self, scene: Scene) -> None:
        self._household.scene = scene

    @property
    def collisions(self) -> int:
        return self._collisions

    @property
    def reported_from_world(self) -> Array:
        """The error of the robot's localisation now. It applies to all that the robot reports."""
        base = self.posture.world_from_base
        return np.asarray(self._pose_error.reported(base, self._travel) @ invert(base))

    def pass_time(self, seconds: float) -> None:
        """Stop the robot and let the clock run. The residents do all that has fallen due."""
        check_wait(self.time, seconds)
        self.halt()
        base = self.posture.x, self.posture.y
        self._household.live(self.time, self.time + seconds, base, self._held)
        self.time += seconds

    def truth(self) -> list[TrueObject]:
        return [thing.truth for thing in self.scene.things]

    def rooms(self) -> list[TrueRoom]:
        rooms = []
        for room in self.scene.rooms:
            (west, south), (east, north) = room.bounds.tolist()
            corners = (west, south), (east, south), (east, north), (west, north)
            rooms.append(TrueRoom(room.id, room.name, corners))
        return rooms

    def reachable_floor(self) -> Array:
        return self.obstacles().reachable(*self.scene.start[:2])

    def events(self, since: float, until: float) -> list[TrueEvent]:
        return [event for event in self._household.events if since < event.time <= until]

    def obstacles(self) -> Obstacles:
        if self._obstacles is None or self._obstacles[0] is not self.scene:
            self._obstacles = self.scene, Obstacles(self.scene)
        return self._obstacles[1]

    def displace(self, poses: Mapping[str, Array], held: str | None = None) -> None:
        """Take on where the robot has moved things, by id. They stay until a resident comes."""
        self._held = held
        self._household.displace(self.time, poses, held)

    def begin(self, command: Command, timeout: float) -> Action:
        """Start a command, given in the reported frame. One that is refused stops nothing."""
        check_command(command, timeout)
        if isinstance(command, FollowChunk):
            chunk = self.arm.follow(command, timeout)
            if self._motion:
                self._motion.cancel()
            return chunk
        if isinstance(command, Navigate):
            strokes = self._route(command)
            # A jump in speed, which no wheels could make, would shake a load out of the gripper.
            begun = Motion(
                strokes and motion.eased(strokes) if self.arm.gripping else strokes, timeout
            )
        elif isinstance(command, Drive):
            begun = Motion(drive(command), timeout)
        elif isinstance(command, LookAt):
            begun = Motion(motion.look_at(self._true_point(command), self.posture), timeout)
        else:
            interactions.check_verb(command.verb)
            verb, point = command.verb, self._true_point(command)
            begun = Motion(
                [Stroke(interactions.SECONDS)],
                timeout,
                lambda: interactions.interact(
                    self._household, self.time, self.posture, verb, point
                ),
            )
        self.halt()
        self._motion = begun
        return begun

    def roll(self, stroke: Stroke) -> Motion:
        """Drive the base, and leave the arm to what it is doing."""
        self._motion = Motion([stroke], 2 * stroke.seconds)
        return self._motion

    def halt(self) -> None:
        """Cancel the robot's command, if one is running."""
        self.arm.halt()
        if self._motion:
            self._motion.cancel()

    def step(self, seconds: float) -> None:
        """Advance the clock and the robot's command. The residents wait."""
        if self.meddler:
            self.meddler()
        self.time += seconds
        parts = 1 if self.arm.stowed and not self.arm.busy else math.ceil(seconds / ARM_STEP_S)
        for _ in range(parts):
            self._move(seconds / parts)

    def _move(self, seconds: float) -> None:
        if self._motion and self._motion.outcome is None:
            self.posture, gone = motion.advance(self._motion, self.posture, seconds, self.obstacles)
            self._travel += gone
            self._collisions += self._motion.collided
        moved = self.arm.step(self.scene, self.posture, seconds)
        if moved or self.arm.held != self._held:
            self.displace(moved, self.arm.held)
        if self.arm.stopped_at and self._motion:
            self.posture = self.arm.stopped_at
            self._collisions += not self._motion.collided
            self._motion.collide()

    def _route(self, command: Navigate) -> list[Stroke] | None:
        """To where the robot will believe itself at the goal, with the error that it has then."""
        goal = np.asarray(command.world_from_base, dtype=float)
        strokes: list[Stroke] | None = None
        for _ in range(AIMING_ROUNDS):
            travel = sum((motion.travel(s, s.seconds) for s in strokes or ()), self._travel)
            strokes = navigate(self._pose_error.true(goal, travel), self.posture)
        return strokes

    def _true_point(self, command: LookAt | Interact) -> Array:
        point = np.asarray(command.point, dtype=float)
        return transform(invert(self.reported_from_world), point)
