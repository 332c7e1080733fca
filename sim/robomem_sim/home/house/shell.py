"""The building's floors, walls, ceilings and door frames, from its plan."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.random import Generator

from robomem.geometry import Array, invert, planar_pose, transform
from robomem_sim.home import boxes
from robomem_sim.home.house import finishes
from robomem_sim.home.house.floorplan import CEILING_M, DOORWAY_HEIGHT_M, WALL_M
from robomem_sim.home.modelling.meshes import Mesh
from robomem_sim.home.modelling.model import Material, Model
from robomem_sim.home.scene import Doorway, Room, Thing

TRIM_M = 0.016  # how far skirting boards and door frames stand out
SKIRTING_M = 0.1
CASING_M = 0.07
OVERLAP_M = 0.003  # sheets run this far past their edges, so that no crack opens between two

_TRIM = Material((0.94, 0.94, 0.92), glow=0.15)
_CEILING = Material(glow=0.35)
_THRESHOLD = Material((0.62, 0.5, 0.38))
_SECTION = Material((0.22, 0.22, 0.24))  # the walls' tops, seen only from above


@dataclass(frozen=True, eq=False)
class Wall:
    """A wall's face. In its frame it is centred on the x axis, with the room at -y."""

    world_from_wall: Array
    length: float
    depth: float
    """Metres to the opposite wall."""


def walls_of(room: Room) -> list[Wall]:
    size, (x, y) = room.bounds[1] - room.bounds[0], room.bounds.mean(axis=0)
    walls = []
    for side in range(4):
        length, depth = np.roll(size, side)
        turned = planar_pose(x, y, side * np.pi / 2)
        turned[:2, :2] = turned[:2, :2].round()
        walls.append(Wall(turned @ planar_pose(0, depth / 2, 0), length, depth))
    return walls


def build_shell(
    rng: Generator, rooms: Sequence[Room], doorways: Sequence[Doorway], furniture: Sequence[Thing]
) -> Model:
    """Each room has materials of its own, so that it is drawn only when it can be seen."""
    parts: dict[Material, list[Mesh]] = {_TRIM: [], _SECTION: [], _THRESHOLD: []}
    solids, ceilings = [], []
    for room, finish in zip(rooms, finishes.choose(rng, rooms, furniture), strict=True):
        floor, paper = finish
        parts[paper] = []
        for wall in walls_of(room):
            for left, right, bottom in _stretches(wall, doorways):
                parts[paper].append(_face(wall, left, right, bottom))
                solids.append(_block(wall, left, right, bottom, CEILING_M, TRIM_M))
                if not bottom:
                    parts[_SECTION] += _sides(_block(wall, left, right, 0, CEILING_M))[-1:]
                    parts[_TRIM] += _sides(_block(wall, left, right, 0, SKIRTING_M, TRIM_M, 0))
        sheet = boxes.grown(room.bounds, OVERLAP_M)
        parts[floor] = _sides(_upright(sheet, 0, 0))[-1:]
        ceilings.append(_sides(_upright(sheet, CEILING_M, CEILING_M))[-2])
    for doorway in doorways:
        frame = _frame(doorway)
        solids += frame
        parts[_TRIM] += [side for block in frame for side in _sides(block)]
        parts[_THRESHOLD].append(_sides(_upright(doorway.bounds, 0.0005, 0.0005))[-1])
    return Model(
        {material: meshes for material, meshes in parts.items() if meshes} | {_CEILING: ceilings},
        solids=tuple(np.array(list(product(*block.T))) for block in solids),
    )


def _stretches(wall: Wall, doorways: Sequence[Doorway]) -> list[tuple[float, float, float]]:
    """A wall from left to right, as (left, right, bottom): whole, or the part above a doorway."""
    local = [boxes.moved(invert(wall.world_from_wall), doorway.bounds) for doorway in doorways]
    end = wall.length / 2
    cuts = [x for o in local if abs(o[0, 1]) < 1e-6 and (abs(o[:, 0]) < end).all() for x in o[:, 0]]
    edges = [-end - WALL_M / 2, *sorted(cuts), end + WALL_M / 2]
    return [(edges[i], edges[i + 1], DOORWAY_HEIGHT_M * (i % 2)) for i in range(len(edges) - 1)]


def _face(wall: Wall, left: float, right: float, bottom: float) -> Mesh:
    """Part of a wall, showing its own part of the whole wall's texture."""
    end, low, high = wall.length / 2 + OVERLAP_M, bottom - OVERLAP_M, CEILING_M + OVERLAP_M
    left, right = max(left, -end), min(right, end)
    corners = np.array([(left, 0, low), (right, 0, low), (right, 0, high), (left, 0, high)])
    uv = corners[:, [0, 2]] / (wall.length, -CEILING_M) + (0.5, 1)
    return _quad(transform(wall.world_from_wall, corners), -wall.world_from_wall[:3, 1], uv)


def _block(
    wall: Wall,
    left: float,
    right: float,
    bottom: float,
    top: float,
    proud: float = 0.0,
    sunk: float = WALL_M / 2,
) -> Array:
    """A box in the world that stands `proud` of a wall's face and is `sunk` into it."""
    return boxes.moved(wall.world_from_wall, np.array([(left, -proud, bottom), (right, sunk, top)]))


def _frame(doorway: Doorway) -> list[Array]:
    """Two jambs and a head, which line the opening and stand out on both sides."""
    along = 1 - doorway.across
    start, end = doorway.bounds[:, along]
    head = DOORWAY_HEIGHT_M - TRIM_M
    blocks = []
    for low, high, bottom, top in (
        (start - CASING_M, start + TRIM_M, 0, head),
        (end - TRIM_M, end + CASING_M, 0, head),
        (start - CASING_M, end + CASING_M, head, DOORWAY_HEIGHT_M + CASING_M),
    ):
        plan = boxes.grown(doorway.bounds, 1.5 * TRIM_M)
        plan[:, along] = low, high
        blocks.append(_upright(plan, bottom, top))
    return blocks


def _upright(plan: Array, bottom: float, top: float) -> Array:
    return np.column_stack([plan, (bottom, top)])


def _sides(block: Array) -> list[Mesh]:
    """A box's faces, looking outwards. The last two are its underside and its top."""
    faces = []
    for axis, end in product(range(3), range(2)):
        square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])[:: 1 if end else -1]
        picks = np.roll(np.column_stack([np.full(4, end), square]), axis, axis=1)
        faces.append(_quad(block[picks, range(3)], np.eye(3)[axis] * (2 * end - 1), square))
    return faces


def _quad(corners: Array, normal: Array, uv: Array) -> Mesh:
    """Corners run anticlockwise, seen from the front. A texture must not wrap at the edges."""
    triangles = np.array([(0, 1, 2), (0, 2, 3)])
    return Mesh(corners, np.tile(normal, (4, 1)), 0.004 + 0.992 * uv, triangles)
