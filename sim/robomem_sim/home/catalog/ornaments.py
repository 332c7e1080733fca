"""Things that are there to be looked at. Lengths are in metres; profiles are (radius, z)."""

import numpy as np
from numpy.random import Generator

from robomem_sim.home.catalog.palette import (
    BLACK,
    BRASS,
    BRIGHT,
    PORCELAIN,
    STEEL,
    WALNUT,
    WOODS,
    pick,
    printed,
)
from robomem_sim.home.catalog.resting import resting
from robomem_sim.home.modelling import prints
from robomem_sim.home.modelling.meshes import (
    Mesh,
    ball,
    both_sides,
    box,
    curve,
    cylinder,
    extrude,
    lathe,
    panel,
    sweep,
)
from robomem_sim.home.modelling.model import Material, Model


def vase(rng: Generator) -> Model:
    h = rng.uniform(0.22, 0.28)
    outline = [(0.04, 0), (0.07, 0.28 * h), (0.068, 0.5 * h), (0.03, 0.8 * h), (0.048, h)]
    side = curve(outline, 13)
    mouth = [(0.044, h), (0.025, 0.82 * h), (0, 0.8 * h)]
    bands = [lathe(side[row : row + 2] * (1.015, 1), 16) for row in (3, 6)]
    body = Material(pick(rng, BRIGHT), gloss=0.7)
    return resting({body: [lathe([(0, 0), *side, *mouth], 16)], PORCELAIN: bands}, 0.7)


def candle(rng: Generator) -> Model:
    r, h = rng.uniform(0.028, 0.035), rng.uniform(0.1, 0.14)
    wax = lathe([(0, 0), (r, 0), (r, h), (r - 0.005, h), (0, h - 0.005)], 14)
    wick = cylinder(0.0015, 0.012, sides=4).at(z=h - 0.005)
    flame = lathe([(0, 0), (0.007, 0.006), (0.007, 0.014), (0, 0.035)], 6).at(z=h + 0.004)
    color = pick(rng, [(0.96, 0.92, 0.8), (0.78, 0.12, 0.14), (0.95, 0.95, 0.93)])
    parts = {
        Material(color, glow=0.1): [wax],
        BLACK: [wick],
        Material((0.9, 0.5, 0.1), glow=0.9): [flame],
    }
    return resting(parts, 0.35, [[wax], [wick, flame]])


def photo_frame(rng: Generator) -> Model:
    w, h = 0.15, 0.195

    def leaning(mesh: Mesh) -> Mesh:
        return mesh.turned("x", -14).at(y=-0.04)

    strut = extrude([(-0.035, 0), (0.055, 0), (-0.002, 0.13)], 0.04).turned("z", 90)
    shirts = pick(rng, BRIGHT), pick(rng, BRIGHT)
    parts = {
        pick(rng, [*WOODS[2:], BLACK, BRASS]): [leaning(box(w, 0.014, h)), strut],
        PORCELAIN: [leaning(panel(w - 0.036, h - 0.036).at(0, -0.0075, 0.018))],
        printed(prints.portrait, shirts): [
            leaning(panel(w - 0.052, h - 0.052).at(0, -0.008, 0.026))
        ],
    }
    return resting(parts, 0.3, scale=rng.uniform(0.95, 1.15))


def globe(rng: Generator) -> Model:
    def tilted(mesh: Mesh) -> Mesh:
        return mesh.turned("y", 23).at(z=0.17)

    angles = np.linspace(0, np.pi, 10)
    meridian = tilted(sweep(0.108 * np.column_stack([np.sin(angles), np.cos(angles)]), 0.005, 5))
    foot = lathe([(0, 0), (0.07, 0), (0.065, 0.012), (0.015, 0.025), (0.01, 0.064)], 12)
    earth = tilted(ball(0.098, 16).turned("z", rng.uniform(0, 360)))
    parts = {
        Material(texture=prints.world_map, gloss=0.3): [earth],
        pick(rng, [BRASS, STEEL]): [meridian],
        pick(rng, [WALNUT, BLACK]): [foot],
    }
    return resting(parts, 0.7, [[foot], [earth, meridian]], scale=rng.uniform(0.9, 1.1))


def trophy(rng: Generator) -> Model:
    plinth = box(0.075, 0.075, 0.045)
    stem = [(0.028, 0.045), (0.008, 0.062), (0.008, 0.09)]
    bowl = [(0.028, 0.108), (0.038, 0.14), (0.042, 0.185), (0.038, 0.185), (0, 0.13)]
    cup = lathe([*stem, *bowl], 14)
    loop = curve([(0.038, 0.17), (0.064, 0.175), (0.062, 0.14), (0.028, 0.112)], 7)
    handles = both_sides(sweep(loop, 0.0045, 5))
    plaques = both_sides(panel(0.05, 0.022).at(0, -0.038, 0.012))
    gold = Material((0.92, 0.7, 0.18), gloss=1.0)
    parts = {gold: [cup, *handles, *plaques], pick(rng, [BLACK, WALNUT]): [plinth]}
    pieces = [[plinth, *plaques], [cup], *([handle] for handle in handles)]
    return resting(parts, 0.4, pieces, scale=rng.uniform(0.9, 1.0))
