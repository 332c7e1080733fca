"""Things that belong in a bathroom. Lengths are in metres; profiles are (radius, z)."""

from numpy.random import Generator

from robomem_sim.home.catalog.palette import (
    BLACK,
    BRIGHT,
    PORCELAIN,
    STEEL,
    glaze,
    pick,
    printed,
    shaded,
)
from robomem_sim.home.catalog.resting import resting
from robomem_sim.home.modelling import packaging
from robomem_sim.home.modelling.meshes import (
    both_sides,
    box,
    cylinder,
    extrude,
    lathe,
    loft,
    oval,
    panel,
    sleeve,
    sweep,
)
from robomem_sim.home.modelling.model import Material, Model
from robomem_sim.home.modelling.sheet import INK, PAPER, RED

_PASTELS = ((0.95, 0.55, 0.68), (0.4, 0.75, 0.85), (0.55, 0.8, 0.45), (0.66, 0.5, 0.85))
_TISSUE = Material((0.95, 0.95, 0.94), glow=0.05)


def soap_bottle(rng: Generator) -> Model:
    color = pick(rng, _PASTELS)
    body = lathe(
        [(0, 0), (0.032, 0), (0.035, 0.006), (0.035, 0.09), (0.028, 0.108), (0.012, 0.117)], 16
    )
    pump = [
        cylinder(0.014, 0.016, sides=10).at(z=0.115),
        cylinder(0.005, 0.025, sides=6).at(z=0.13),
        cylinder(0.013, 0.01, sides=10).at(z=0.152),
        sweep([(0, 0.157), (0.034, 0.157), (0.044, 0.15)], 0.005, 6),
    ]
    parts = {
        Material(color, gloss=0.8): [body],
        printed(packaging.label, PAPER, INK, "SOAP"): [sleeve(0.035, 0.025, 0.078)],
        pick(rng, [PORCELAIN, BLACK]): pump,
    }
    return resting(parts, 0.35, [[body], pump], scale=rng.uniform(0.95, 1.08))


def shampoo_bottle(rng: Generator) -> Model:
    color = pick(rng, [*_PASTELS, *BRIGHT[3:]])
    rings = [
        (0, 0, 0),
        (0.066, 0.044, 0),
        (0.08, 0.046, 0.06),
        (0.078, 0.046, 0.14),
        (0.05, 0.04, 0.175),
    ]
    body = loft([oval(*ring, squareness=3.5) for ring in rings])
    cap = cylinder(0.025, 0.03, top=0.023, sides=12).scaled(1, 0.8, 1).at(z=0.174)
    parts = {
        Material(color, gloss=0.7): [body],
        printed(packaging.shampoo, color): both_sides(panel(0.058, 0.095).at(0, -0.0235, 0.045)),
        shaded(Material(color), 0.5): [cap],
    }
    return resting(parts, 0.42, scale=rng.uniform(0.95, 1.08))


def spray_bottle(rng: Generator) -> Model:
    body = lathe([(0, 0), (0.039, 0), (0.039, 0.11), (0.02, 0.155), (0.014, 0.19)], 16)
    head = [
        cylinder(0.017, 0.03, sides=10).at(z=0.185),
        extrude([(-0.035, 0.21), (0.045, 0.222), (0.045, 0.246), (-0.02, 0.246)], 0.026),
    ]
    trigger = [
        extrude([(0.047, 0.172), (0.053, 0.174), (0.038, 0.222), (0.024, 0.22)], 0.014),
        box(0.016, 0.022, 0.022).at(0.053, 0, 0.223),
    ]
    color = pick(rng, BRIGHT[1:])
    parts = {
        Material(color, gloss=0.8): [body],
        printed(packaging.label, PAPER, color, "Clean"): [sleeve(0.039, 0.025, 0.095)],
        PORCELAIN: head,
        Material(RED): trigger,
    }
    return resting(parts, 0.55, [[body], head + trigger])


