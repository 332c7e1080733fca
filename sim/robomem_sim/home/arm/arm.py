"""The arm as the world sees it: its state, its command, and physics when there is need."""

import math
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np

from robomem.geometry import Array
from robomem.robot import Action, FollowChunk, Outcome
from robomem_sim.home.arm.chunk import Chunk
from robomem_sim.home.arm.glide import Glide
from robomem_sim.home.arm.joints import ARM, ARM_JOINTS, FINGERS, STOWED, apart
from robomem_sim.home.arm.looks import link_models
from robomem_sim.home.arm.spheres import body_spheres
from robomem_sim.home.body import Posture
from robomem_sim.home.scene import Scene
from robomem_sim.strokes import wrap

if TYPE_CHECKING:
    from robomem_sim.home.arm.ik import InverseKinematics
    from robomem_sim.home.arm.kinematics import Links
    from robomem_sim.home.arm.physics import Physics

TICK_S = 0.02  # the servos get new targets this often
STOWED_M = 0.02
STILL = 5e-4  # in metres and radians: a thing that stays within this
STILL_S = 0.4  # for this long has settled
SHORT_M = 0.003  # fingers that stop this much wider than they were told have hold of something
STALLED_M_S = 0.01  # they have stopped once they close more slowly than this
STOPPING_N = 25.0  # the base stops when something fixed pushes back this hard on the arm


class Guide(Action, Protocol):
    """What gives the servos their targets, at every tick until it has an outcome."""

    def eased(self, targets: Array, angles: Array) -> Array:
        """The targets that the tick starts from."""

    def advance(self, targets: Array, seconds: float) -> Array:
        """The targets this much later."""

    def judge(self, targets: Array, angles: Array, seconds: float) -> None:
        """Learn where the arm has got to."""


