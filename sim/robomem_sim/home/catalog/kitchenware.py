"""Crockery and kitchen appliances. Lengths are in metres; profiles are (radius, z)."""

import numpy as np
from numpy.random import Generator

from robomem_sim.home.catalog.palette import BLACK, BRIGHT, PORCELAIN, STEEL, glaze, pick, shaded
from robomem_sim.home.catalog.resting import resting, staves
from robomem_sim.home.modelling import textures
from robomem_sim.home.modelling.meshes import ball, both_sides, box, curve, cylinder, lathe, sweep
from robomem_sim.home.modelling.model import Material, Model

_INSIDE = Material((0.86, 0.85, 0.8), gloss=0.7)


def mug(rng: Generator) -> Model:
    r, h = rng.uniform(0.039, 0.042), rng.uniform(0.092, 0.105)
    outside = lathe([(0, 0), (r - 0.004, 0), (r, 0.008), (r, h)], 16)
    inside = lathe([(r, h), (r - 0.005, h), (r - 0.005, 0.01), (0, 0.008)], 16)
    angles = np.linspace(-np.pi / 2, np.pi / 2, 9)
    loop = np.column_stack([r - 0.002 + 0.034 * np.cos(angles), h / 2 + 0.03 * np.sin(angles)])
    handle = sweep(loop, 0.007, 6)
    wall = staves([(r - 0.004, 0), (r, 0.008), (r, h), (r - 0.005, h), (r - 0.005, 0)], 16, 8)
    parts = {glaze(rng): [outside, handle], _INSIDE: [inside]}
    return resting(parts, 0.33, [[cylinder(r - 0.004, 0.009)], *wall, [handle]])


def bowl(rng: Generator) -> Model:
    r, h = rng.uniform(0.075, 0.09), rng.uniform(0.065, 0.075)
    side = curve([(0.04, 0.006), (0.78 * r, 0.42 * h), (r, h)], 5)
    hollow = [*(side[:0:-1] - (0.005, 0)), (0.035, 0.012), (0, 0.01)]
    outside = lathe([(0, 0), (0.04, 0), *side, (r - 0.005, h)], 20)
    wall = staves([*side, *hollow[:-1]], 20, 10)
    parts = {glaze(rng): [outside], _INSIDE: [lathe(hollow, 20)]}
    return resting(parts, 0.3, [[cylinder(0.04, 0.012, sides=20)], *wall])


def teapot(rng: Generator) -> Model:
    belly = lathe(
        [(0, 0), *curve([(0.048, 0), (0.078, 0.04), (0.074, 0.085), (0.04, 0.12)], 7)], 14
    )
    lid = lathe([(0.043, 0.12), (0.03, 0.133), (0, 0.139)], 14)
    bend = curve([(0.06, 0.04), (0.1, 0.056), (0.118, 0.095), (0.142, 0.122)], 7)
    loop = curve([(-0.06, 0.098), (-0.1, 0.11), (-0.127, 0.08), (-0.11, 0.045), (-0.07, 0.03)], 9)
    spout, handle = sweep(bend, (0.021, 0.012, 0.008), 6), sweep(loop, 0.0075, 6)
    trim = [ball(0.012, 6).at(z=0.147), cylinder(0.046, 0.004, sides=14).at(z=0.117)]
    parts = {glaze(rng): [belly, lid, spout, handle], PORCELAIN: trim}
    return resting(
        parts, 0.8, [[belly, lid, *trim], [spout], [handle]], scale=rng.uniform(0.9, 1.05)
    )