def pill_bottle(rng: Generator) -> Model:
    r, h = 0.025, 0.075
    parts = {
        Material((0.92, 0.46, 0.06), gloss=0.8, glow=0.1): [cylinder(r, h)],
        printed(packaging.prescription): [sleeve(r, 0.016, 0.054)],
        PORCELAIN: [cylinder(r + 0.004, 0.017).at(z=h)],
    }
    return resting(parts, 0.06, scale=rng.uniform(0.95, 1.15))


def toilet_paper(rng: Generator) -> Model:
    r, h = rng.uniform(0.054, 0.06), 0.1
    roll = lathe([(0.021, 0), (r, 0), (r, h), (0.022, h)], 18)
    core = lathe([(0.023, h + 0.0005), (0.02, h + 0.0005), (0.02, 0.002), (0, 0.002)], 12)
    sheet = box(0.075, 0.002, h).at(0.0375, -r).turned("z", -25)
    parts = {_TISSUE: [roll], shaded(_TISSUE, 0.92): [sheet], Material((0.42, 0.3, 0.2)): [core]}
    return resting(parts, 0.12, [[roll, core], [sheet]])


def tissue_box(rng: Generator) -> Model:
    w, d, h = pick(rng, [(0.22, 0.115, 0.085), (0.125, 0.125, 0.125)])
    color, carton = pick(rng, _PASTELS), box(w, d, h)
    sides = both_sides(panel(w, h).at(y=-d / 2 - 0.0005))
    sides += both_sides(panel(d, h).at(y=-w / 2 - 0.0005).turned("z", 90))
    slot = cylinder(0.05, 0.001, sides=12).scaled(1, 0.45, 1).at(z=h)
    folds = [[(-0.025, 0), (0.02, 0), (0.012, 0.05), (-0.05, 0.075)]]
    folds.append([(-0.02, 0), (0.03, 0), (0.055, 0.05), (0.005, 0.085)])
    first, second = (
        extrude(fold, 0.004).turned("z", turn).at(z=h)
        for fold, turn in zip(folds, (25, -30), strict=True)
    )
    parts = {
        Material(color): [carton],
        printed(packaging.blossoms, color): sides,
        shaded(Material(color), 0.35): [slot],
        Material(glow=0.2): [first, second],
    }
    return resting(parts, 0.2, [[carton, *sides, slot], [first, second]])


def first_aid_kit(rng: Generator) -> Model:
    w, d, h, color = 0.2, 0.07, 0.145, pick(rng, [RED, (0.08, 0.52, 0.28)])
    case = box(w, d, h, 0.012)
    faces = both_sides(panel(w - 0.026, h - 0.026).at(0, -d / 2 - 0.0005, 0.013))
    handle = sweep([(-0.04, h), (-0.034, h + 0.024), (0.034, h + 0.024), (0.04, h)], 0.006, 6)
    clasps = [box(0.018, 0.03, 0.004).at(x, 0, h) for x in (-0.07, 0.07)]
    parts = {
        Material(color, glow=0.1): [case, handle],
        printed(packaging.first_aid, color): faces,
        STEEL: clasps,
    }
    return resting(parts, 0.5, [[case, *faces], [handle, *clasps]], scale=rng.uniform(0.92, 1.08))


def spray_can(rng: Generator) -> Model:
    r, h = 0.03, rng.uniform(0.14, 0.16)
    dome = [(r, h + 0.004), (0.025, h + 0.005), (0.016, h + 0.022), (0, h + 0.023)]
    can, paint = lathe([(0, 0), (r, 0), *dome], 16), glaze(rng)
    nozzle = [cylinder(0.008, 0.018, sides=8).at(z=h + 0.022)]
    paper = printed(packaging.label, paint.color, PAPER, "SPRAY")
    return resting({STEEL: [can], paper: [sleeve(r, 0.005, h)], PORCELAIN: nozzle}, 0.3)
