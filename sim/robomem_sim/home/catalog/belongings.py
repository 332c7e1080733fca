"""Things left on desks and bedside tables. Lengths are in metres; profiles are (radius, z)."""

import numpy as np
from numpy.random import Generator

from robomem_sim.home.catalog.palette import (
    BLACK,
    BRASS,
    BRIGHT,
    STEEL,
    glaze,
    pick,
    printed,
    shaded,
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
    lathe,
    panel,
    sweep,
)
from robomem_sim.home.modelling.model import Material, Model, merged

_PAGES = Material(texture=prints.page_edges, glow=0.15)


def book(rng: Generator) -> Model:
    w, d, h = rng.uniform(0.15, 0.17), rng.uniform(0.22, 0.24), rng.uniform(0.045, 0.055)
    color = pick(rng, [(0.6, 0.1, 0.12), (0.12, 0.22, 0.52), (0.1, 0.38, 0.24)])
    title = pick(rng, ["THE LONG ROAD", "TALES OF OLD", "THE BLUE SEA"])
    board = box(w, d, 0.004)
    front = panel(w, d).turned("x", -90).at(0, -d / 2, h + 0.0005)
    parts = {
        Material(color): [board, board.at(z=h - 0.004), box(0.012, d, h, 0.005).at(-w / 2)],
        _PAGES: [box(w - 0.008, d - 0.01, h - 0.008).at(z=0.004)],
        printed(prints.book_cover, color, title): [front],
    }
    return resting(parts, 0.8)


def alarm_clock(rng: Generator) -> Model:
    def round_dial(mesh: Mesh, degrees: float = 0) -> Mesh:
        return mesh.turned("y", degrees).at(z=0.068)

    drum = lathe([(0, -0.024), (0.056, -0.024), (0.058, 0.024), (0.051, 0.027), (0.05, 0.02)], 18)
    face = lathe([(0.051, 0), (0, 0)], 18).turned("x", 90).at(y=-0.021).printed()
    bell = lathe([(0, 0), (0.028, 0), (0.023, 0.013), (0, 0.021)], 10).at(z=0.064)
    post = cylinder(0.003, 0.036, sides=4).at(z=0.055)
    arch = sweep(curve([(-0.046, 0.072), (-0.03, 0.1), (0.03, 0.1), (0.046, 0.072)], 7), 0.0025, 4)
    feet = [
        cylinder(0.007, 0.032, 0.004, 5).at(x, y) for x in (-0.036, 0.036) for y in (-0.018, 0.018)
    ]
    metal = [round_dial(mesh, side) for mesh in (bell, post) for side in (-33, 33)]
    metal.append(round_dial(arch))
    case = round_dial(drum.turned("x", 90))
    parts = {
        glaze(rng): [case],
        Material(texture=prints.dial, glow=0.3): [round_dial(face)],
        pick(rng, [BRASS, STEEL]): [*metal, *feet],
    }
    return resting(parts, 0.3, scale=rng.uniform(0.8, 0.92))


def pen_holder(rng: Generator) -> Model:
    r, h = 0.038, rng.uniform(0.09, 0.1)
    cup = lathe([(0, 0), (r, 0), (r, h), (r - 0.003, h), (r - 0.003, 0.01), (0, 0.01)], 14)
    pencil = lathe([(0.0045, 0), (0.0045, 0.15), (0, 0.168)], 5)
    pencils = [
        pencil.turned("y", rng.uniform(8, 13))
        .at(0.008, 0, rng.uniform(0.005, 0.02))
        .turned("z", turn)
        for turn in range(0, 360, 45)
    ]
    colored = [{Material(color): pencils[i::4]} for i, color in enumerate(BRIGHT[:4])]
    parts = merged({pick(rng, [BLACK, shaded(STEEL, 0.7), glaze(rng)]): [cup]}, *colored)
    return resting(parts, 0.2, [[cup], pencils])


def stapler(rng: Generator) -> Model:
    def hinged(mesh: Mesh, degrees: float) -> Mesh:
        return mesh.at(0.07).turned("y", -degrees).at(-0.07, 0, 0.018)

    base = [box(0.16, 0.042, 0.012, 0.005), box(0.035, 0.036, 0.028).at(-0.058, 0, 0.008)]
    arm = hinged(box(0.155, 0.038, 0.02, 0.009).at(z=0.008), 10)
    metal = [hinged(box(0.14, 0.022, 0.014), 7), box(0.03, 0.024, 0.002).at(0.055, 0, 0.012)]
    parts = merged(
        {BLACK: base, STEEL: metal},
        {pick(rng, [BLACK, Material(BRIGHT[0]), Material(BRIGHT[1])]): [arm]},
    )
    return resting(parts, 0.25)


