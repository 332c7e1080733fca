"""Toys and sports gear. Lengths are in metres."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from robomem_sim.home.catalog.palette import BLACK, PORCELAIN, STEEL, glaze, pick, printed, shaded
from robomem_sim.home.catalog.resting import resting
from robomem_sim.home.modelling import prints, textures
from robomem_sim.home.modelling.meshes import Mesh, ball, box, cylinder, extrude, lathe, panel
from robomem_sim.home.modelling.model import Material, Model

_SIDES = (-1, 1)


def teddy_bear(rng: Generator) -> Model:
    plush = Material(
        pick(rng, [(0.66, 0.43, 0.22), (0.84, 0.64, 0.38), (0.5, 0.32, 0.2)]), textures.fur
    )
    trunk, head = _egg(0.058, 0.05, 0.07, 10).at(z=0.062), _egg(0.054, 0.047, 0.047, 10).at(z=0.165)
    legs = [
        _egg(0.026, 0.055, 0.026, 6).turned("z", 25 * s).at(0.048 * s, -0.048, 0.019)
        for s in _SIDES
    ]
    arms = [
        _egg(0.02, 0.021, 0.045, 6).turned("y", -45 * s).at(0.066 * s, -0.015, 0.092)
        for s in _SIDES
    ]
    ears = [_egg(0.02, 0.01, 0.02, 6).at(0.04 * s, 0, 0.206) for s in _SIDES]
    muzzle = _egg(0.023, 0.02, 0.018, 6).at(0, -0.04, 0.155)
    face = [ball(0.0065, 4).at(0.02 * s, -0.041, 0.18) for s in _SIDES]
    face.append(ball(0.008, 4).at(0, -0.058, 0.162))
    bow = [
        extrude([(0, 0), (0.028, -0.014), (0.028, 0.014)], 0.01).turned("y", a).at(0, -0.042, 0.118)
        for a in (0, 180)
    ]
    parts = {
        plush: [trunk, head, *legs, *arms, *ears],
        Material((0.95, 0.85, 0.68)): [muzzle],
        BLACK: face,
        glaze(rng): bow,
    }
    pieces = [[trunk, *legs, *arms], [head, muzzle, *ears, *face, *bow]]
    return resting(parts, 0.2, pieces, scale=rng.uniform(0.95, 1.15))


def rubber_duck(rng: Generator) -> Model:
    body = lathe([(0, 0), (0.026, 0), (0.036, 0.014), (0.035, 0.032), (0.02, 0.047), (0, 0.05)], 12)
    body = body.scaled(1.3, 1, 1)
    tail = cylinder(0.02, 0.036, top=0.003, sides=8).turned("y", -50).at(-0.028, 0, 0.03)
    wings = [_egg(0.025, 0.008, 0.013, 6).at(-0.005, 0.032 * s, 0.028) for s in _SIDES]
    head, bill = ball(0.025).at(0.02, 0, 0.066), _egg(0.017, 0.015, 0.006, 8).at(0.046, 0, 0.061)
    eyes = [ball(0.0045, 4).at(0.035, 0.016 * s, 0.075) for s in _SIDES]
    parts = {
        Material((1.0, rng.uniform(0.8, 0.88), 0.08), gloss=0.5): [body, tail, head, *wings],
        Material((0.98, 0.35, 0.05)): [bill],
        BLACK: eyes,
    }
    return resting(
        parts, 0.06, [[body, tail, *wings], [head, bill, *eyes]], scale=rng.uniform(0.92, 1.05)
    )


def toy_car(rng: Generator) -> Model:
    paint, body = glaze(rng), box(0.15, 0.064, 0.03, 0.009).at(z=0.012)
    cabin = extrude([(-0.055, 0.04), (0.036, 0.04), (0.016, 0.066), (-0.04, 0.066)], 0.054)
    roof = [
        box(0.06, 0.057, 0.005).at(-0.012, 0, 0.065),
        box(0.007, 0.056, 0.026).at(-0.012, 0, 0.04),
    ]

    def wheels(radius: float, width: float, sides: int) -> list[Mesh]:
        wheel = cylinder(radius, width, sides=sides).at(z=-width / 2).turned("x", 90)
        return [wheel.at(x, y, 0.017) for x in (-0.045, 0.045) for y in (-0.029, 0.029)]

    lamps = [box(0.003, 0.012, 0.008).at(0.0745, y, 0.024) for y in (-0.018, 0.018)]
    parts = {
        paint: [body, *roof],
        Material((0.55, 0.75, 0.88), gloss=0.9): [cabin],
        BLACK: wheels(0.017, 0.012, 12),
        PORCELAIN: [*wheels(0.008, 0.014, 6), *lamps],
    }
    return resting(parts, 0.15, scale=rng.uniform(0.95, 1.1))


def puzzle_cube(rng: Generator) -> Model:
    side = rng.uniform(0.057, 0.066)
    face = panel(side, side).at(0, -side / 2, -side / 2)
    faces = [face.turned("z", 90 * i) for i in range(4)] + [face.turned("x", a) for a in (90, -90)]
    faces = [
        replace(mesh, uv=(mesh.uv + np.array([i, 0])) / (6, 1)) for i, mesh in enumerate(faces)
    ]
    return resting({printed(prints.cube_face, int(rng.integers(1000))): faces}, 0.1)


def football(rng: Generator) -> Model:
    leather = Material(texture=textures.football, gloss=0.3)
    return resting({leather: [ball(rng.uniform(0.095, 0.11), 20)]}, 0.42)


def piggy_bank(rng: Generator) -> Model:
    pink = Material(pick(rng, [(0.98, 0.62, 0.7), (0.95, 0.52, 0.62)]), gloss=0.6)
    body = _egg(0.072, 0.058, 0.055, 14).at(z=0.068)
    legs = [
        cylinder(0.013, 0.035, 0.018, 6).at(x, y) for x in (-0.035, 0.035) for y in (-0.028, 0.028)
    ]
    ears = [
        cylinder(0.017, 0.03, 0.002, 6).turned("x", -25 * s).at(0.038, 0.026 * s, 0.102)
        for s in _SIDES
    ]
    snout = cylinder(0.021, 0.026, sides=10).turned("y", 90).at(0.06, 0, 0.066)
    marks = [ball(0.0055, 4).at(0.057, 0.024 * s, 0.092) for s in _SIDES]
    marks += [ball(0.004, 4).at(0.085, 0.008 * s, 0.066) for s in _SIDES]
    marks.append(box(0.04, 0.007, 0.004).at(-0.005, 0, 0.12))
    parts = {pink: [body, *legs], shaded(pink, 0.85): [snout, *ears], BLACK: marks}
    facing = {
        material: [mesh.turned("z", -45) for mesh in group] for material, group in parts.items()
    }
    return resting(facing, 0.5, scale=rng.uniform(0.95, 1.1))


def dumbbell(rng: Generator) -> Model:
    weight = lathe(
        [(0, 0), (0.028, 0), (0.037, 0.008), (0.037, 0.044), (0.028, 0.052), (0, 0.052)], 6
    )
    ends = [weight.at(z=z).turned("y", 90) for z in (-0.105, 0.053)]
    bar = cylinder(0.015, 0.11, sides=10).at(z=-0.055).turned("y", 90)
    parts = {pick(rng, [BLACK, glaze(rng)]): ends, STEEL: [bar]}
    return resting(parts, 1.0, [[bar], *([end] for end in ends)])


def _egg(x: float, y: float, z: float, sides: int) -> Mesh:
    """An ellipsoid with these radii."""
    return ball(1, sides).scaled(x, y, z)
