"""Seats and beds. Lengths are in metres."""

from functools import partial

import numpy as np
from numpy.random import Generator

from robomem_sim.home.catalog.joinery import corners
from robomem_sim.home.catalog.palette import WALNUT, WOODS, cloth, pick, shaded
from robomem_sim.home.modelling import textures
from robomem_sim.home.modelling.meshes import box, cylinder, pillow
from robomem_sim.home.modelling.model import Material, Model, Parts, merged

ARM_M = 0.18
_LINEN = Material((0.96, 0.95, 0.92), textures.fabric, glow=0.1)
_CUSHIONS = ((0.98, 0.78, 0.25), (0.95, 0.5, 0.3), (0.98, 0.92, 0.8), (0.4, 0.7, 0.75))


def sofa(rng: Generator) -> Model:
    w = rng.uniform(1.7, 2.0)
    cover = Material(pick(rng, _CUSHIONS), partial(textures.cushion_cover, int(rng.integers(3))))
    cushion = pillow(0.42, 0.42, 0.17).turned("x", -22)
    cushions = [
        cushion.turned("z", -20 * side).at(side * (w / 2 - ARM_M - 0.22), -0.04, 0.44)
        for side in (-1, 1)
    ]
    return Model(merged(_upholstered(rng, w, 2), {cover: cushions}))


def armchair(rng: Generator) -> Model:
    return Model(_upholstered(rng, rng.uniform(0.84, 0.92), 1))


def chair(rng: Generator) -> Model:
    frame = [*corners(box(0.036, 0.036, 0.42), 0.185, 0.18), box(0.42, 0.41, 0.04).at(z=0.41)]
    rungs = [box(0.37, 0.02, 0.06).at(z=z) for z in (0.15, 0.275)]
    slats = [box(0.04, 0.016, 0.4).at(x) for x in (-0.09, 0, 0.09)]
    back = [box(0.036, 0.03, 0.47).at(x) for x in (-0.185, 0.185)]
    back += [box(0.37, 0.02, 0.06).at(z=0.4), *pick(rng, [rungs, slats])]
    frame += [mesh.turned("x", -6).at(0, 0.18, 0.44) for mesh in back]
    frame += [box(0.02, 0.36, 0.025).at(x, 0, 0.18) for x in (-0.185, 0.185)]
    pad = box(0.39, 0.36, 0.036, 0.016).at(0, -0.02, 0.445)
    return Model({pick(rng, WOODS): frame, cloth(rng): [pad]}, mass=5)


def bed(rng: Generator) -> Model:
    """Its head is at +y."""
    w, length, head = pick(rng, [1.0, 1.4, 1.5]), 2.0, rng.uniform(0.95, 1.1)
    frame = [
        box(w + 0.04, length, 0.18).at(z=0.12),
        box(w + 0.08, 0.05, head - 0.12, 0.015).at(0, length / 2 + 0.025, 0.12),
        box(w + 0.08, 0.04, 0.32).at(0, -length / 2 - 0.02, 0.12),
        *corners(box(0.06, 0.06, 0.12), w / 2, length / 2),
    ]
    places = [0.0] if w < 1.2 else [-w / 4, w / 4]
    rest = pillow(0.64, 0.44, 0.2).turned("x", -62)
    linen = [box(w, length, 0.22, 0.05).at(z=0.29), *(rest.at(x, 0.57, 0.53) for x in places)]
    cover = cloth(rng)
    duvet = box(w + 0.08, 1.36, 0.3, 0.07).at(0, -0.31, 0.26)
    linen.append(box(w + 0.1, 0.24, 0.3, 0.07).at(0, 0.33, 0.275))
    runner = box(w + 0.095, 0.4, 0.3, 0.07).at(0, -0.62, 0.268)
    return Model(
        {pick(rng, WOODS): frame, _LINEN: linen, cover: [duvet], shaded(cover, 0.7): [runner]}
    )


def _upholstered(rng: Generator, width: float, seats: int) -> Parts:
    seat, cover = (width - 2 * ARM_M) / seats, cloth(rng)
    arm = box(ARM_M + 0.01, 0.84, rng.uniform(0.48, 0.54), pick(rng, [0.04, 0.08]))
    frame = [
        box(width - 0.1, 0.78, 0.2).at(z=0.1),
        box(width - 0.1, 0.16, 0.66, 0.05).at(0, 0.33, 0.1),
        *(arm.at(side * (width - ARM_M) / 2, 0, 0.1) for side in (-1, 1)),
    ]
    squabs = []
    for x in (np.arange(seats) - (seats - 1) / 2) * seat:
        squabs.append(box(seat, 0.64, 0.16, 0.05).at(x, -0.11, 0.29))
        squabs.append(box(seat, 0.18, 0.44, 0.07).turned("x", -10).at(x, 0.18, 0.43))
    feet = corners(cylinder(0.018, 0.11, top=0.028, sides=6), width / 2 - 0.1, 0.33)
    return {shaded(cover, 0.86): frame, cover: squabs, WALNUT: feet}
