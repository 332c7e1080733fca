"""Arranges one room: groups of furniture along the walls, with a way for the robot to each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.random import Generator

from robomem.geometry import Array, invert, planar_pose
from robomem_sim.home import boxes
from robomem_sim.home.body import RADIUS_M
from robomem_sim.home.catalog.palette import pick
from robomem_sim.home.house.floorplan import WALL_M
from robomem_sim.home.house.groups import Group
from robomem_sim.home.house.shell import CASING_M, TRIM_M, Wall, walls_of
from robomem_sim.home.scene import Doorway, Room, Thing

CELL_M = 0.05
SPARE_M = 0.12  # on either side of the base, wherever it needs to go
PASSAGE_M = RADIUS_M + SPARE_M + CELL_M / 2  # and so between two cells as well
DOORWAY_FREE_M = 0.8  # no furniture stands this near a doorway
ENTRY_M = 0.45  # where the robot stands once it is through a doorway
CORNER_GAP_M = 0.05
GROUP_GAP_M = 0.1
CORNER_CHANCE = 0.4
OFF_CENTRE_M = 0.35  # of a group in the middle of the room
TRIES_PER_GROUP = 30


def _no_rectangles() -> Array:
    return np.empty((0, 2, 2))


@dataclass(frozen=True, eq=False)
class Layout:
    """A room as furnished so far. Every leaf counts as open, so that none can cut a way off."""

    room: Room
    walls: Sequence[Wall]
    cells: Array
    """The centres (H, W, 2) of a grid on the floor."""
    clearance: Array
    """Metres (H, W) from each cell to the nearest obstacle."""
    high: Array
    """The rectangles (N, 2, 2) that are taken above the height of a sill."""
    kept: Array
    """Those that stay free of furniture."""
    stands: Array
    """Those that the robot must be able to get into."""
    open_space: float
    """The clearance that some cell must keep, in metres."""
    taken: Array = field(default_factory=_no_rectangles)
    placed: tuple[tuple[Group, Array], ...] = ()

    @property
    def things(self) -> list[Thing]:
        return [
            replace(thing, world_from_model=pose @ thing.world_from_model, room=self.room.name)
            for group, pose in self.placed
            for thing in group.things
        ]

    def standing_room(self) -> Array:
        """Spots (N, 2), two cells apart, that the robot gets to while the leaves are shut."""
        clearance = _to_walls(self.cells, self.room)
        for group, pose in self.placed:
            for thing in () if group.hung else group.things:
                rectangle = boxes.moved(pose, thing.bounds[:, :2])
                clearance = np.minimum(clearance, _distances(self.cells, rectangle))
        reached = _reached(clearance, self.clearance.argmax())
        return np.asarray(self.cells[::2, ::2][reached[::2, ::2]])


def empty(room: Room, doorways: Sequence[Doorway], open_space: float) -> Layout:
    """A bare room, given the doorways that lead into it."""
    low, high = boxes.grown(room.bounds, -TRIM_M)
    axes = (np.arange(a + CELL_M / 2, b, CELL_M) for a, b in zip(low, high, strict=True))
    cells = np.stack(np.meshgrid(*axes), axis=-1)
    openings, kept, stands = np.empty((3, len(doorways), 2, 2))
    for index, doorway in enumerate(doorways):
        middle, through = doorway.bounds.mean(axis=0), np.eye(2)[doorway.across]
        inwards = through * np.sign(room.bounds.mean(axis=0) - middle)
        openings[index] = boxes.grown(doorway.bounds, CASING_M)
        kept[index] = boxes.grown(doorway.bounds, tuple(CASING_M + DOORWAY_FREE_M * through))
        stands[index] = boxes.grown(middle + inwards * (ENTRY_M + WALL_M / 2), CELL_M)
    clearance = _to_walls(cells, room)
    return Layout(room, walls_of(room), cells, clearance, openings, kept, stands, open_space)


def add(
    rng: Generator, layout: Layout, group: Group, outside: Sequence[Room] | None = None
) -> Layout | None:
    """With one more group, if it fits. Given the home's rooms, it takes an `outside` wall."""
    for placed in _proposals(rng, layout, group):
        if outside and not _faces_outside(placed[0][1], group.extent, outside):
            continue
        if fuller := _with(layout, placed):
            return fuller
    return None