class Arm:
    """Call `step` whenever time passes; it does nothing unless there is need."""

    def __init__(self, angles: Array = STOWED) -> None:
        self.angles = angles
        """Of `JOINTS`."""
        self.held: str | None = None
        """The id of the thing between the fingers."""
        self.gripping = False
        """What the gripper itself senses: that it was told to close, and has stopped short."""
        self.stopped_at: Posture | None = None
        """Where the base got to, if in the last step it drove the arm into something fixed."""
        self._targets = angles
        self._guide: Guide | None = None
        self._physics: Physics | None = None
        self._posture: Posture | None = None
        self._base_speed = np.zeros(3)
        self._unsettled: dict[str, tuple[Array, float]] = {}
        self._borne: set[str] = set()
        self._coasting_s = 0.0

    @property
    def joints(self) -> dict[str, float]:
        """The arm's joints by their names in the URDF, and `gripper_opening`."""
        arm = dict(zip(ARM_JOINTS, self.angles[ARM].tolist(), strict=True))
        return arm | {"gripper_opening": max(0.0, float(self.angles[FINGERS].sum()))}

    @property
    def busy(self) -> bool:
        """Whether a guide is running, a thing is on the robot, or anything has yet to settle."""
        return bool(self._running or self._borne or self._unsettled or self._coasting_s > 0)

    @property
    def touching(self) -> set[str]:
        """The ids of the small things that touch the robot."""
        return set(self._borne)

    @property
    def stowed(self) -> bool:
        return apart(self.angles, STOWED) < STOWED_M

    @property
    def base_from_gripper(self) -> Array:
        return self._links.base_from("gripper", self.angles)

    def world_from_wrist_camera(self, posture: Posture) -> Array:
        """With optical axes."""
        base_from_camera = self._links.base_from("wrist_camera", self.angles)
        return np.asarray(posture.world_from_base @ base_from_camera)

    def links(self, posture: Posture) -> dict[str, Array]:
        """`world_from_link` for each of `link_models`."""
        poses = self._links.all(self.angles, posture.pan, posture.tilt)
        world_from_base = posture.world_from_base
        return {name: world_from_base @ poses[name] for name in link_models()}

    def spheres(self, posture: Posture) -> Array:
        """(N, 4) centres in the base frame and radii, which cover the whole robot."""
        return body_spheres(self._links.all(self.angles, posture.pan, posture.tilt))

    def follow(self, command: FollowChunk, timeout: float) -> Action:
        """Start a chunk. One that is refused leaves the one before running."""
        chunk = Chunk(command, timeout, self._ik.solve)
        self.halt()
        self._guide = chunk
        return chunk

    def obey(self, guide: Guide) -> None:
        """Take the servos' targets from something other than a chunk."""
        self._guide = guide

    def halt(self) -> None:
        """Cancel the guide. The arm holds its place, and the fingers their grip."""
        if self._guide:
            self._guide.cancel()

    def step(self, scene: Scene, posture: Posture, seconds: float) -> dict[str, Array]:
        """Let time pass, in which the base got to `posture`. Returns new poses by thing id.

        The next call's scene must have these very poses, or it is taken for another scene.
        """
        before, self._posture = self._posture or posture, posture
        self.stopped_at = None
        drives = (before.x, before.y, before.yaw) != (posture.x, posture.y, posture.yaw)
        if seconds <= 0 or not (self.busy or (drives and not self.stowed)):
            self._base_speed = np.zeros(3)
            return {}
        glide = Glide(before, self._base_speed, posture, seconds)
        physics = self._physics_for(scene, glide.place_at(seconds))
        self._base_speed = glide.speed
        ticks = math.ceil(seconds / TICK_S - 1e-9)
        tick, effort = seconds / ticks, np.linalg.norm(glide.speed)
        for index in range(ticks):
            now = index * tick
            place = glide.place_at(now)
            if (
                effort
                and not self.stopped_at
                and physics.resistance(glide.speed / effort) > STOPPING_N
            ):
                stop = replace(posture, x=place[0], y=place[1], yaw=wrap(place[2]))
                self.stopped_at = self._posture = stop
                self._base_speed = np.zeros(3)
                glide = Glide(stop, self._base_speed, stop, seconds)
            speeds = np.array([glide.speed_at(now), glide.speed_at(now + tick)])
            self._tick(physics, glide.place_at(now), speeds, tick)
        moved = physics.moved()
        self.held, self._borne = physics.held(), physics.borne()
        self._note_motion(moved, seconds)
        return moved

    @property
    def _running(self) -> Guide | None:
        return self._guide if self._guide and self._guide.outcome is None else None

    def _tick(self, physics: "Physics", base: Array, base_speeds: Array, seconds: float) -> None:
        from robomem_sim.home.arm.tuning import SERVO_LEAD_S

        guide = self._running
        before = guide.eased(self._targets, self.angles) if guide else self._targets
        self._targets = guide.advance(before, seconds) if guide else before
        aim = before + (self._targets - before) * (0.5 + SERVO_LEAD_S / seconds)
        physics.advance(aim, base, base_speeds, seconds)
        was, self.angles = self.angles, physics.angles
        stalled = abs((self.angles - was)[FINGERS].sum()) < STALLED_M_S * seconds
        short = (self.angles - self._targets)[FINGERS].sum() > SHORT_M
        self.gripping = bool(short and (stalled or self.gripping))
        self._coasting_s = STILL_S if guide else self._coasting_s - seconds
        if guide:
            guide.judge(self._targets, self.angles, seconds)
            if guide.outcome is Outcome.BLOCKED:
                # Stop pushing, but keep the grip.
                self._targets = np.concatenate([self.angles[ARM], self._targets[FINGERS]])

    def _note_motion(self, moved: dict[str, Array], seconds: float) -> None:
        """Keep, for each unsettled thing, a recent pose and how long it has stayed near that."""
        for name in moved.keys() | self._unsettled.keys():
            anchor, still_s = self._unsettled.pop(name, (None, 0.0))
            pose = moved.get(name, anchor)
            assert pose is not None
            if anchor is None or np.abs(pose - anchor).max() > STILL:
                self._unsettled[name] = pose, 0.0
            elif still_s + seconds < STILL_S:
                self._unsettled[name] = anchor, still_s + seconds

    def _physics_for(self, scene: Scene, base: Array) -> "Physics":
        from robomem_sim.home.arm.physics import Physics

        moving = (self._unsettled.keys() | self._borne) & scene.by_id.keys()
        old = self._physics
        if old is None or not old.fits(scene, base, moving):
            self._physics = new = Physics(scene, base, self.angles, moving)
            if old:
                new.take_speeds(old)
            return new
        return old

    @cached_property
    def _links(self) -> "Links":
        from robomem_sim.home.arm.kinematics import Links

        return Links()

    @cached_property
    def _ik(self) -> "InverseKinematics":
        from robomem_sim.home.arm.ik import InverseKinematics

        return InverseKinematics()
