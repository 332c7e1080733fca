"""Ways to pinch a thing, from its shape and mass alone, the most secure first."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from robomem.geometry import Array, rigid, transform
from robomem_sim.home.arm.joints import MAX_OPENING_M
from robomem_sim.home.arm.solids import Piece, centre_of_mass, pieces
from robomem_sim.home.scene import Thing

SAMPLES = 5000
PINCHES_TRIED = 600
PAD_RADIUS_M = 0.009
PLAY_M = 0.007  # the fingers must open this much wider than the thing
OPPOSED = 0.85  # the least cosine between a pad and the surface under it
LEVEL = 0.35  # a surface whose normal rises less than this is pinched level
STEEP = 0.8  # one whose normal rises more than this is not pinched
SAFE_TORQUE_N_M = 0.2  # about a third of what the pads can hold
PITCHES_DEG = (90, 65, 40, 15)  # below the horizontal
LEVEL_COST = 0.3  # of a grasp from the side, which suits fewer base poses
UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True, eq=False)
class Grasp:
    """A pose of the gripper with the thing `width` metres thick between its pads."""

    world_from_gripper: Array
    width: float
    cost: float


@lru_cache(maxsize=1)  # the expert asks for a place to stand, and again once there
def grasps(thing: Thing) -> tuple[Grasp, ...]:
    """Pinches between opposed surfaces. Whether the hand has room is not considered."""
    if not (pinches := list(_pinches(thing))):
        return ()
    centres, axes, widths, costs = map(np.array, zip(*pinches, strict=True))
    ahead = np.cross(axes, UP)
    ahead /= np.linalg.norm(ahead, axis=1, keepdims=True)
    down = np.cross(axes, ahead)
    found: list[Grasp] = []
    for pitch, side in product(map(math.radians, PITCHES_DEG), (1, -1)):
        z = math.sin(pitch) * down + side * math.cos(pitch) * ahead
        x = -side * axes  # this keeps the wrist camera on top
        poses = map(rigid, np.stack([x, np.cross(z, x), z], axis=-1), centres)
        found += map(Grasp, poses, widths, costs + LEVEL_COST * math.cos(pitch))
    return tuple(sorted(found, key=lambda grasp: grasp.cost))


def _pinches(thing: Thing) -> Iterator[tuple[Array, Array, float, float]]:
    """The centre, the axis, the width and the cost of each, without near repeats."""
    points, normals = _surface(pieces(thing.model))
    points = transform(thing.world_from_model, points)
    normals = normals @ thing.world_from_model[:3, :3].T
    balance = transform(thing.world_from_model, centre_of_mass(thing.model))
    squares, seen = (points**2).sum(axis=1), set()
    for index in np.flatnonzero(np.abs(normals[:, 2]) < STEEP)[:PINCHES_TRIED]:
        start, axis = points[index], normals[index].copy()
        if abs(axis[2]) < LEVEL:
            axis[2] = 0
            axis /= np.linalg.norm(axis)
        depths = start @ axis - points @ axis
        under = squares - 2 * (points @ start) + squares[index] - depths**2 < PAD_RADIUS_M**2
        depths, facing = depths[under], normals[under] @ axis
        exits = depths[(facing < -OPPOSED) & (depths > 0)]
        # Through the nearest wall, as on a rim, and right across.
        for far in (exits.min(), exits.max()) if len(exits) else ():
            between = np.flatnonzero((depths > -PAD_RADIUS_M) & (depths < far + PAD_RADIUS_M))
            first, last = between[depths[between].argmin()], between[depths[between].argmax()]
            width = depths[last] - depths[first]
            centre = start - axis * (depths[first] + width / 2)
            squareness = min(facing[first], -facing[last])
            key = (*np.rint((centre - balance) / 0.012), *np.rint(5 * axis * np.sign(axis[0])))
            if width + PLAY_M <= MAX_OPENING_M and squareness > OPPOSED and key not in seen:
                seen.add(key)
                cost = _cost(balance - centre, axis, width, thing.model.mass)
                yield centre, axis, float(width), cost + 4 * (1 - squareness)


def _cost(to_balance: Array, axis: Array, width: float, mass: float) -> float:
    """About 1 for each way in which a pinch is poor."""
    lever = math.hypot(*to_balance[:2])
    torque = 9.81 * mass * lever / SAFE_TORQUE_N_M
    top_heavy = max(0.0, to_balance[2]) / 0.1
    tight = max(0.0, width - 0.8 * MAX_OPENING_M) / 0.04
    distant = np.linalg.norm(to_balance) / 0.25
    return float(torque + top_heavy + tight + distant + 0.5 * abs(axis[2]))


def _surface(hulls: list[Piece]) -> tuple[Array, Array]:
    """Even samples of the outside of some hulls, with their normals. The same on every call."""
    rng = np.random.default_rng(0)
    triangles = np.concatenate([piece.triangles for piece in hulls])
    a, b, c = triangles.transpose(1, 0, 2)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    chosen = rng.choice(len(areas), SAMPLES, p=areas / areas.sum())
    points = np.einsum("ij,ijk->ik", rng.dirichlet(np.ones(3), SAMPLES), triangles[chosen])
    normals = np.concatenate([piece.planes[:, :3] for piece in hulls])[chosen]
    just_off, outside = points + 3e-4 * normals, np.ones(SAMPLES, bool)
    for piece in hulls:
        outside &= (just_off @ piece.planes[:, :3].T + piece.planes[:, 3]).max(axis=1) > 0
    return points[outside], normals[outside]
