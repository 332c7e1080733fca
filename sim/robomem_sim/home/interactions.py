"""Opening, closing and switching: built in, with no contact physics."""

import math
from collections.abc import Iterator

import numpy as np

from robomem.errors import InputError, suggest
from robomem.geometry import Array, invert, transform
from robomem.robot import Outcome
from robomem_sim.home import boxes
from robomem_sim.home.body import CAMERA_HEIGHT_M, Posture
from robomem_sim.home.days.household import Household
from robomem_sim.home.obstacles import leaf_hits_base
from robomem_sim.home.scene import Scene, Thing

VERBS = ("open", "close", "switch on", "switch off")
SECONDS = 1.0
REACH_M = 1.0  # along the floor, from the base's centre
AIM_M = 0.1  # the point may be this far off what it means


def check_verb(verb: str) -> None:
    if verb not in VERBS:
        raise InputError(f"The home's robot cannot '{verb}'.", suggest(str(verb), VERBS))


def interact(
    household: Household, time: float, posture: Posture, verb: str, point: Array
) -> Outcome:
    """Apply a verb to what is at a point. What is as asked already is left so, and is DONE."""
    scene, wanted = household.scene, verb in ("open", "switch on")
    if math.dist(point[:2], (posture.x, posture.y)) > REACH_M:
        return Outcome.UNREACHABLE
    is_leaf = verb in ("open", "close")
    near = [
        found for found in (_leaves if is_leaf else _switches)(scene, point) if found[0] < AIM_M
    ]
    if not wanted and is_leaf:  # beside an open drawer, a shut one is not what is meant
        near = [found for found in near if found[2] in found[1].opened] or near
    if not near:
        return Outcome.UNREACHABLE
    _, thing, index = min(near, key=lambda found: found[0])
    if not _on_this_side(scene, posture, thing, point):
        return Outcome.UNREACHABLE
    if not is_leaf:
        household.switch(time, thing, wanted)
    elif (index in thing.opened) != wanted:
        if leaf_hits_base(thing, index, posture.x, posture.y):
            return Outcome.BLOCKED
        household.open(time, thing, thing.opened ^ {index})
    return Outcome.DONE


def _leaves(scene: Scene, point: Array) -> Iterator[tuple[float, Thing, int]]:
    """Each leaf, after its distance from the point: as it stands, or where it is when shut."""
    for thing in scene.things:
        for index, leaf in enumerate(thing.model.leaves):
            box = boxes.around(np.concatenate(leaf.solids))
            poses = thing.world_from_leaf(index), thing.world_from_model
            yield min(_distance(box, pose, point) for pose in poses), thing, index


def _switches(scene: Scene, point: Array) -> Iterator[tuple[float, Thing, int]]:
    """Each thing with a switch that is not shut away, after its distance from the point."""
    for thing in scene.things:
        shut_in = thing.inside and thing.behind not in scene.by_id[thing.inside].opened
        if thing.model.lit and not shut_in:
            yield float(boxes.distance(thing.bounds, point)), thing, 0


def _distance(box: Array, world_from_box: Array, point: Array) -> float:
    return float(boxes.distance(box, transform(invert(world_from_box), point)))


def _on_this_side(scene: Scene, posture: Posture, thing: Thing, point: Array) -> bool:
    """Whether no wall stands between the robot and the part of the thing nearest the point."""
    walls = np.reshape([boxes.around(solid) for solid in scene.shell.solids], (-1, 2, 3))
    head = np.array([posture.x, posture.y, CAMERA_HEIGHT_M])
    return bool(boxes.in_sight(head, np.clip(point, *thing.bounds)[None], walls).all())
