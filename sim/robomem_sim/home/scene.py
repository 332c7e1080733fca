"""What is where in the home."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from robomem.geometry import Array, invert, transform, vector
from robomem.world import TrueObject
from robomem_sim.home import boxes
from robomem_sim.home.modelling.model import Model, Top

RESTING_M = 0.02  # a thing whose underside is this near a surface stands on it
_DIGITS = 9  # of the truth; hides the rounding that opening and shutting a drawer leaves


@dataclass(frozen=True, eq=False)
class Thing:
    """A model at a place. Its vertices and bounds are those with the leaves shut."""

    id: str
    label: str
    model: Model
    world_from_model: Array
    on: str | None = None
    """The id of what it stands on; None for the floor, a wall or the inside of a container."""
    inside: str | None = None
    """The id of its container."""
    behind: int | None = None
    """Which of the container's leaves shuts it in."""
    room: str | None = None
    small: bool = False
    portable: bool = False
    opened: frozenset[int] = frozenset()
    """Which of its own leaves stand open."""
    switched_on: bool = False

    @cached_property
    def vertices(self) -> Array:
        """(N, 3), in the world."""
        return transform(self.world_from_model, self.model.vertices)

    @cached_property
    def bounds(self) -> Array:
        """The low and high corners (2, 3) of its box along the world's axes."""
        return boxes.around(self.vertices)

    @cached_property
    def solids(self) -> tuple[Array, ...]:
        """Its convex pieces (N, 3) in the world, with the leaves as they stand."""
        pieces = [transform(self.world_from_model, solid) for solid in self.model.solids]
        for index, leaf in enumerate(self.model.leaves):
            pieces += [transform(self.world_from_leaf(index), solid) for solid in leaf.solids]
        return tuple(pieces)

    @cached_property
    def truth(self) -> TrueObject:
        state = {"open": bool(self.opened)} if self.model.leaves else {}
        if self.model.lit:
            state["on"] = self.switched_on
        position = vector(self.bounds.mean(axis=0).round(_DIGITS))
        size = vector((self.bounds[1] - self.bounds[0]).round(_DIGITS))
        return TrueObject(
            self.id, self.label, position, size, self.on, self.room, self.inside, state, self.small
        )

    def world_from_leaf(self, index: int) -> Array:
        """The pose of a leaf's parts, as it stands."""
        if index not in self.opened:
            return self.world_from_model
        return np.asarray(self.world_from_model @ self.model.leaves[index].opened)

    def shift(self, index: int | None) -> Array:
        """How far, as a 4x4 in the world, an open drawer has carried its contents."""
        if index is None or index not in self.opened or not self.model.leaves[index].carries:
            return np.eye(4)
        return np.asarray(self.world_from_leaf(index) @ invert(self.world_from_model))

    @cached_property
    def spaces(self) -> list[tuple[int | None, Array]]:
        """The box above each of its surfaces, after the leaf that hides that surface, if any."""
        tops: list[tuple[int | None, Top]] = [(None, top) for top in self.model.tops]
        tops += [(i, top) for i, leaf in enumerate(self.model.leaves) for top in leaf.hides]
        return [
            (index, boxes.moved(self.shift(index) @ self.world_from_model, _above(top)))
            for index, top in tops
        ]


@dataclass(frozen=True, eq=False)
class Room:
    """A rectangle of floor, `bounds` (2, 2), between the faces of its walls."""

    id: str
    name: str
    bounds: Array


@dataclass(frozen=True, eq=False)
class Doorway:
    """The rectangle, `bounds` (2, 2), cut out of the wall between two rooms, given by index."""

    rooms: tuple[int, int]
    bounds: Array

    @property
    def across(self) -> int:
        """The axis that leads through it."""
        return int(np.argmin(self.bounds[1] - self.bounds[0]))


@dataclass(frozen=True, eq=False)
class Scene:
    """The building's shell, the things in it, and the robot's start as (x, y, yaw)."""

    shell: Model
    things: tuple[Thing, ...]
    start: tuple[float, float, float]
    rooms: tuple[Room, ...] = ()
    doorways: tuple[Doorway, ...] = ()
    cast: tuple[Thing, ...] = ()
    """Everything that is ever in the home, at no place in particular. It orders `things`."""

    @cached_property
    def by_id(self) -> dict[str, Thing]:
        return {thing.id: thing for thing in self.things}

    def having(self, *things: Thing) -> "Scene":
        """With these things, in place of any that have the same ids."""
        present = self.by_id | {thing.id: thing for thing in things}
        ordered = [present.pop(thing.id) for thing in self.cast if thing.id in present]
        return replace(self, things=(*ordered, *present.values()))

    def without(self, thing: Thing) -> "Scene":
        return replace(self, things=tuple(other for other in self.things if other.id != thing.id))

    def with_leaves(self, container: Thing, opened: frozenset[int]) -> "Scene":
        """With just these of a container's leaves open. Drawers carry their contents."""
        after = replace(container, opened=opened)
        contents = []
        for thing in self.things:
            if thing.inside == container.id:
                carried = after.shift(thing.behind) @ invert(container.shift(thing.behind))
                contents.append(replace(thing, world_from_model=carried @ thing.world_from_model))
        return self.having(after, *contents)

    def located(self, thing: Thing, world_from_model: Array) -> Thing:
        """The thing at another pose, with its room and its support found from the geometry."""
        thing = replace(thing, world_from_model=world_from_model, on=None, inside=None, behind=None)
        foot = np.array([*thing.bounds.mean(axis=0)[:2], thing.bounds[0, 2]])
        if self.rooms:
            room = min(self.rooms, key=lambda room: float(boxes.distance(room.bounds, foot[:2])))
            thing = replace(thing, room=room.name)
        for support in self.things:
            for index, space in support.spaces if support.id != thing.id else ():
                if abs(foot[2] - space[0, 2]) < RESTING_M > boxes.distance(space, foot):
                    if index is None:
                        return replace(thing, on=support.id)
                    return replace(thing, inside=support.id, behind=index)
        return thing


def outline(points: Array) -> Array:
    """The convex polygon (N, 2) that some points cover, seen from above."""
    return cv2.convexHull(points[:, :2].astype(np.float32)).reshape(-1, 2)


def _above(top: Top) -> Array:
    x, y, ceiling = top.width / 2, top.depth / 2, top.height + min(top.headroom, 1.0)
    return np.array([[top.x - x, top.y - y, top.height], [top.x + x, top.y + y, ceiling]])
