"""Puts small objects on furniture: at first, and whenever a resident moves one."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from robomem.geometry import planar_pose
from robomem_sim.home.catalog import SMALL_OBJECTS
from robomem_sim.home.modelling.model import Model
from robomem_sim.home.scene import Thing, thing_id

OBJECT_COUNTS = (6, 7, 8)
MIN_PORTABLE = 3
EDGE_GAP_M = 0.03
OBJECT_GAP_M = 0.2
MAX_TWIST_RAD = 0.45  # things roughly face the room, as people leave them
TRIES_PER_TOP = 60


def scatter(rng: Generator, furniture: Sequence[Thing]) -> list[Thing]:
    """Small objects of different kinds, spread evenly over the furniture that has a top."""
    labels = [str(label) for label in rng.permutation(list(SMALL_OBJECTS))]
    portable = [label for label in labels if SMALL_OBJECTS[label].portable][:MIN_PORTABLE]
    chosen = [*portable, *(label for label in labels if label not in portable)]
    models = {
        label: SMALL_OBJECTS[label].build(rng) for label in chosen[: rng.choice(OBJECT_COUNTS)]
    }
    tops = [thing for thing in furniture if thing.model.top]
    while True:
        order = rng.permutation(len(tops))
        placed: list[Thing] = []
        for number, (label, model) in enumerate(models.items()):
            support = tops[order[number % len(tops)]]
            if thing := _put(rng, thing_id(label), label, model, support, placed):
                placed.append(thing)
        if len(placed) == len(models):
            return placed


def move_one(rng: Generator, things: Sequence[Thing]) -> tuple[Thing, ...]:
    """The same things, with one portable object at a free spot on other furniture."""
    moves = [
        (thing, support)
        for thing in things
        if thing.label in SMALL_OBJECTS and SMALL_OBJECTS[thing.label].portable
        for support in things
        if support.model.top and support.id != thing.on
    ]
    for index in rng.permutation(len(moves)):
        thing, support = moves[index]
        if moved := _put(rng, thing.id, thing.label, thing.model, support, things):
            return tuple(moved if other is thing else other for other in things)
    return tuple(things)


def _put(
    rng: Generator, name: str, label: str, model: Model, support: Thing, others: Sequence[Thing]
) -> Thing | None:
    """The model at a free spot on the support's top, or None if none turns up."""
    top = support.model.top
    if top is None:
        return None
    reach = np.array([top.width, top.depth]) / 2 - model.radius - EDGE_GAP_M
    if reach.min() < 0:
        return None
    neighbours = [other for other in others if other.on == support.id]
    for x, y in rng.uniform(-reach, reach, (TRIES_PER_TOP, 2)):
        pose = support.world_from_model @ planar_pose(x, y, rng.uniform(-1, 1) * MAX_TWIST_RAD)
        pose[2, 3] += top.height
        if all(
            np.linalg.norm(pose[:2, 3] - other.world_from_model[:2, 3])
            >= model.radius + other.model.radius + OBJECT_GAP_M
            for other in neighbours
        ):
            return Thing(name, label, model, pose, support.id)
    return None