def camera(rng: Generator) -> Model:
    def forward(mesh: Mesh) -> Mesh:
        return mesh.turned("x", 90).at(0.006, -0.02, 0.037)

    body = [box(0.13, 0.046, 0.058, 0.006), forward(cylinder(0.031, 0.04))]
    plate = [
        box(0.13, 0.046, 0.02, 0.004).at(z=0.055),
        cylinder(0.028, 0.018, top=0.016, sides=4).turned("z", 45).at(0.006, 0, 0.074),
        *(cylinder(0.01, 0.008, sides=8).at(x, 0, 0.075) for x in (-0.045, 0.048)),
        forward(lathe([(0.032, 0.034), (0.032, 0.042), (0.026, 0.042)], 16)),
    ]
    glass = [forward(cylinder(0.018, 0.042, sides=12)), box(0.08, 0.002, 0.04).at(0, 0.023, 0.01)]
    top = pick(rng, [STEEL, shaded(STEEL, 0.45)])
    parts = {BLACK: body, top: plate, Material((0.15, 0.22, 0.4), gloss=1.0): glass}
    return resting(parts, 0.55, scale=rng.uniform(0.9, 0.98))


def radio(rng: Generator) -> Model:
    w, d, h, paint = rng.uniform(0.22, 0.26), 0.08, 0.145, glaze(rng)
    case = box(w, d, h, 0.012)
    front = panel(w - 0.024, h - 0.024).at(0, -d / 2 - 0.0005, 0.012)
    knob = cylinder(0.015, 0.01, sides=10).turned("x", 90)
    knobs = [knob.at(x * w, -d / 2, 0.042) for x in (0.15, 0.33)]
    aerial = cylinder(0.003, 0.16, sides=5).turned("y", -40).at(0.4 * w, 0.025, h)
    handle = sweep([(-0.07, h), (-0.06, h + 0.028), (0.06, h + 0.028), (0.07, h)], 0.006, 6)
    parts = {
        paint: [case],
        printed(prints.radio_front, paint.color): both_sides(front),
        STEEL: [*knobs, aerial],
        BLACK: [handle],
    }
    return resting(parts, 0.9, [[case, *both_sides(front), *knobs], [aerial, handle]])


def headphones(rng: Generator) -> Model:
    """They lie flat, with the band at the back."""
    angles = np.linspace(-0.35, np.pi + 0.35, 13)
    band = sweep(np.column_stack([0.08 * np.cos(angles), 0.115 * np.sin(angles)]), 0.008, 6)
    cup = lathe([(0.043, 0), (0.04, 0.014), (0.025, 0.024), (0, 0.026)], 12)
    pad = lathe([(0, -0.008), (0.022, -0.008), (0.028, -0.02), (0.042, -0.016), (0.044, 0)], 12)
    cups, pads = (
        [mesh.turned("y", 90 * s).turned("z", -12 * s).at(0.052 * s, -0.05, 0.044) for s in (-1, 1)]
        for mesh in (cup, pad)
    )
    arch = band.scaled(1, 2.2, 1).turned("x", -105).at(0, -0.01, 0.048)
    parts = merged({pick(rng, [BLACK, glaze(rng)]): [*cups, arch]}, {shaded(STEEL, 0.25): pads})
    return resting(parts, 0.25)


def cap(rng: Generator) -> Model:
    cloth = Material(pick(rng, BRIGHT))
    crown = lathe([(0, 0), *curve([(0.088, 0), (0.08, 0.055), (0.05, 0.09), (0, 0.103)], 7)], 16)
    peak = cylinder(0.078, 0.005).scaled(1, 1.1, 1).at(y=-0.085)
    badge = ball(0.02, 8).scaled(1, 0.2, 1).turned("x", -20).at(0, -0.081, 0.052)
    parts = {
        cloth: [crown],
        shaded(cloth, 0.7): [peak, ball(0.007, 6).at(z=0.103)],
        _PAGES: [badge],
    }
    turned = {
        material: [mesh.at(y=0.04).turned("z", 40) for mesh in group]
        for material, group in parts.items()
    }
    return resting(turned, 0.09)
