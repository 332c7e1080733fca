"""Hollow carcasses, and the doors and drawers that shut them. Lengths are in metres."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from robomem.geometry import Array, planar_pose
from robomem_sim.home.catalog.palette import (
    BLACK,
    BRASS,
    PAINTS,
    PINE,
    STEEL,
    WOODS,
    pick,
    shaded,
)
from robomem_sim.home.modelling.meshes import Mesh, ball, box, panel
from robomem_sim.home.modelling.model import Leaf, Material, Parts, Top, merged

BOARD_M = 0.02
REVEAL_M = 0.004  # a front stops this short of the middle of the boards round it, so it covers them
HANDLE_M = 0.025  # how far a handle stands out
SEEN_DEPTH_M = 0.32  # things farther back on a shelf would be hidden by the shelf above
BLIND_M = 0.06  # the strip of a drawer that its own front hides
DRAWER_TRAVEL = 0.9  # as a share of the carcass's depth
_GAP = Material((0.12, 0.1, 0.08))


@dataclass(frozen=True)
class Style:
    """How a piece is finished."""

    finish: Material
    metal: Material
    panelled: bool
    knobs: bool


@dataclass(frozen=True)
class Bay:
    """One opening of a carcass centred on y = 0. Its sides are the middles of the boards."""

    x: float
    z: float
    width: float
    height: float
    depth: float

    @property
    def face(self) -> float:
        """The y of the outside of a door or a drawer that shuts it."""
        return -self.depth / 2 - BOARD_M


def style(rng: Generator, finishes: Sequence[Material] = (*WOODS, *PAINTS)) -> Style:
    metal = pick(rng, [BLACK, BRASS, STEEL])
    return Style(pick(rng, finishes), metal, rng.random() < 0.7, rng.random() < 0.5)


def corners(mesh: Mesh, x: float, y: float) -> list[Mesh]:
    """Four copies, as of a leg."""
    return [mesh.at(across, along) for across in (-x, x) for along in (-y, y)]


def slab(top: Top, thickness: float) -> Mesh:
    """The board whose upper face is this top."""
    return box(top.width, top.depth, thickness).at(top.x, top.y, top.height - thickness)


def carcass(
    finish: Material, width: float, depth: float, levels: Sequence[float], columns: int = 1
) -> tuple[Parts, list[Bay]]:
    """A case with boards centred at these heights, and its bays from the bottom left."""
    xs = np.linspace(BOARD_M - width, width - BOARD_M, columns + 1) / 2
    low, height = levels[0] - BOARD_M / 2, levels[-1] - levels[0] + BOARD_M
    uprights = [box(BOARD_M, depth, height).at(x, 0, low) for x in xs]
    inner = width - 2 * BOARD_M
    boards = [box(inner, depth - 0.001, BOARD_M).at(z=z - BOARD_M / 2) for z in levels]
    back = box(inner, 0.008, height - 0.002).at(0, depth / 2 - 0.003, low + 0.001)
    gloom = panel(inner, height - BOARD_M).at(0, depth / 2 - 0.008, levels[0])
    bays = [
        Bay((left + right) / 2, bottom, right - left, top - bottom, depth)
        for bottom, top in pairwise(levels)
        for left, right in pairwise(xs)
    ]
    return {finish: [*uprights, *boards, back], shaded(finish, 0.6): [gloom]}, bays


def reveals(bays: Sequence[Bay]) -> Parts:
    """The dark lines round the fronts of these bays."""
    lines = []
    for bay in bays:
        y = -bay.depth / 2 - 0.0005
        upright, level = panel(2 * REVEAL_M, bay.height), panel(bay.width, 2 * REVEAL_M)
        lines += [upright.at(bay.x + side * bay.width / 2, y, bay.z) for side in (-1, 1)]
        lines += [level.at(bay.x, y, z - REVEAL_M) for z in (bay.z, bay.z + bay.height)]
    return {_GAP: lines}


def front(look: Style, bay: Bay, hinge: int = 0) -> tuple[Parts, Array]:
    """A door hinged on the left (-1) or right (1), or a drawer's front (0); and its handle."""
    w, h, z = bay.width - 2 * REVEAL_M, bay.height - 2 * REVEAL_M, bay.z + REVEAL_M
    boards = [box(w, BOARD_M, h).at(bay.x, bay.face + BOARD_M / 2, z)]
    grooves = []
    if look.panelled:
        inset = 0.06 if hinge else 0.022
        grooves.append(panel(w - 2 * inset, h - 2 * inset).at(bay.x, bay.face - 0.0005, z + inset))
        inset += 0.008
        boards.append(panel(w - 2 * inset, h - 2 * inset).at(bay.x, bay.face - 0.001, z + inset))
    x = bay.x - hinge * (w / 2 - 0.03)
    height = min(z + h - 0.12, 1.0) if hinge else z + h / 2
    if look.knobs:
        grip = ball(HANDLE_M * 0.7, 8)
    else:
        length = max(0.13, 0.14 * h)
        grip = box(0.014, HANDLE_M, length).at(z=-length / 2).turned("y", 0 if hinge else 90)
    handle = np.array([x, bay.face - HANDLE_M / 2, height])
    parts = {look.finish: boards, shaded(look.finish, 0.62): grooves}
    return merged(parts, {look.metal: [grip.at(*handle)]}), handle


