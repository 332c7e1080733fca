"""A scripted expert that picks things up and sets them down.

It reads the simulator's truth, and acts only through the commands that any agent can send.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.errors import InputError, RobotError, suggest
from robomem.geometry import Array, invert, planar_pose, rigid, transform
from robomem.robot import FollowChunk, Navigate
from robomem_sim.home.arm import moves
from robomem_sim.home.arm.clearance import Clearance
from robomem_sim.home.arm.grasps import Grasp, grasps
from robomem_sim.home.arm.ik import InverseKinematics
from robomem_sim.home.arm.joints import MAX_OPENING_M
from robomem_sim.home.arm.moves import backed, raised
from robomem_sim.home.arm.path import NoWay, Path
from robomem_sim.home.arm.places import STANDING_M, Floor
from robomem_sim.home.scene import Thing
from robomem_sim.home.world import HomeWorld

SPARE_OPENINGS_M = (0.03, 0.012)  # how much wider than the thing the fingers open
RISES_M = (0.0, 0.004, 0.008, 0.011)  # tried in turn, until the fingertips clear the top
APPROACH_M = 0.08
LIFTS_M = (0.1, 0.06)
HOVERS_M = (0.06, 0.02)  # above the spot, where the slow descent begins
DROP_M = 0.001
HANDY_M = 0.58  # the best distance to work at
ASKEW_RAD = math.radians(55)  # the most that a leaning gripper points off the base's heading
RIGHTED_RAD = math.radians(30)  # a thing that leans less than this is set down upright
TURNS_RAD = (0.0, 0.6, -0.6, 1.2, -1.2)
FAILED_STAND_COST = 0.06
STANDS_PER_GRASP = 4
MAX_ATTEMPTS = 300


@dataclass(frozen=True, eq=False)
class Plan:
    """Commands to send in turn. `spot` is where the thing is taken from, or put."""

    commands: tuple[Navigate | FollowChunk, ...]
    spot: Array


class Expert:
    """Plans from the world as it is when asked. A method gives None if it finds no way."""

    def __init__(self, world: HomeWorld) -> None:
        self._world = world
        self._ik = InverseKinematics()

    def pick(self, thing_id: str) -> Plan | None:
        """A `Navigate` to a place that the base can get to, then a chunk that lifts the thing.

        The arm must be stowed. `Navigate` drives straight, so the route there is the caller's job.
        """
        world, thing = self._world, self._thing(thing_id)
        if not world.arm.stowed or world.arm.held:
            raise RobotError("The arm is in use.", "Set down what it holds, and stow it.")
        spot = thing.world_from_model[:3, 3]
        clearance = Clearance(world.scene, thing, spot)
        stands = self._floor().stands(thing.bounds.mean(axis=0))
        costs = np.abs(stands[:, 3] - HANDY_M)
        attempts = (
            (grasp, opening, index)
            for grasp, opening in _roomy(thing, clearance)
            for index in _stands_for(grasp.world_from_gripper, stands, costs)
        )
        for grasp, opening, index in islice(attempts, MAX_ATTEMPTS if len(stands) else 0):
            base = planar_pose(*stands[index, :3])
            start = Path(self._ik, clearance, base, world.arm.angles, thing.world_from_model, False)
            try:
                path = _pick(start, invert(base) @ grasp.world_from_gripper, opening)
            except NoWay:
                costs[index] += FAILED_STAND_COST
            else:
                return Plan((Navigate(base), path.chunk), spot)
        return None

    def carry(self) -> FollowChunk | None:
        """Draws the held thing in, ready for driving."""
        try:
            return moves.draw_in(self._holding()[1]).chunk
        except NoWay:
            return None

    def place(self, spots: Array) -> Plan | None:
        """Sets the held thing down on one of the spots (N, 3), the earlier the better, and stows.

        The base stays where it is if it can, and otherwise makes one short straight drive.
        """
        thing, here = self._holding()
        spots = np.asarray(spots, float)
        if spots.ndim != 2 or spots.shape[1] != 3 or not np.isfinite(spots).all():
            raise InputError("The spots are not finite points.", "Give an array of shape (N, 3).")
        for before, start, spot in islice(self._starts(here, spots), MAX_ATTEMPTS):
            try:
                path = self._set_down(start, thing, spot)
            except NoWay:
                continue
            return Plan((*before, path.chunk), spot)
        return None

    def _starts(
        self, here: Path, spots: Array
    ) -> Iterator[tuple[tuple[FollowChunk | Navigate, ...], Path, Array]]:
        """The commands that get the base somewhere, the path from there, and a spot in reach."""
        x, y, _ = transform(invert(here.world_from_base), spots).T
        in_reach = (np.hypot(x, y) < 0.85) & (x > 0.25)
        for spot in spots[in_reach][: MAX_ATTEMPTS // 10]:
            yield (), here, spot
        try:
            carrying = moves.draw_in(here)
        except NoWay:
            return
        floor, origin = self._floor(), here.world_from_base[:2, 3]
        for spot in spots:
            stands = floor.stands(spot)
            stands = stands[np.argsort(np.abs(stands[:, 3] - HANDY_M), kind="stable")]
            drives = (_drive(carrying, floor, origin, stand) for stand in stands)
            for there in islice(filter(None, drives), STANDS_PER_GRASP):
                yield (carrying.chunk, Navigate(there.world_from_base)), there, spot

    def _set_down(self, start: Path, thing: Thing, spot: Array) -> Path:
        world = self._world
        base_from_thing = invert(world.posture.world_from_base) @ thing.world_from_model
        thing_from_gripper = invert(base_from_thing) @ world.arm.base_from_gripper
        x, y, z = transform(invert(start.world_from_base), spot)
        # The gripper keeps its attitude to the boom, give or take one of `TURNS_RAD`.
        swing = math.atan2(y, x) - math.atan2(base_from_thing[1, 3], base_from_thing[0, 3])
        resting = _righted(base_from_thing[:3, :3])
        lowest = min((solid @ resting[2]).min() for solid in thing.model.solids)
        width = world.arm.joints["gripper_opening"]

        def attempt(turn: float) -> Path:
            lying = planar_pose(x, y, swing + turn) @ rigid(resting, (0, 0, z + DROP_M - lowest))
            return _put(start, lying @ thing_from_gripper, width)

        return moves.first_way(TURNS_RAD, attempt)

    def _holding(self) -> tuple[Thing, Path]:
        world = self._world
        if world.arm.held is None:
            raise RobotError("The gripper holds nothing.", "Pick something up first.")
        thing, base = self._thing(world.arm.held), world.posture.world_from_base
        clearance = Clearance(world.scene, thing, base[:3, 3])
        return thing, Path(
            self._ik, clearance, base, world.arm.angles, thing.world_from_model, True
        )

    def _floor(self) -> Floor:
        return Floor(self._world.scene, (self._world.posture.x, self._world.posture.y))

    def _thing(self, thing_id: str) -> Thing:
        things = {thing.id: thing for thing in self._world.scene.things}
        if thing_id not in things:
            raise InputError(f"There is no thing '{thing_id}'.", suggest(thing_id, things))
        return things[thing_id]


def _roomy(thing: Thing, clearance: Clearance) -> Iterator[tuple[Grasp, float]]:
    """The grasps at which the hand has room, each with the widest opening that does."""
    where = thing.world_from_model
    for grasp in grasps(thing):
        low = grasp.world_from_gripper[2, 3] - thing.bounds[0, 2] < 2 * RISES_M[-1]
        for spare, rise in product(SPARE_OPENINGS_M, RISES_M if low else RISES_M[:1]):
            pose = raised(grasp.world_from_gripper, rise)
            opening = min(grasp.width + spare, MAX_OPENING_M)
            checks = [(pose, opening), (backed(pose, APPROACH_M / 2), opening)]
            if all(clearance.hand_fits(*check, where) for check in checks):
                yield Grasp(pose, grasp.width, grasp.cost), opening
                break


def _stands_for(world_from_gripper: Array, stands: Array, costs: Array) -> Iterator[int]:
    """The best few stands for a grasp: a gripper that leans must point away from the base."""
    x, y, _ = world_from_gripper[:3, 2]
    lean = math.hypot(x, y)
    if lean < 0.3:
        # Pointing down, it has the wrist camera on the side away from the base.
        x, y, _ = -world_from_gripper[:3, 1]
    askew = np.abs((math.atan2(y, x) - stands[:, 2] + math.pi) % math.tau - math.pi)
    usable = askew < (ASKEW_RAD if lean >= 0.3 else 0.6 * math.pi)
    ranked = np.argsort(costs + (0.05 + 0.2 * lean) * askew, kind="stable")
    yield from ranked[usable[ranked]][:STANDS_PER_GRASP]


def _pick(start: Path, grasp: Array, opening: float) -> Path:
    before = backed(grasp, APPROACH_M)
    # The parts most likely to fail are tried first, alone.
    gripped = start.jump(grasp, opening).grip()
    lift = moves.first_way(LIFTS_M, lambda height: gripped.jump(raised(grasp, height))).pose
    start.jump(before, opening)
    path = moves.reach_out(start, before, opening).move(grasp, close=True)
    return path.grip().move(lift, close=True)


def _put(start: Path, goal: Array, width: float) -> Path:
    def leave(path: Path) -> Path:
        def attempt(spare: float) -> Path:
            opened = path.release(min(width + spare, MAX_OPENING_M))
            return opened.move(backed(goal, APPROACH_M), close=True)

        return moves.first_way(SPARE_OPENINGS_M, attempt)

    leave(start.jump(goal))
    above = moves.first_way(HOVERS_M, lambda height: moves.cross(start, raised(goal, height)))
    return moves.stow(leave(above.move(goal, close=True)))


def _drive(carrying: Path, floor: Floor, origin: Array, stand: Array) -> Path | None:
    """The path from `stand`, if `Navigate` gets there: it turns, drives straight, and turns."""
    line = np.linspace(origin, stand[:2], 30)
    if math.dist(origin, stand[:2]) > 0.8 or floor.room(line).min() < STANDING_M:
        return None
    base = carrying.world_from_base
    heading = math.atan2(*(stand[:2] - origin)[::-1])
    yaws = np.unwrap([math.atan2(base[1, 0], base[0, 0]), heading, stand[2]])
    places = [
        *((*origin, yaw) for yaw in np.linspace(yaws[0], yaws[1], 20)),
        *((*point, heading) for point in line),
        *((*stand[:2], yaw) for yaw in np.linspace(yaws[1], yaws[2], 20)),
    ]
    try:
        return [carrying.driven(planar_pose(*place)) for place in places][-1]
    except NoWay:
        return None


def _righted(rotation: Array) -> Array:
    """The nearest upright attitude, unless the thing lies on its side."""
    if rotation[2, 2] < math.cos(RIGHTED_RAD):
        return rotation
    correction = Rotation.align_vectors([(0, 0, 1)], [rotation[:, 2]])[0]
    return np.asarray(correction.as_matrix() @ rotation)
