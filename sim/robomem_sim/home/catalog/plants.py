"""Plants in pots. Lengths are in metres."""

import numpy as np
from numpy.random import Generator

from robomem_sim.home.catalog.palette import BARK, FOLIAGE, PORCELAIN, pick, shaded
from robomem_sim.home.catalog.resting import resting
from robomem_sim.home.modelling import textures
from robomem_sim.home.modelling.meshes import Mesh, curve, lathe, leaf, sweep
from robomem_sim.home.modelling.model import Material, Model

GOLDEN_ANGLE_DEG = 137.5
_TERRACOTTA = Material((0.76, 0.4, 0.25))
_POTS = (_TERRACOTTA, _TERRACOTTA, PORCELAIN, Material((0.3, 0.36, 0.46), gloss=0.4))


def floor_plant(rng: Generator) -> Model:
    """Its leaves start at the rim and hide the stem, so that depth shows one thing and not two."""
    pot, soil = _pot(0.17, 0.3)
    height = rng.uniform(0.62, 0.8)
    leaves = [
        leaf(rng.uniform(0.26, 0.32), 0.15, droop=0.4)
        .turned("y", -rng.uniform(22, 42) - 40 * up**2)
        .turned("z", GOLDEN_ANGLE_DEG * number)
        .at(z=0.28 + up * (height - 0.28))
        for number, up in enumerate(np.linspace(0, 1, 36))
    ]
    heart = lathe([(0.09, 0.26), (0.07, 0.6 * height), (0, height)], 7)
    dark = [heart, *leaves[::3]]
    light = [mesh for number, mesh in enumerate(leaves) if number % 3]
    parts = {pick(rng, _POTS): [pot], BARK: [soil], FOLIAGE: light, shaded(FOLIAGE, 0.7): dark}
    return resting(parts, mass=9, pieces=[[pot, soil], [heart, *leaves]])


def cactus(rng: Generator) -> Model:
    pot, soil = _pot(0.05, 0.07)
    h = rng.uniform(0.22, 0.26)
    outline = [(0.026, 0.05), (0.028, h - 0.03), (0.023, h - 0.013), (0.012, h - 0.003), (0, h)]
    elbow = curve([(0.01, 0), (0.044, 0.004), (0.058, 0.03), (0.059, 0.075)], 9)
    arm = sweep(elbow, [0.016] * 7 + [0.015, 0.002])
    green = [lathe(outline, 12), arm.at(z=0.11), arm.turned("z", 180).at(z=0.135)]
    parts = {pick(rng, _POTS): [pot], BARK: [soil], Material(texture=textures.cactus_ribs): green}
    return resting(parts, mass=0.5, pieces=[[pot, soil], green])


def _pot(radius: float, height: float) -> tuple[Mesh, Mesh]:
    """A flowerpot with a rim, and the soil in it."""
    profile = [(0, 0), (0.68, 0), (0.92, 0.8), (1, 0.8), (1, 1), (0.88, 1), (0.86, 0.85)]
    soil = lathe([(0.88 * radius, 0.88 * height), (0, 0.9 * height)], 14)
    return lathe(np.multiply(profile, (radius, height)), 14), soil