def kettle(rng: Generator) -> Model:
    body = lathe([(0.082, 0.025), (0.08, 0.08), (0.068, 0.16), (0.058, 0.205)], 16)
    base = cylinder(0.086, 0.026)
    lid = lathe([(0.059, 0.205), (0.04, 0.22), (0.012, 0.224), (0.016, 0.24), (0, 0.242)], 12)
    loop = curve(
        [(-0.05, 0.198), (-0.11, 0.2), (-0.132, 0.14), (-0.115, 0.065), (-0.075, 0.045)], 9
    )
    handle = sweep(loop, 0.012, 6)
    spout = sweep([(0.045, 0.15), (0.07, 0.178), (0.098, 0.206)], (0.03, 0.022, 0.011))
    parts = {pick(rng, [STEEL, PORCELAIN, glaze(rng)]): [body, spout], BLACK: [base, lid, handle]}
    return resting(
        parts, 1.1, [[base, body, lid], [spout], [handle]], scale=rng.uniform(0.92, 1.05)
    )


def toaster(rng: Generator) -> Model:
    w, d, h = rng.uniform(0.24, 0.28), 0.16, 0.175
    body = box(w, d, h - 0.01, 0.028).at(z=0.01)
    slots = [box(w - 0.08, 0.028, 0.002).at(0, y, h - 0.001) for y in (-0.028, 0.028)]
    controls = [
        box(0.003, 0.01, 0.1).at(w / 2, 0, 0.045),
        box(0.03, 0.045, 0.016).at(w / 2 + 0.012, 0, 0.115),
        *both_sides(cylinder(0.018, 0.012, sides=10).turned("x", 90).at(0.05, -d / 2, 0.06)),
        box(w - 0.005, d - 0.005, 0.022),
    ]
    toast = [box(0.11, 0.014, 0.08, 0.006).at(0, y, h - 0.035) for y in (-0.028, 0.028)]
    parts = {
        pick(rng, [STEEL, glaze(rng)]): [body],
        BLACK: [*slots, *controls],
        Material((0.86, 0.62, 0.32)): toast,
    }
    return resting(parts, 1.5)


def cooking_pot(rng: Generator) -> Model:
    r, h = rng.uniform(0.095, 0.11), rng.uniform(0.1, 0.125)
    pot = lathe([(0, 0), (r - 0.008, 0), (r, 0.01), (r, h), (r + 0.005, h + 0.002)], 18)
    lid = lathe(
        [(r + 0.005, h + 0.002), (r - 0.005, h + 0.008), (r / 2, h + 0.024), (0, h + 0.028)], 18
    )
    knob = cylinder(0.01, 0.022, top=0.02, sides=8).at(z=h + 0.026)
    loop = curve([(r - 0.01, -0.035), (r + 0.03, -0.026), (r + 0.03, 0.026), (r - 0.01, 0.035)], 7)
    left, right = both_sides(sweep(loop, 0.007, 6).turned("x", 90).at(z=h - 0.02))
    body = pick(rng, [shaded(STEEL, 0.85), glaze(rng)])
    parts = {body: [pot], STEEL: [lid], BLACK: [knob, left, right]}
    return resting(parts, 1.3, [[pot, lid], [knob], [left], [right]])


def pepper_mill(rng: Generator) -> Model:
    waist = curve([(0.03, 0.012), (0.027, 0.035), (0.019, 0.08), (0.027, 0.125)], 6)
    head = curve([(0.016, 0.135), (0.028, 0.157), (0.022, 0.18), (0, 0.188)], 6)
    mill = lathe([(0, 0), (0.031, 0), *waist, *head], 12)
    trim = [ball(0.007, 6).at(z=0.192), cylinder(0.027, 0.006, sides=12).at(z=0.124)]
    return resting(
        {pick(rng, [BLACK, Material(BRIGHT[0], gloss=0.8)]): [mill], STEEL: trim},
        0.2,
        scale=rng.uniform(0.9, 1.1),
    )


def sponge(rng: Generator) -> Model:
    w, d = rng.uniform(0.1, 0.115), 0.07
    foam = Material((1.0, rng.uniform(0.8, 0.9), 0.2), textures.pores, glow=0.1)
    scourer = Material((0.1, 0.42, 0.22), textures.fur)
    pad = box(w, d, 0.01, 0.003).printed(0, 1)
    return resting({foam: [box(w, d, 0.032, 0.005).tiled(9, 14).at(z=0.009)], scourer: [pad]}, 0.02)
