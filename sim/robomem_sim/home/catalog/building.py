"""What is fixed to walls, with its back at y = 0. Lengths are in metres."""

from functools import partial

from numpy.random import Generator

from robomem_sim.home.catalog.palette import (
    BLACK,
    BRASS,
    CHERRY,
    PAINTS,
    STEEL,
    WALNUT,
    WHITE_PAINT,
    pick,
    shaded,
)
from robomem_sim.home.modelling import prints
from robomem_sim.home.modelling.meshes import Mesh, box, panel
from robomem_sim.home.modelling.model import Material, Model


def door(rng: Generator) -> Model:
    """Never the colour of a wall, and well proud of it, so that both colour and depth show it."""
    finish = pick(rng, [CHERRY, WALNUT, *PAINTS[3:], Material((0.55, 0.16, 0.15))])
    casing = [box(0.07, 0.09, 2.04).at(x, -0.045) for x in (-0.45, 0.45)]
    casing.append(box(0.97, 0.09, 0.07).at(0, -0.045, 2.04))
    grooves, panels = [], []
    for x in (-0.18, 0.18):
        for z, height in ((0.2, 0.62), (1.1, 0.76)):
            grooves.append(panel(0.26, height).at(x, -0.071, z))
            panels.append(box(0.21, 0.008, height - 0.05).at(x, -0.074, z + 0.025))
    lever = [
        box(0.055, 0.008, 0.2).at(0.36, -0.074, 0.87),
        box(0.14, 0.03, 0.025).at(0.31, -0.09, 1),
    ]
    return Model(
        {
            finish: [box(0.815, 0.07, 2.025).at(0, -0.035, 0.006), *panels],
            shaded(finish, 0.55): grooves,
            WHITE_PAINT: casing,
            BLACK: [panel(0.84, 2.04).at(y=-0.05)],
            pick(rng, [BRASS, STEEL]): lever,
        }
    )


def window(rng: Generator) -> Model:
    w, h = rng.uniform(1.1, 1.3), 1.1
    seed = int(rng.integers(1000))
    view = partial(prints.landscape, seed, (0.45, 0.68, 0.98), (0.9, 0.95, 1.0), (0.36, 0.6, 0.28))
    bars = [
        box(0.045, 0.03, h).at(y=-0.015),
        box(w, 0.026, 0.03).at(0, -0.013, 0.6 * h),
        box(w + 0.1, 0.07, 0.03).at(y=-0.035),
    ]
    return Model(
        {
            WHITE_PAINT: _frame(w, h, 0.07) + bars,
            Material(texture=view, glow=0.6): [panel(w, h).at(y=-0.004)],
        }
    )


def picture(rng: Generator) -> Model:
    w, h = rng.uniform(0.75, 0.9), 0.6
    seed = int(rng.integers(1000))
    art = partial(prints.landscape, seed, (0.85, 0.4, 0.3), (1.0, 0.85, 0.5), (0.18, 0.2, 0.36))
    return Model(
        {
            pick(rng, [BLACK, WALNUT]): _frame(w, h, 0.03),
            WHITE_PAINT: [panel(w, h).at(y=-0.01)],
            Material(texture=art, glow=0.15): [panel(w - 0.16, h - 0.16).at(0, -0.012, 0.08)],
        }
    )


def _frame(width: float, height: float, border: float) -> list[Mesh]:
    rail, stile = box(width, 0.04, border), box(border, 0.04, height - 2 * border)
    x = (width - border) / 2
    sides = [rail, rail.at(z=height - border), stile.at(-x, 0, border), stile.at(x, 0, border)]
    return [side.at(y=-0.02) for side in sides]
