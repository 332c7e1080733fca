"""The search for a grasp, a place to stand and a path that lift a thing."""

import math
from collections.abc import Iterator
from itertools import islice, product

import numpy as np

from robomem.geometry import Array, invert, planar_pose
from robomem_sim.home.arm import moves
from robomem_sim.home.arm.clearance import Clearance
from robomem_sim.home.arm.grasps import grasps
from robomem_sim.home.arm.joints import MAX_OPENING_M
from robomem_sim.home.arm.moves import APPROACH_M, SPARE_OPENINGS_M, backed, raised
from robomem_sim.home.arm.path import NoWay, Path
from robomem_sim.home.arm.places import HANDY_M
from robomem_sim.home.scene import Thing

RISES_M = (0.0, 0.004, 0.008, 0.011)  # tried in turn, until the fingertips clear the top
# Metres, and whether it may end close to something, as under a shelf.
LIFTS = ((0.1, False), (0.06, False), (0.06, True))
LEANING = 0.3  # the sine of the angle from straight down at which a gripper leans
ASKEW_RAD = math.radians(55)  # the most that a leaning gripper points off the base's heading
TWISTED_RAD = math.radians(108)  # the same for the camera of one that points down
# In metres off the handiest distance: what a failure at a stand costs, and a radian askew.
FAILURE_COST_M = 0.06
TWIST_COST_M, LEAN_COST_M = 0.05, 0.2
STANDS_PER_GRASP = 4
MAX_ATTEMPTS = 400


def pick(start: Path, thing: Thing, stands: Array) -> Path:
    """From the best of the `stands` (rows of x, y, yaw, distance), with the best grasp."""
    costs = np.abs(stands[:, 3] - HANDY_M)
    attempts = (
        (pose, opening, index)
        for pose, opening in _roomy(thing, start.clearance)
        for index in _stands_for(pose, stands, costs)
    )
    for pose, opening, index in islice(attempts, MAX_ATTEMPTS if len(stands) else 0):
        base = planar_pose(*stands[index, :3])
        try:
            return _lift(start.driven(base), invert(base) @ pose, opening)
        except NoWay:
            costs[index] += FAILURE_COST_M
    raise NoWay("no grasp can be reached")


def _roomy(thing: Thing, clearance: Clearance) -> Iterator[tuple[Array, float]]:
    """The gripper's poses at which the hand has room, each with the widest opening that does."""
    for grasp in grasps(thing):
        low = grasp.world_from_gripper[2, 3] - thing.bounds[0, 2] < 2 * RISES_M[-1]
        for spare, rise in product(SPARE_OPENINGS_M, RISES_M if low else RISES_M[:1]):
            pose = raised(grasp.world_from_gripper, rise)
            opening = min(grasp.width + spare, MAX_OPENING_M)
            if all(
                clearance.hand_fits(backed(pose, back), opening, thing.world_from_model, close)
                for back, close in ((0, True), (APPROACH_M, False), (APPROACH_M / 2, True))
            ):
                yield pose, opening
                break


def _stands_for(world_from_gripper: Array, stands: Array, costs: Array) -> Array:
    """The best few stands for a grasp: a gripper that leans must point away from the base."""
    x, y, _ = world_from_gripper[:3, 2]
    lean, limit = math.hypot(x, y), ASKEW_RAD
    if lean < LEANING:
        (x, y, _), limit = -world_from_gripper[:3, 1], TWISTED_RAD
    askew = np.abs((math.atan2(y, x) - stands[:, 2] + math.pi) % math.tau - math.pi)
    ranked = np.argsort(costs + (TWIST_COST_M + LEAN_COST_M * lean) * askew, kind="stable")
    return np.asarray(ranked[askew[ranked] < limit][:STANDS_PER_GRASP])


def _lift(start: Path, grasp: Array, opening: float) -> Path:
    before = backed(grasp, APPROACH_M)
    # The poses most likely to fail are tried first, alone.
    gripped = start.jump(grasp, opening).grip()
    lifts = ((raised(grasp, height), None, close) for height, close in LIFTS)
    lifted = moves.first_way(lifts, lambda lift: gripped.jump(*lift)).pose
    start.jump(before, opening, close=False)
    path = moves.reach_out(start, before, opening).move(grasp, close=True)
    return path.grip().move(lifted, close=True)
