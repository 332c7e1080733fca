"""The places where the camera stood, and which of them it went between."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

from robomem.geometry import Vector
from robomem.memory.rooms import RoomRef, Rooms
from robomem.memory.rooms.segmentation import STRIDE
from robomem.memory.store import stable_id


@dataclass(frozen=True)
class Viewpoint:
    """`position` is the camera's, in the input's world frame."""

    id: str
    position: Vector
    room: RoomRef | None


def find_viewpoints(
    trail: Iterable[tuple[str, float, Vector]], rooms: Rooms, spacing: float
) -> tuple[list[Viewpoint], list[tuple[str, str]]]:
    """Viewpoints about `spacing` metres apart, and the pairs of their ids that are joined.

    `trail` has each waypoint's visit, time and position, by time. A longer one only adds to them.
    """
    cubes: dict[tuple[int, ...], list[Viewpoint]] = defaultdict(list)
    viewpoints, ways = [], set()
    previous: dict[str, tuple[Vector, Viewpoint]] = {}
    for visit, time, position in trail:
        room = rooms.at(position)
        cube = tuple(math.floor(x / spacing) for x in position)
        around = product(*((i - 1, i, i + 1) for i in cube))
        # One in another room may be near, but behind a wall.
        near = [other for key in around for other in cubes.get(key, ()) if other.room == room]
        here = min(near, key=lambda other: math.dist(other.position, position), default=None)
        if here is None or math.dist(here.position, position) >= spacing:
            here = Viewpoint(stable_id("viewpoint", visit, time, len(cubes[cube])), position, room)
            cubes[cube].append(here)
            viewpoints.append(here)
        was, there = previous.get(visit, (position, here))
        if there is not here and math.dist(was, position) < STRIDE:
            ways.add((min(here.id, there.id), max(here.id, there.id)))
        previous[visit] = position, here
    return viewpoints, sorted(ways)
