"""The things that the tasks bring into a home."""

import numpy as np
from numpy.random import Generator

from robomem_sim.home.catalog import SMALL
from robomem_sim.home.catalog.palette import glaze
from robomem_sim.home.catalog.resting import resting, staves
from robomem_sim.home.modelling.meshes import ball, box, cylinder, lathe
from robomem_sim.home.modelling.model import Model
from robomem_sim.home.scene import Thing

KINDS = 16  # of graspable things in one home's box of props


def things(rng: Generator) -> list[Thing]:
    """Of different kinds, each with a shape and colours of its own."""
    labels = rng.choice([label for label, kind in SMALL.items() if kind.graspable], KINDS, False)
    return [_prop(str(label), str(label), SMALL[label].build(rng)) for label in labels]


def cups(rng: Generator) -> list[Thing]:
    """Three alike, upside down."""
    radius, height, wall = rng.uniform(0.035, 0.038), rng.uniform(0.08, 0.11), 0.003
    top = radius - 0.004
    side = [(radius - wall, 0), (radius, 0), (top, height), (top - wall, height)]
    lid = cylinder(top, wall).at(z=height - wall)
    parts = {glaze(rng): [lathe([*side[1:3], (0, height)], 16)]}
    model = resting(parts, 0.08, [*staves(side, 16, 8), [lid]])
    return [_prop(f"cup {number}", "cup", model) for number in range(3)]


def prizes(rng: Generator) -> list[Thing]:
    """Small enough to go under a cup."""
    radius, side = rng.uniform(0.018, 0.024), rng.uniform(0.03, 0.037)
    meshes = {"ball": ball(radius).at(z=radius), "block": box(side, side, side)}
    return [_prop(n, n, resting({glaze(rng): [mesh]}, 0.03)) for n, mesh in meshes.items()]


def _prop(name: str, label: str, model: Model) -> Thing:
    return Thing(f"prop {name}", label, model, np.eye(4), small=True)