def _faces_outside(world_from_wall: Array, rectangle: Array, rooms: Sequence[Room]) -> bool:
    """Whether no room lies behind a rectangle at a wall, given in that wall's frame."""
    behind = np.array([[(rectangle[0, 0], WALL_M), (rectangle[1, 0], 1.0)]])
    floors = np.array([room.bounds for room in rooms])
    return bool(boxes.gaps(boxes.moved(world_from_wall, behind), floors).min() > WALL_M / 2)


def _proposals(rng: Generator, layout: Layout, group: Group) -> Iterator[list[tuple[Group, Array]]]:
    left, right = group.extent[:, 0]
    for attempt in range(TRIES_PER_GROUP):
        wall = pick(rng, layout.walls)
        end = wall.length / 2 - CORNER_GAP_M
        share = rng.integers(2) if rng.random() < CORNER_CHANCE else rng.random()
        x, y = (1 - share) * (-end - left) + share * (end - right), 0.0
        if group.central:
            x, y = rng.uniform(-OFF_CENTRE_M, OFF_CENTRE_M, 2) - (0, wall.depth / 2)
        elif group.hung and attempt < TRIES_PER_GROUP / 2:  # best over a group, or centred
            local = [(invert(wall.world_from_wall) @ pose)[:2, 3] for _, pose in layout.placed]
            x = rng.choice([0, *(along for along, out in local if abs(out) < 1e-6)])
        pose = wall.world_from_wall @ planar_pose(x, y, 0)
        opposite = pose @ planar_pose(0, -wall.depth, np.pi)
        yield [(group, pose), *([(group.facing, opposite)] if group.facing else [])]


def _with(layout: Layout, placed: Sequence[tuple[Group, Array]]) -> Layout | None:
    taken = np.concatenate([boxes.moved(pose, group.taken) for group, pose in placed])
    high = np.concatenate([boxes.moved(pose, group.high) for group, pose in placed])
    if (
        (boxes.distance(layout.room.bounds, np.concatenate([taken, high])) > 1e-6).any()
        or (boxes.gaps(high, layout.high) < 0).any()
        or (boxes.gaps(taken, layout.taken) < GROUP_GAP_M).any()
        or (boxes.gaps(taken, layout.kept) < 0).any()
    ):
        return None
    fronts = np.concatenate([boxes.moved(pose, group.fronts) for group, pose in placed])
    if (boxes.gaps(fronts, layout.taken) < 0).any():
        return None
    clearance = layout.clearance
    for rectangle in taken:
        clearance = np.minimum(clearance, _distances(layout.cells, rectangle))
    stands = np.concatenate([layout.stands, *(boxes.moved(p, g.stands) for g, p in placed)])
    reached = _reached(clearance, clearance.argmax())
    if clearance.max() < max(layout.open_space, PASSAGE_M) or not all(
        reached[_distances(layout.cells, stand) == 0].any() for stand in stands
    ):
        return None
    return replace(
        layout,
        clearance=clearance,
        high=np.concatenate([layout.high, high]),
        kept=np.concatenate([layout.kept, fronts]),
        stands=stands,
        taken=np.concatenate([layout.taken, taken]),
        placed=(*layout.placed, *placed),
    )


def _reached(clearance: Array, start: np.intp) -> Array:
    """The cells that the robot gets to with room to spare, from the one at a flat index."""
    _, regions = cv2.connectedComponents((clearance >= PASSAGE_M).astype(np.uint8), connectivity=4)
    return np.asarray(regions == regions.flat[start])


def _to_walls(cells: Array, room: Room) -> Array:
    low, high = boxes.grown(room.bounds, -TRIM_M)
    return np.asarray(np.minimum(cells - low, high - cells).min(axis=-1))


def _distances(cells: Array, rectangle: Array) -> Array:
    """From each cell of a grid to a rectangle, worked out one axis at a time for speed."""
    x, y = (
        np.maximum(np.maximum(low - axis, axis - high), 0) ** 2
        for axis, (low, high) in zip((cells[0, :, 0], cells[:, 0, 1]), rectangle.T, strict=True)
    )
    return np.asarray(np.sqrt(x + y[:, None]))
