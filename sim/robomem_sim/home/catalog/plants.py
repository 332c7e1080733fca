"""Plants in pots. Lengths are in metres."""

import numpy as np
from numpy.random import Generator

from robomem_sim.home.catalog.palette import BARK, FOLIAGE
from robomem_sim.home.modelling import textures
from robomem_sim.home.modelling.meshes import Mesh, curve, cylinder, lathe, leaf, sweep
from robomem_sim.home.modelling.model import Material, Model

GOLDEN_ANGLE_DEG = 137.5
TERRACOTTA = Material((0.76, 0.4, 0.25))


def floor_plant(rng: Generator) -> Model:
    pot, soil = _pot(0.16, 0.3)
    height = rng.uniform(0.9, 1.05)
    leaves = [
        leaf(rng.uniform(0.24, 0.3), 0.13, droop=0.4)
        .turned("y", -rng.uniform(15, 35) - 40 * up**2)
        .turned("z", GOLDEN_ANGLE_DEG * number)
        .at(z=0.42 + up * (height - 0.42))
        for number, up in enumerate(np.linspace(0, 1, 28))
    ]
    trunk = cylinder(0.014, height, top=0.006, sides=6)
    return Model({TERRACOTTA: [pot], BARK: [soil, trunk], FOLIAGE: leaves})


def cactus(rng: Generator) -> Model:
    pot, soil = _pot(0.055, 0.08)
    h = rng.uniform(0.22, 0.26)
    stem = lathe([(0.022, 0.06), (0.026, h - 0.03), (0.022, h - 0.013), (0.012, h - 0.003), (0, h)])
    elbow = curve([(0.01, 0), (0.042, 0.004), (0.056, 0.03), (0.057, 0.075)], 16)
    arm = sweep(elbow, [0.014] * 13 + [0.0135, 0.01, 0])
    green = [stem, arm.at(z=0.115), arm.turned("z", 180).at(z=0.14)]
    return Model({TERRACOTTA: [pot], BARK: [soil], Material(texture=textures.cactus_ribs): green})


def _pot(radius: float, height: float) -> tuple[Mesh, Mesh]:
    """A flowerpot with a rim, and the soil in it."""
    profile = [(0, 0), (0.68, 0), (0.92, 0.8), (1, 0.8), (1, 1), (0.88, 1), (0.86, 0.85)]
    soil = lathe([(0.88 * radius, 0.88 * height), (0, 0.9 * height)])
    return lathe(np.multiply(profile, (radius, height))), soil
