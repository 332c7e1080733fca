"""On, in, near, under, above and between, told from objects' boxes."""

from collections.abc import Sequence

import numpy as np

from robomem.geometry import Array, Vector, level_from_world, transform
from robomem.memory.graph import NEAR, gap
from robomem.memory.objects import Object
from robomem.planning.language.query import Relation

_SLACK = 0.08  # metres
_CORRIDOR = 0.5  # metres to either side of the line between two things


def level_box(thing: Object, up: Vector) -> tuple[Array, Array]:
    """Its least and greatest corners in the level frame."""
    level = level_from_world(up)
    centre, half = (
        transform(level, np.array(thing.position)),
        np.abs(level[:3, :3]) @ thing.size / 2,
    )
    return centre - half, centre + half


def relates(thing: Object, relation: Relation, anchors: Sequence[Object], up: Vector) -> bool:
    if any(thing.id == anchor.id for anchor in anchors):
        return False
    anchor = anchors[0]
    (low, high), (under, over) = level_box(thing, up), level_box(anchor, up)
    middle, stands_on = (low + high) / 2, bool(thing.on and thing.on.id == anchor.id)
    holds = bool(anchor.on and anchor.on.id == thing.id)
    within = (middle > under - _SLACK) & (middle < over + _SLACK)
    overlaps = ((high > under) & (low < over))[:2].all() and thing.room == anchor.room
    smaller = np.prod(high - low + _SLACK) < np.prod(over - under + _SLACK)
    if relation == "on":
        return stands_on
    if relation == "in":
        inside = thing.inside and thing.inside.id == anchor.id
        return bool(inside or (smaller and within[:2].all() and under[2] < middle[2] < over[2]))
    if relation == "near":
        return thing.room == anchor.room and gap(thing, anchor) <= NEAR and not holds
    if relation == "above":
        return bool(stands_on or (overlaps and low[2] > over[2] - _SLACK))
    if relation == "under":
        lower = high[2] < over[2] and middle[2] < (under[2] + over[2]) / 2
        return holds or bool(overlaps and lower)
    start, end = (np.mean(level_box(side, up), axis=0)[:2] for side in anchors)
    along = (middle[:2] - start) @ (end - start) / max(np.sum((end - start) ** 2), 1e-9)
    aside = np.linalg.norm(middle[:2] - start - along * (end - start))
    apart = not any(thing.on and thing.on.id == side.id for side in anchors)
    return bool(apart and 0.15 < along < 0.85 and aside < _CORRIDOR)
