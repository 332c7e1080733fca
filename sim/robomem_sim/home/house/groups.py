"""The furniture of each kind of room, in the groups that people keep it in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from robomem.geometry import Array, planar_pose, transform
from robomem_sim.home import boxes
from robomem_sim.home.catalog import (
    BATHROOM,
    BEDROOM,
    DINING,
    FURNITURE,
    KITCHEN,
    LIVING,
    OFFICE,
    building,
)
from robomem_sim.home.house.floorplan import STUDIO
from robomem_sim.home.modelling.model import Model
from robomem_sim.home.scene import Thing

WALL_GAP_M = 0.03  # behind furniture; clears the skirting
NEIGHBOUR_GAP_M = 0.04
LEGROOM_M = 0.38  # between a sofa and its table
FRONT_FREE_M = 0.45  # no other group stands this near a piece's front
STAND_M = 0.75  # the robot must get this near the front of a piece with a top or a leaf
STAND_PAST_LEAF_M = 0.45  # or this near the edge of its open leaves
SILL_M = 1.08
PICTURE_M = 1.35  # the height of its lower edge
BARE_WALL_M = 0.12  # on either side of a window or a picture
VIEW_M = 0.45  # nothing higher than a sill stands this near in front of one

# These come only in their groups; any other kind in the catalog is tried wherever it belongs.
_GROUPED = {
    *("sofa", "coffee table", "tv stand", "television", "bed", "nightstand"),
    *("desk", "monitor", "chair", "dining table"),
}


@dataclass(frozen=True, eq=False)
class Group:
    """Things that belong together, in the frame of a wall that runs along x with the room at -y.

    Its rectangles are all (N, 2, 2).
    """

    things: Sequence[Thing]
    facing: "Group | None" = None
    """What stands against the opposite wall."""
    central: bool = False
    """Whether it stands in the middle of the room instead, centred on its origin."""
    hung: bool = False
    """Whether it is on the wall, above any low furniture."""

    @cached_property
    def extent(self) -> Array:
        """One rectangle (2, 2) round all of it."""
        return boxes.around(np.concatenate([*self.taken, *self.high]))

    @cached_property
    def taken(self) -> Array:
        """The floor under its pieces, and under their leaves when those are open."""
        return _covered([] if self.hung else self.things)

    @cached_property
    def high(self) -> Array:
        """What it takes above the height of a sill."""
        if self.hung:
            return np.array([_before(thing, VIEW_M, BARE_WALL_M) for thing in self.things])
        return _covered([thing for thing in self.things if thing.bounds[1, 2] > SILL_M])

    @cached_property
    def fronts(self) -> Array:
        """The floor that other groups leave free."""
        standing = [] if self.hung else self.things
        return np.reshape([_before(thing, FRONT_FREE_M, -0.05) for thing in standing], (-1, 2, 2))

    @cached_property
    def stands(self) -> Array:
        """The robot must be able to get into each of these."""
        zones = []
        for thing in self.things:
            if thing.model.leaves:
                sticks_out = thing.bounds[0, 1] - swing(thing)[0, 1]
                zones.append(_before(thing, max(STAND_M, sticks_out + STAND_PAST_LEAF_M), 0.1))
            elif thing.model.tops:
                zones.append(_before(thing, STAND_M, 0.3))
        return np.reshape(zones, (-1, 2, 2))


def _covered(things: Sequence[Thing]) -> Array:
    rectangles = [thing.bounds[:, :2] for thing in things]
    return np.reshape(rectangles + [swing(t) for t in things if t.model.leaves], (-1, 2, 2))


def swing(thing: Thing) -> Array:
    """The rectangle (2, 2) that a thing's leaves cover, open and shut."""
    points = [
        transform(pose, np.concatenate(leaf.solids))
        for leaf in thing.model.leaves
        for pose in (thing.world_from_model, thing.world_from_model @ leaf.opened)
    ]
    return boxes.around(np.concatenate(points))[:, :2]


