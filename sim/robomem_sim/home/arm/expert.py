"""A scripted expert that picks things up and sets them down.

It reads the simulator's truth, and acts only through the commands that any agent can send.
"""

import math
from itertools import islice

import numpy as np

from robomem.errors import InputError, RobotError, suggest
from robomem.geometry import Array, invert, planar_pose, transform
from robomem.robot import FollowChunk, Navigate
from robomem_sim.home.arm import moves, picking, places, placing
from robomem_sim.home.arm.clearance import Clearance
from robomem_sim.home.arm.ik import InverseKinematics
from robomem_sim.home.arm.path import NoWay, Path
from robomem_sim.home.scene import Thing
from robomem_sim.home.world import HomeWorld

AHEAD_M, FARTHEST_M = 0.25, 0.95  # of the spots worth trying from where the base stands
MAX_SPOTS = 30
STANDS_PER_SPOT = 6


class ArmExpert:
    """Gives the next command for the world as it is, or None if it finds no way.

    Ask for a chunk only once the base has arrived, since it never arrives exactly. A `Navigate`
    ends on floor that the base can get to, but drives straight: the route is the caller's job.
    """

    def __init__(self, world: HomeWorld) -> None:
        self._world = world
        self._ik = InverseKinematics()

    def stand_to_pick(self, thing_id: str) -> Navigate | None:
        """To a pose from which `pick` finds a way."""
        thing = self._to_pick(thing_id)
        path = self._pick(thing, places.stands(self._world, thing.bounds.mean(axis=0)))
        return Navigate(path.world_from_base) if path else None

    def pick(self, thing_id: str) -> FollowChunk | None:
        """From the stowed arm to the thing held some 10 cm up."""
        here = self._world.posture
        path = self._pick(self._to_pick(thing_id), np.array([[here.x, here.y, here.yaw, 0]]))
        return path.chunk if path else None

    def carry(self) -> FollowChunk | None:
        """Draws the held thing in, ready for driving."""
        try:
            return moves.draw_in(self._start(self._held())).chunk
        except NoWay:
            return None

    def stand_to_place(self, spots: Array) -> Navigate | None:
        """To a pose from which `place` finds a way. One with a free straight drive is preferred."""
        thing = self._held()
        for spot in _checked(spots)[:MAX_SPOTS]:
            start, stands = self._start(thing, spot), places.stands(self._world, spot)
            stands = stands[np.argsort(np.abs(stands[:, 3] - places.HANDY_M), kind="stable")]
            direct = (stand for stand in stands if self._drives_to(start, stand))
            for stand in [*islice(direct, STANDS_PER_SPOT), *stands[:STANDS_PER_SPOT]]:
                base = planar_pose(*stand[:3])
                try:
                    placing.place(start.driven(base), thing.model, spot)
                except NoWay:
                    continue
                return Navigate(base)
        return None

    def place(self, spots: Array) -> tuple[FollowChunk, Array] | None:
        """Sets the held thing on the first of the spots (N, 3) that it can, and stows the arm.

        Gives that spot too.
        """
        thing, spots = self._held(), _checked(spots)
        start = self._start(thing)
        x, y, _ = transform(invert(start.world_from_base), spots).T
        for spot in spots[(x > AHEAD_M) & (np.hypot(x, y) < FARTHEST_M)][:MAX_SPOTS]:
            try:
                return placing.place(start, thing.model, spot).chunk, spot
            except NoWay:
                continue
        return None

    def _pick(self, thing: Thing, stands: Array) -> Path | None:
        try:
            return picking.pick(self._start(thing, thing.bounds.mean(axis=0)), thing, stands)
        except NoWay:
            return None

    def _start(self, thing: Thing, centre: Array | None = None) -> Path:
        """An empty path from the robot as it is, checked against the scene round `centre`."""
        world, base = self._world, self._world.posture.world_from_base
        clearance = Clearance(world.scene, thing, base[:3, 3] if centre is None else centre)
        held = world.arm.held == thing.id
        return Path(self._ik, clearance, base, world.arm.angles, thing.world_from_model, held)

    def _drives_to(self, start: Path, stand: Array) -> bool:
        """Whether `Navigate` has room, which turns, drives straight, and turns."""
        here = self._world.posture
        line = np.linspace((here.x, here.y), stand[:2], 30)
        heading = math.atan2(stand[1] - here.y, stand[0] - here.x)
        first, _, last = yaws = np.unwrap([here.yaw, heading, stand[2]])
        poses = [
            *((*line[0], yaw) for yaw in np.linspace(first, yaws[1], 30)),
            *((*point, heading) for point in line),
            *((*line[-1], yaw) for yaw in np.linspace(yaws[1], last, 30)),
        ]
        return bool(places.has_room(self._world, line[3:]).all()) and all(
            start.driven(planar_pose(*pose)).fits() for pose in poses
        )

    def _to_pick(self, thing_id: str) -> Thing:
        things, arm = self._world.scene.by_id, self._world.arm
        if thing_id not in things or not things[thing_id].small:
            small = [name for name, thing in things.items() if thing.small]
            raise InputError(f"There is no small thing '{thing_id}'.", suggest(thing_id, small))
        if arm.held or not arm.stowed:
            raise RobotError("The arm is in use.", "Set down what it holds, and stow it.")
        return things[thing_id]

    def _held(self) -> Thing:
        if self._world.arm.held is None:
            raise RobotError("The gripper holds nothing.", "Pick something up first.")
        return self._world.scene.by_id[self._world.arm.held]


def _checked(spots: Array) -> Array:
    spots = np.asarray(spots, float)
    if spots.ndim != 2 or spots.shape[1] != 3 or not np.isfinite(spots).all():
        raise InputError("The spots are not finite points.", "Give an array of shape (N, 3).")
    return spots
