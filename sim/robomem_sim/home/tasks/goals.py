"""Where and how the demonstrator takes hold of a thing, lets go of it or taps it.

The rules are few and follow from what a camera can see: it pinches a thing at the centre of its
box, across its narrow side, from above unless the thing is tall or has something over it.
"""

import math

import numpy as np

from robomem.geometry import Array, optical_yaw_of, transform
from robomem_sim.home.arm.solids import pieces
from robomem_sim.home.scene import Thing
from robomem_sim.home.tasks.servo import DOWN, FRONT_M, Goal, Hand, boom_heading, pointing

WIDEST_M = 0.088  # leaves 6 mm between a thing and each open finger
TALL_M = 0.135
HEADROOM_M = 0.5  # what the hand needs over a top to come from above
HIGHEST_M = 0.96  # of a grasp from above
_LOWEST_M = 0.016  # of the gripper's frame over a top
_TWIST_COST_M = 0.006  # of a radian between the gripper and the boom
_PRESS_M = 0.008  # of a tap into a thing


def grasp(thing: Thing, base_from_world: Array, headroom: float) -> Goal | None:
    """None if it is too wide for the gripper, as seen from here."""
    points = transform(base_from_world, thing.vertices)
    bottom, top = points[:, 2].min(), points[:, 2].max()
    z = max((bottom + top) / 2, bottom + _LOWEST_M)
    above = top - bottom < TALL_M and headroom > HEADROOM_M and z < HIGHEST_M
    twists = np.radians(np.arange(-85, 90, 5) if above else np.arange(-25, 30, 5))
    headings = boom_heading(points.mean(axis=0)) + twists
    widths = np.ptp(points[:, :2] @ np.stack([np.sin(headings), -np.cos(headings)]), axis=0)
    best = int(np.argmin(widths + _TWIST_COST_M * np.abs(twists) * (1 if above else 3)))
    if widths[best] > WIDEST_M:
        return None
    level = pointing(headings[best], 0.0)[:, [0, 2]]  # across the fingers, and along them
    flat = points @ level
    centre = level @ (flat.min(axis=0) + flat.max(axis=0)) / 2 - z * DOWN
    width = float(widths[best])
    if above:
        clear = top - z + 0.025
        rotation = pointing(headings[best], math.pi / 2)
        return Goal("grasp", centre, rotation, DOWN, clear, clear + 0.07, width)
    pitch = math.radians(np.interp(z, (0.1, 0.3), (40, 20)))  # the lift stops short of the floor
    axis, clear = level[:, 1], float(np.ptp(flat[:, 1])) / 2 + 0.03
    far = max(float(centre @ axis) - FRONT_M, clear)
    return Goal("grasp", centre, pointing(headings[best], pitch), axis, clear, far, width)


def release(hand: Hand, position: Array, width: float) -> Goal:
    """With the gripper at `position`, pointing as steeply as it does now."""
    steep = -hand.rotation[2, 2]
    if steep > 0.9:
        heading = optical_yaw_of(hand.rotation)
        return Goal("release", position, pointing(heading, math.pi / 2), DOWN, 0.05, 0.15, width)
    heading = boom_heading(position)
    axis = pointing(heading, 0.0)[:, 2]
    far = max(float(position @ axis) - FRONT_M, 0.05)
    return Goal("release", position, pointing(heading, math.asin(steep)), axis, 0.05, far, width)


def tap(thing: Thing, base_from_world: Array) -> Goal:
    """On the middle of its top, with the fingers shut."""
    x, y, _ = thing.bounds.mean(axis=0)
    position = transform(base_from_world, np.array([x, y, thing.bounds[1, 2] + 0.01 - _PRESS_M]))
    rotation = pointing(boom_heading(position), math.pi / 2)
    return Goal("tap", position, rotation, DOWN, 0.04, 0.14)


def can_be_tapped(thing: Thing) -> bool:
    """Whether it is solid just under the middle of its top, as a mug is not."""
    low, high = thing.model.vertices.min(axis=0), thing.model.vertices.max(axis=0)
    point = np.array([*(low + high)[:2] / 2, high[2] - _PRESS_M, 1])
    return any((piece.planes @ point <= 0).all() for piece in pieces(thing.model))
