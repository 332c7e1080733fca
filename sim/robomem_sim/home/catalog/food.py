"""Fruit, vegetables and bread. Lengths are in metres; profiles are (radius, z)."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from robomem_sim.home.catalog.palette import BARK, FOLIAGE, pick, shaded
from robomem_sim.home.catalog.plants import GOLDEN_ANGLE_DEG
from robomem_sim.home.catalog.resting import resting
from robomem_sim.home.modelling import textures
from robomem_sim.home.modelling.meshes import Mesh, ball, curve, lathe, leaf, loft, oval, sweep
from robomem_sim.home.modelling.model import Material, Model


def apple(rng: Generator) -> Model:
    outline = [(0, 0.006), (0.017, 0), (0.033, 0.018), (0.04, 0.047), (0.025, 0.074), (0, 0.062)]
    fruit, stalk = lathe(curve(outline, 14), 14), _stalk(0.06, 0.03)
    blush = pick(rng, [(0.68, 0.08, 0.1), (0.76, 0.14, 0.12), (0.5, 0.74, 0.16)])
    skin = Material(texture=partial(textures.apple_skin, blush), gloss=0.5)
    sprig = leaf(0.036, 0.02).turned("x", 40).turned("y", -25).at(z=0.078)
    parts = {skin: [fruit], BARK: [stalk], shaded(FOLIAGE, 0.8): [sprig]}
    return resting(parts, 0.19, [[fruit], [stalk, sprig]], scale=rng.uniform(0.93, 1.03))


def orange(rng: Generator) -> Model:
    fruit = ball(0.04, 16).scaled(1, 1, 0.96)
    skin = Material((1.0, rng.uniform(0.5, 0.56), 0.04), textures.peel, gloss=0.25, glow=0.1)
    parts = {skin: [fruit], shaded(FOLIAGE, 0.8): [ball(0.005, 6).scaled(1, 1, 0.5).at(z=0.038)]}
    return resting(parts, 0.22, scale=rng.uniform(0.93, 1.03))


def lemon(rng: Generator) -> Model:
    side = curve([(0.007, -0.042), (0.024, -0.028), (0.032, 0), (0.024, 0.028), (0.008, 0.042)], 9)
    fruit = lathe([(0, -0.046), *side, (0.005, 0.05), (0, 0.052)], 12).turned("y", 90)
    skin = Material((1.0, rng.uniform(0.85, 0.9), 0.1), textures.peel, gloss=0.3, glow=0.15)
    return resting({skin: [fruit]}, 0.12, scale=rng.uniform(0.95, 1.1))


def pear(rng: Generator) -> Model:
    outline = [(0, 0), (0.026, 0.006), (0.037, 0.034), (0.023, 0.068), (0.014, 0.098), (0, 0.106)]
    fruit, stalk = lathe(curve(outline, 14), 14), _stalk(0.102, 0.025)
    skin = Material(pick(rng, [(0.7, 0.78, 0.24), (0.86, 0.78, 0.28)]), textures.peel, gloss=0.2)
    parts = {skin: [fruit], BARK: [stalk]}
    return resting(parts, 0.2, [[fruit], [stalk]], scale=rng.uniform(0.95, 1.08))


def banana(rng: Generator) -> Model:
    angles = np.linspace(-1.0, 0.95, 16)
    arc = rng.uniform(0.1, 0.11) * np.column_stack([np.sin(angles), 0.85 - np.cos(angles)])
    radii = (0.005, 0.006, 0.016, 0.019, 0.02, 0.02, 0.02, 0.019, 0.018, 0.014, 0.003)
    fruit = sweep(arc, radii).turned("x", -90)
    rings = fruit.vertices.reshape(len(angles), -1, 3)
    parts = {Material(texture=textures.banana_skin, gloss=0.1): [fruit]}
    return resting(parts, 0.15, [list(rings[start : start + 6]) for start in (0, 5, 10)])


def bell_pepper(rng: Generator) -> Model:
    outline = [(0, 0.01), (0.02, 0), (0.033, 0.025), (0.039, 0.07), (0.026, 0.092), (0, 0.08)]
    lobes = 1 + 0.16 * (np.abs(np.sin(np.linspace(0, 4 * np.pi, 21)))[:, None] - 0.75) * (1, 1, 0.5)
    fruit = loft([oval(2 * r, 2 * r, z, sides=20) * lobes for r, z in curve(outline, 11)])
    stalk = sweep(curve([(0, 0.075), (0.002, 0.1), (0.014, 0.116)], 4), (0.011, 0.005, 0.005), 6)
    color = pick(rng, [(0.85, 0.08, 0.06), (0.98, 0.76, 0.06), (0.12, 0.45, 0.12)])
    parts = {Material(color, gloss=0.9): [fruit], Material((0.3, 0.5, 0.15)): [stalk]}
    return resting(parts, 0.17, [[fruit], [stalk]], scale=rng.uniform(0.95, 1.04))


def pineapple(rng: Generator) -> Model:
    outline = [(0, 0), (0.042, 0.006), (0.062, 0.08), (0.046, 0.152), (0, 0.168)]
    fruit = lathe(curve(outline, 10), 12)
    crown = [
        leaf(0.08 + 0.05 * up, 0.026, droop=0.2)
        .turned("y", -45 - 50 * up)
        .turned("z", GOLDEN_ANGLE_DEG * number)
        .at(z=0.158)
        for number, up in enumerate(np.linspace(0, 1, 12))
    ]
    parts = {Material(texture=textures.pineapple_skin): [fruit], shaded(FOLIAGE, 0.85): crown}
    return resting(parts, 1.4, [[fruit], crown], scale=rng.uniform(0.9, 1.1))


def bread(rng: Generator) -> Model:
    length, dome = rng.uniform(0.24, 0.3), [(0, 0), (0.92, 0), (1, 0.022), (0.92, 0.055)]
    dome += [(0.7, 0.08), (0.36, 0.094), (0, 0.097)]
    loaf = loft([oval(length * size, 0.13 * size, z, 2.4, sides=20) for size, z in dome])
    crust = Material(texture=textures.crust)
    return resting({replace(crust, glow=rng.uniform(0, 0.15)): [loaf.printed(0, 1)]}, 0.6)


def _stalk(z: float, length: float) -> Mesh:
    return sweep([(0, z), (0.001, z + 0.6 * length), (0.006, z + length)], (0.0022, 0.003), 5)
