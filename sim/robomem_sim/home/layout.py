"""Furnishes a room from a seed: groups of furniture along the walls, and free floor between."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from robomem.geometry import Array, planar_pose, transform
from robomem_sim.home.catalog import building, furniture, plants
from robomem_sim.home.modelling.model import Model
from robomem_sim.home.scene import Scene, Thing, thing_id
from robomem_sim.home.tabletops import scatter

ROOM_M = (5.0, 4.5)
ROOM_SPREAD_M = 0.2  # each side is up to this much longer than ROOM_M
WALL_GAP_M = 0.09  # behind furniture; clears the skirting and the window sill
CORNER_GAP_M = 0.12
GROUP_GAP_M = 0.3
APPROACH_M = 0.65  # free floor in front of every group, wider than the robot
START_CLEARANCE_M = 0.7
TRIES_PER_GROUP = 25


@dataclass(frozen=True)
class _Group:
    """Things that belong together, in the frame of a wall that runs along x with the room at -y."""

    things: Sequence[Thing]
    on_floor: bool = True


@dataclass(frozen=True)
class _Claim:
    """The rectangles that a placed group takes up and keeps free, as (low, high) corners."""

    group: _Group
    world_from_wall: Array
    taken: Array
    approach: Array
    hung: Sequence[Array]


def furnish(rng: Generator) -> Scene:
    """A room centred on the origin, with its floor at z = 0."""
    size = ROOM_M + rng.uniform(0, ROOM_SPREAD_M, 2)
    groups = _groups(rng)
    while True:
        claims = _arrange(rng, size, groups)
        start = None if claims is None else _start(rng, claims)
        if claims is not None and start is not None:
            break
    things = [
        replace(thing, world_from_model=claim.world_from_wall @ thing.world_from_model)
        for claim in claims
        for thing in claim.group.things
    ]
    shadows = [thing.footprint for thing in things if thing.world_from_model[2, 3] == 0]
    shell = building.shell(rng, size[0], size[1], shadows)
    return Scene(shell, (*things, *scatter(rng, things)), start)


def _groups(rng: Generator) -> list[_Group]:
    """Largest first, since those are the hardest to fit."""
    sofa = _against_wall("sofa", furniture.sofa(rng))
    coffee_table = _thing("coffee table", furniture.coffee_table(rng), y=-1.6)
    picture = _thing("picture", building.picture(rng), z=1.25)
    table = _against_wall("dining table", furniture.dining_table(rng))
    side = rng.choice([-1, 1])
    chair = _thing(
        "chair",
        furniture.chair(rng),
        x=side * (table.vertices[:, 0].max() + 0.45),
        y=-0.5,
        yaw=-side * rng.uniform(0.7, 1.2),
    )
    return [
        _Group([sofa, coffee_table, picture]),
        _Group([table, chair]),
        _Group([_against_wall("desk", furniture.desk(rng))]),
        _Group([_against_wall("chest of drawers", furniture.chest_of_drawers(rng))]),
        _Group([_thing("door", building.door(rng))]),
        _Group([_against_wall("potted plant", plants.floor_plant(rng))]),
        _Group([_thing("window", building.window(rng), z=1.05)], on_floor=False),
    ]


def _thing(
    label: str, model: Model, x: float = 0, y: float = 0, z: float = 0, yaw: float = 0
) -> Thing:
    pose = planar_pose(x, y, yaw)
    pose[2, 3] = z
    return Thing(thing_id(label), label, model, pose)


def _against_wall(label: str, model: Model) -> Thing:
    return _thing(label, model, y=-WALL_GAP_M - model.vertices[:, 1].max())


def _arrange(rng: Generator, size: Array, groups: Sequence[_Group]) -> list[_Claim] | None:
    """A place for every group, or None if the first ones left no room for the rest."""
    claims: list[_Claim] = []
    for group in groups:
        proposals = (_propose(rng, size, group) for _ in range(TRIES_PER_GROUP))
        claim = next((new for new in proposals if not any(_clash(new, c) for c in claims)), None)
        if claim is None:
            return None
        claims.append(claim)
    return claims


def _propose(rng: Generator, size: Array, group: _Group) -> _Claim:
    wall = rng.integers(4)
    half_length, distance = np.roll(size, wall) / 2
    boxes = np.array([thing.bounds[:, :2] for thing in group.things])
    (left, front), (right, _) = boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)
    along = rng.uniform(CORNER_GAP_M - half_length - left, half_length - CORNER_GAP_M - right)
    pose = planar_pose(0, 0, wall * np.pi / 2) @ planar_pose(along, distance, 0)

    def placed(corners: Array | list[tuple[float, float]]) -> Array:
        return np.sort(transform(pose, np.pad(corners, ((0, 0), (0, 1))))[:, :2], axis=0)

    return _Claim(
        group,
        pose,
        taken=placed([(left, front), (right, 0)]),
        approach=placed([(left, front - APPROACH_M), (right, front)]),
        hung=[placed(box) for box in boxes if box[1, 1] > -WALL_GAP_M / 2],
    )


def _clash(a: _Claim, b: _Claim) -> bool:
    if not (a.group.on_floor and b.group.on_floor):
        return any(_gap(one, other) < GROUP_GAP_M for one in a.hung for other in b.hung)
    return (
        _gap(a.taken, b.taken) < GROUP_GAP_M
        or _gap(a.taken, b.approach) < 0
        or _gap(a.approach, b.taken) < 0
    )


def _start(rng: Generator, claims: Sequence[_Claim]) -> tuple[float, float, float] | None:
    """A pose near the middle with free floor all round, if there is one."""
    spots = rng.uniform(-0.8, 0.8, (40, 2))
    for spot in spots[np.argsort(np.linalg.norm(spots, axis=1))]:
        if all(_gap(np.array([spot, spot]), c.taken) >= START_CLEARANCE_M for c in claims):
            return float(spot[0]), float(spot[1]), rng.uniform(-np.pi, np.pi)
    return None


def _gap(a: Array, b: Array) -> float:
    """The larger of the gaps along x and y between two rectangles. Negative if they overlap."""
    return float(max(*(a[0] - b[1]), *(b[0] - a[1])))
