"""The search for a path that sets a held thing down and stows the arm."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.geometry import Array, invert, planar_pose, rigid, transform
from robomem_sim.home.arm import moves
from robomem_sim.home.arm.joints import MAX_OPENING_M
from robomem_sim.home.arm.moves import APPROACH_M, SPARE_OPENINGS_M, backed, raised
from robomem_sim.home.arm.path import Path
from robomem_sim.home.modelling.model import Model

HOVERS_M = (0.06, 0.02)  # above the spot, where the slow descent begins
DROP_M = 0.001
RIGHTED_RAD = math.radians(30)  # a thing that leans less than this is set down upright
TURNS_RAD = (0.0, 0.6, -0.6, 1.2, -1.2)


def place(start: Path, model: Model, spot: Array) -> Path:
    """With the model's origin over `spot`, a point in the world."""
    base_from_thing = start.base_from_thing
    thing_from_gripper = invert(base_from_thing) @ start.pose
    x, y, z = transform(invert(start.world_from_base), spot)
    # The gripper keeps its attitude to the boom, give or take one of `TURNS_RAD`.
    (_, _, (ahead, left, _)), resting = start.pose[:3, :3].T, _righted(base_from_thing[:3, :3])
    swing = math.atan2(y, x) - math.atan2(left, ahead) if math.hypot(ahead, left) > 0.3 else 0.0
    lowest = min((solid @ resting[2]).min() for solid in model.solids)

    def attempt(turn: float) -> Path:
        lying = planar_pose(x, y, swing + turn) @ rigid(resting, (0, 0, z + DROP_M - lowest))
        return _put(start, lying @ thing_from_gripper)

    return moves.first_way(TURNS_RAD, attempt)


def _put(start: Path, goal: Array) -> Path:
    def leave(path: Path) -> Path:
        def attempt(spare: float) -> Path:
            opened = path.release(min(start.opening + spare, MAX_OPENING_M))
            return opened.move(backed(goal, APPROACH_M), close=True)

        return moves.first_way(SPARE_OPENINGS_M, attempt)

    leave(start.jump(goal))  # the part most likely to fail
    above = moves.first_way(HOVERS_M, lambda height: moves.cross(start, raised(goal, height)))
    return moves.stow(leave(above.move(goal, close=True)))


def _righted(rotation: Array) -> Array:
    """The nearest upright attitude, unless the thing lies on its side."""
    if rotation[2, 2] < math.cos(RIGHTED_RAD):
        return rotation
    correction = Rotation.align_vectors([(0, 0, 1)], [rotation[:, 2]])[0]
    return np.asarray(correction.as_matrix() @ rotation)