class Furnisher:
    """Makes the groups of one home."""

    def __init__(self, rng: Generator, ids: Iterator[str], rooms: Sequence[str]) -> None:
        self._rng, self._ids, self._rooms = rng, ids, rooms

    def front_door(self) -> Group:
        return Group([self._thing("door", building.door(self._rng))])

    def window(self) -> Group:
        return Group(
            [_at(self._thing("window", building.window(self._rng)), 0, 0, SILL_M)], hung=True
        )

    def pictures(self, room: str) -> Iterator[Group]:
        for _ in range(self._rng.integers(2) + (room not in (BATHROOM, KITCHEN))):
            picture = self._thing("picture", building.picture(self._rng))
            yield Group([_at(picture, 0, 0, PICTURE_M)], hung=True)

    def essentials(self, room: str) -> list[Group]:
        """What makes a room what it is, the hardest to fit first."""
        if room == STUDIO:
            return [
                self._seating(),
                self._side_dining(),
                self._desk(),
                self._row("chest of drawers"),
            ]
        if room == LIVING:
            return [replace(self._seating(), facing=self._carrying("tv stand", "television"))]
        if room == KITCHEN:
            units = self._row("kitchen counter", "sink")
            table = [] if DINING in self._rooms else [self._side_dining(seats=1)]
            return [units, *table, self._row("refrigerator")]
        if room == BEDROOM:
            second = ["nightstand"] * int(self._rng.integers(2))
            bed = self._row("nightstand", "bed", *second)
            return [bed, self._row("wardrobe"), self._row("chest of drawers")]
        if room == BATHROOM:
            return [self._row(label) for label in ("bathtub", "sink", "cabinet", "toilet")]
        if room == DINING:
            return [self._central_dining(), self._row("cabinet")]
        return [self._desk(), self._row("bookshelf")]

    def extras(self, room: str, present: Sequence[Thing]) -> Iterator[Group]:
        """What else belongs in a room, built only as it is asked for."""
        if room == BEDROOM and OFFICE not in self._rooms:
            yield self._desk()
        kind, had = LIVING if room == STUDIO else room, _GROUPED | {t.label for t in present}
        labels = [label for label in FURNITURE if kind in FURNITURE[label].rooms]
        for label in self._rng.permutation([label for label in labels if label not in had]):
            yield self._row(str(label))

    def _thing(self, label: str, model: Model | None = None) -> Thing:
        model = model or FURNITURE[label].build(self._rng)
        return Thing(next(self._ids), label, model, np.eye(4))

    def _row(self, *labels: str) -> Group:
        """Side by side against the wall, in this order or its reverse. A repeat is a twin."""
        models = {label: FURNITURE[label].build(self._rng) for label in dict.fromkeys(labels)}
        things, x = [], 0.0
        for label in labels[:: self._rng.choice([-1, 1])]:
            thing = self._thing(label, models[label])
            (left, _), (right, back) = Group([thing]).extent
            things.append(_at(thing, x - left, -WALL_GAP_M - back))
            x += right - left + NEIGHBOUR_GAP_M
        return Group([_at(thing, (NEIGHBOUR_GAP_M - x) / 2, 0) for thing in things])

    def _carrying(self, label: str, screen: str) -> Group:
        """A piece with a screen at the back of its top."""
        (support,), shown = self._row(label).things, self._thing(screen)
        space = support.spaces[0][1]
        shown = _at(shown, space[:, 0].mean(), space[1, 1] - shown.bounds[1, 1] - 0.03, space[0, 2])
        return Group([support, replace(shown, on=support.id)])

    def _seating(self) -> Group:
        (sofa,), table = self._row("sofa").things, self._thing("coffee table")
        return Group([sofa, _at(table, 0, sofa.bounds[0, 1] - LEGROOM_M - table.bounds[1, 1])])

    def _desk(self) -> Group:
        desk, monitor = self._carrying("desk", "monitor").things
        chair = _at(self._thing("chair"), 0, 0, yaw=np.pi + self._rng.uniform(-0.25, 0.25))
        y = desk.bounds[0, 1] - NEIGHBOUR_GAP_M - chair.bounds[1, 1]
        return Group([desk, monitor, _at(chair, 0, y)])

    def _side_dining(self, seats: int = 2) -> Group:
        """A table against the wall, with a chair at one end or both."""
        (table,) = self._row("dining table").things
        ends = self._rng.permutation([-np.pi / 2, np.pi / 2])[:seats]
        return Group([table, *self._chairs(table, [(yaw, 0) for yaw in ends])])

    def _central_dining(self) -> Group:
        table = self._thing("dining table")
        seats = [(yaw, x) for yaw in (0, np.pi) for x in (-0.33, 0.33)]
        return Group([table, *self._chairs(table, seats)], central=True)

    def _chairs(self, table: Thing, seats: Sequence[tuple[float, float]]) -> list[Thing]:
        """Matching chairs that face a table, each from a direction and at an offset sideways."""
        model, chairs = FURNITURE["chair"].build(self._rng), []
        (x, y, _), half = table.bounds.mean(axis=0), (table.bounds[1] - table.bounds[0]) / 2
        for yaw, offset in seats:
            chair = _at(self._thing("chair", model), 0, 0, yaw=self._rng.uniform(-0.12, 0.12))
            edge = half[1] if abs(np.cos(yaw)) > 0.5 else half[0]
            chair = _at(chair, offset, edge + NEIGHBOUR_GAP_M - chair.bounds[0, 1])
            chairs.append(_at(chair, x, y, yaw=yaw))
        return chairs


def _at(thing: Thing, x: float, y: float, z: float = 0, yaw: float = 0) -> Thing:
    """Turned about the group's origin, then moved by this much."""
    pose = planar_pose(x, y, yaw)
    pose[2, 3] = z
    return replace(thing, world_from_model=pose @ thing.world_from_model)


def _before(thing: Thing, depth: float, wider: float) -> Array:
    """A rectangle of floor at a thing's front."""
    (left, front, _), (right, _, _) = boxes.around(thing.model.vertices)
    local = np.array([(left - wider, front - depth), (right + wider, front)])
    return boxes.moved(thing.world_from_model, local)
