"""Crockery and food. Lengths are in metres; profiles are (radius, z)."""

import numpy as np
from numpy.random import Generator

from robomem_sim.home.catalog.palette import BARK, FOLIAGE, PORCELAIN, glaze, pick
from robomem_sim.home.modelling import prints, textures
from robomem_sim.home.modelling.meshes import ball, curve, cylinder, lathe, leaf, sweep
from robomem_sim.home.modelling.model import Material, Model


def mug(rng: Generator) -> Model:
    r, h = rng.uniform(0.043, 0.047), rng.uniform(0.1, 0.11)
    outside = lathe([(0, 0), (r - 0.006, 0), (r - 0.001, 0.004), (r, 0.012), (r, h)])
    inside = lathe([(r, h), (r - 0.002, h + 0.002), (r - 0.005, h), (r - 0.005, 0.07), (0, 0.07)])
    angles = np.linspace(-np.pi / 2, np.pi / 2, 10)
    loop = np.column_stack([r - 0.002 + 0.036 * np.cos(angles), h / 2 + 0.032 * np.sin(angles)])
    coffee = cylinder(r - 0.005, 0.01, sides=24).at(z=h - 0.03)
    return Model({glaze(rng): [outside, sweep(loop, 0.007)], PORCELAIN: [inside], BARK: [coffee]})


def bowl(rng: Generator) -> Model:
    r, h = rng.uniform(0.09, 0.105), rng.uniform(0.08, 0.088)
    side = curve([(0.04, 0.008), (0.74 * r, 0.4 * h), (r, h)], 8)
    hollow = curve([(r - 0.005, h), (0.68 * r, 0.43 * h), (0.03, 0.016), (0, 0.013)], 9)
    outside = lathe([(0, 0), (0.04, 0), *side, (r - 0.005, h)], 28)
    return Model(
        {glaze(rng): [outside], Material((0.86, 0.85, 0.8), gloss=0.7): [lathe(hollow, 28)]}
    )


def teapot(rng: Generator) -> Model:
    belly = curve([(0.048, 0), (0.078, 0.04), (0.074, 0.085), (0.04, 0.12)], 10)
    lid = lathe([(0.043, 0.118), (0.043, 0.124), (0.03, 0.133), (0, 0.139)])
    spout = curve([(0.06, 0.04), (0.1, 0.056), (0.118, 0.095), (0.142, 0.122)], 10)
    handle = curve([(-0.06, 0.098), (-0.1, 0.11), (-0.127, 0.08), (-0.11, 0.045), (-0.07, 0.03)])
    pot = [lathe([(0, 0), *belly]), sweep(spout, (0.021, 0.012, 0.008)), sweep(handle, 0.0075), lid]
    rim = cylinder(0.046, 0.004, sides=24).at(z=0.116)
    return Model({glaze(rng): pot, PORCELAIN: [ball(0.012).at(z=0.147), rim]})


def bottle(rng: Generator) -> Model:
    glass = pick(rng, [(0.08, 0.3, 0.12), (0.33, 0.16, 0.05), (0.1, 0.25, 0.5)])
    shoulder = curve([(0.039, 0.17), (0.034, 0.195), (0.02, 0.217), (0.0145, 0.24)], 7)
    body = lathe([(0, 0), (0.036, 0), (0.039, 0.006), *shoulder, (0.014, 0.29)], 20)
    label = lathe([(0.0396, 0.05), (0.0396, 0.14)], 20)
    return Model(
        {
            Material(glass, gloss=0.9): [body],
            Material(texture=prints.page_edges): [label],
            Material((0.6, 0.1, 0.14), gloss=0.6): [cylinder(0.0158, 0.045).at(z=0.255)],
        }
    )


def apple(rng: Generator) -> Model:
    outline = [(0, 0.007), (0.018, 0), (0.037, 0.02), (0.045, 0.052), (0.028, 0.081), (0, 0.071)]
    fruit = lathe(curve(outline, 16), 20)
    skin = pick(rng, [(0.88, 0.22, 0.12), (0.8, 0.16, 0.12)])
    stalk = sweep(curve([(0, 0.07), (0.001, 0.086), (0.006, 0.1)], 4), 0.0022, 5)
    return Model(
        {
            Material(skin, textures.apple_skin, gloss=0.5): [
                fruit.at(z=-fruit.vertices[:, 2].min())
            ],
            BARK: [stalk],
            FOLIAGE: [leaf(0.04, 0.022).turned("x", 40).turned("y", -30).at(z=0.087)],
        }
    )


def banana(rng: Generator) -> Model:
    angles = np.linspace(-1.1, 1.0, 22)
    arc = rng.uniform(0.105, 0.115) * np.column_stack([np.sin(angles), 0.75 - np.cos(angles)])
    radii = (0.005, 0.005, 0.015, 0.0185, 0.0195, 0.02, 0.0195, 0.0185, 0.017, 0.013, 0.003)
    fruit = sweep(arc, radii, 10).turned("x", -72)
    resting = fruit.at(z=-fruit.vertices[:, 2].min())
    return Model({Material(texture=textures.banana_skin, gloss=0.1): [resting]})