def swing(x: float, y: float, hinge: int) -> Array:
    """A quarter turn outwards about a hinge at (x, y): no more, to clear whatever stands beside."""
    return np.asarray(planar_pose(x, y, hinge * math.pi / 2) @ planar_pose(-x, -y, 0))


def door(look: Style, bay: Bay, hinge: int, shelves: Sequence[float]) -> tuple[Leaf, Parts]:
    """A door, and the shelves behind it. It hides the bay's floor too, if the bay is shelved."""
    parts, handle = front(look, bay, hinge)
    opened = swing(bay.x + hinge * (bay.width / 2 - REVEAL_M), bay.face, hinge)
    board = box(bay.width - BOARD_M, bay.depth - 0.03, BOARD_M)
    boards = [board.at(bay.x, 0, z - BOARD_M) for z in shelves]
    tops = shelf_tops(bay, [bay.z + BOARD_M / 2, *shelves])
    return Leaf(parts, opened, handle, tops), {look.finish: boards}


def shelf_tops(bay: Bay, heights: Sequence[float]) -> tuple[Top, ...]:
    """The fronts of shelves at these rising heights, the highest first."""
    depth = min(bay.depth - 0.04, SEEN_DEPTH_M)
    y = (depth - bay.depth) / 2 + 0.02
    levels = pairwise([*heights, bay.z + bay.height + BOARD_M / 2])
    width = bay.width - 2 * BOARD_M
    return tuple(Top(width, depth, z, bay.x, y, above - z - BOARD_M) for z, above in levels)[::-1]


def drawer(look: Style, bay: Bay) -> Leaf:
    """A drawer. Its top is the part of its floor that comes out and can be seen."""
    parts, handle = front(look, bay)
    w, d, wall = bay.width - BOARD_M - 0.004, bay.depth - 0.02, 0.6 * bay.height - BOARD_M
    floor, y, thin = bay.z + BOARD_M / 2 + 0.012, -0.01, 0.01
    sides = [box(thin, d, wall).at(bay.x + side * (w - thin) / 2, y, floor) for side in (-1, 1)]
    sides.append(box(w - 2 * thin, thin, wall).at(bay.x, y + (d - thin) / 2, floor))
    bottom = box(w, d, thin).at(bay.x, y, floor - thin)
    travel = DRAWER_TRAVEL * bay.depth
    seen, headroom = travel - 0.03 - BLIND_M, bay.z + bay.height - BOARD_M / 2 - floor
    top = Top(w - 2 * thin, seen, floor, bay.x, (seen - bay.depth) / 2 + BLIND_M, headroom)
    tray = {PINE: sides, shaded(PINE, 0.8): [bottom]}
    return Leaf(merged(parts, tray), planar_pose(0, -travel, 0), handle, (top,), carries=True)
