"""Food and drink in bottles, cans and cartons. Lengths are in metres; profiles are (radius, z)."""

from numpy.random import Generator

from robomem_sim.home.catalog.palette import BLACK, BRASS, BRIGHT, STEEL, glaze, pick, printed
from robomem_sim.home.catalog.resting import resting
from robomem_sim.home.modelling import packaging
from robomem_sim.home.modelling.meshes import (
    both_sides,
    box,
    curve,
    cylinder,
    extrude,
    lathe,
    panel,
    sleeve,
    sweep,
)
from robomem_sim.home.modelling.model import Material, Model
from robomem_sim.home.modelling.sheet import GILT, PAPER, RED


def wine_bottle(rng: Generator) -> Model:
    glass = pick(rng, [(0.06, 0.22, 0.09), (0.16, 0.04, 0.07), (0.2, 0.26, 0.07)])
    shoulder = curve([(0.037, 0.17), (0.033, 0.195), (0.02, 0.215), (0.0145, 0.228)], 5)
    body, neck = lathe([(0, 0), (0.037, 0), *shoulder], 16), cylinder(0.0143, 0.03).at(z=0.226)
    paper, foil = sleeve(0.037, 0.05, 0.14), cylinder(0.0155, 0.05, sides=10).at(z=0.25)
    name = pick(rng, ["Merlot", "Rioja", "Chianti"])
    parts = {
        Material(glass, gloss=0.9): [body, neck],
        printed(packaging.label, PAPER, (0.5, 0.1, 0.15), name, "2019"): [paper],
        Material(pick(rng, [(0.6, 0.1, 0.14), GILT]), gloss=0.6): [foil],
    }
    return resting(parts, 1.1, [[body, paper], [neck, foil]])


def water_bottle(rng: Generator) -> Model:
    h = rng.uniform(0.16, 0.19)
    ribs = [(0.034 - 0.003 * (i % 2), 0.012 * i) for i in range(6)]
    shoulder = [(0.034, 0.07), (0.034, h - 0.02), (0.028, h), (0.014, h + 0.025)]
    body, cap = (
        lathe([(0, 0), *ribs, *shoulder], 14),
        cylinder(0.016, 0.02, sides=10).at(z=h + 0.025),
    )
    color = pick(rng, [(0.1, 0.35, 0.8), (0.1, 0.55, 0.75)])
    parts = {
        Material((0.62, 0.8, 0.93), gloss=1.0): [body],
        printed(packaging.label, color, PAPER, "WATER"): [sleeve(0.034, 0.075, 0.13, 14)],
        Material(color): [cap],
    }
    return resting(parts, 0.52)


def soda_can(rng: Generator) -> Model:
    r, h = 0.033, pick(rng, [0.115, 0.125])
    neck = [(r, h - 0.014), (0.027, h - 0.002), (0.028, h), (0.025, h), (0.025, h - 0.003)]
    can = lathe([(0, 0), (0.027, 0), (r, 0.007), *neck, (0, h - 0.003)], 16)
    flavours = [(RED, "Cola"), ((0.1, 0.25, 0.7), "Cola"), ((0.1, 0.58, 0.25), "Soda")]
    parts = {
        STEEL: [can],
        printed(packaging.soda, *pick(rng, flavours)): [sleeve(r, 0.007, h - 0.013)],
        BLACK: [cylinder(0.008, 0.001, sides=6).at(0, -0.012, h - 0.003)],
    }
    return resting(parts, 0.35)


def tin_can(rng: Generator) -> Model:
    r, h = 0.038, rng.uniform(0.095, 0.11)
    lid = [(r + 0.001, h - 0.004), (r + 0.001, h), (r - 0.003, h), (r - 0.004, h - 0.004)]
    rings = [(0.026, h - 0.004), (0.022, h - 0.001), (0.018, h - 0.004), (0, h - 0.003)]
    can = lathe([(0, 0), (r, 0), (r, h - 0.004), *lid, *rings], 16)
    contents = [(PAPER, RED, "SOUP"), ((0.2, 0.65, 0.65), (0.9, 0.45, 0.15), "BEANS")]
    paper = printed(packaging.preserves, *pick(rng, contents))
    return resting({STEEL: [can], paper: [sleeve(r, 0.012, h - 0.014)]}, 0.45)


def jar(rng: Generator) -> Model:
    r, h = 0.04, rng.uniform(0.085, 0.1)
    body = lathe(
        [(0, 0), (r - 0.005, 0), (r, 0.007), (r, h - 0.02), (0.031, h - 0.007), (0.031, h)], 16
    )
    fruit, name = pick(rng, [((0.55, 0.06, 0.12), "JAM"), ((0.88, 0.55, 0.08), "HONEY")])
    parts = {
        Material(fruit, gloss=1.0): [body],
        printed(packaging.preserves, PAPER, fruit, name): [sleeve(r, 0.02, 0.058)],
        pick(rng, [BRASS, STEEL, glaze(rng)]): [cylinder(0.036, 0.014).at(z=h)],
    }
    return resting(parts, 0.45)


def milk_carton(rng: Generator) -> Model:
    w, h, color = 0.072, rng.uniform(0.17, 0.195), pick(rng, BRIGHT[:3])
    side = both_sides(panel(w, h).at(y=-w / 2))
    roof = extrude([(-w / 2, h), (w / 2, h), (0, h + 0.035)], w).turned("z", 90)
    ridge = box(w, 0.004, 0.018).at(z=h + 0.03)
    cap = cylinder(0.013, 0.012, sides=10).turned("x", 45).at(0, -0.018, h + 0.017)
    sides = [
        *side,
        *(mesh.turned("z", 90) for mesh in side),
        panel(w, w).turned("x", 90).at(y=w / 2),
    ]
    parts = {
        printed(packaging.milk, color): sides,
        Material(color): [roof],
        Material(PAPER): [ridge, cap],
    }
    return resting(parts, 1.0)


def cereal_box(rng: Generator) -> Model:
    w, d, h, color = rng.uniform(0.17, 0.195), 0.06, rng.uniform(0.25, 0.28), pick(rng, BRIGHT)
    front = printed(packaging.cereal, color, pick(rng, ["CORN", "OAT", "BRAN"]))
    facts = printed(packaging.label, PAPER, color, "Cereal", "500 g")
    parts = {
        Material(color): [box(w, d, h)],
        front: both_sides(panel(w, h).at(y=-d / 2 - 0.0005)),
        facts: both_sides(panel(0.05, 0.12).at(0, -w / 2 - 0.0005, 0.1).turned("z", 90)),
    }
    return resting(parts, 0.5)


def paper_cup(rng: Generator) -> Model:
    h = rng.uniform(0.11, 0.125)
    cup = lathe([(0, 0), (0.028, 0), (0.04, h)], 16)
    lid = lathe(
        [(0.04, h - 0.004), (0.042, h), (0.036, h + 0.003), (0.033, h + 0.014), (0, h + 0.012)], 16
    )
    grip = lathe([(0.0325, 0.3 * h), (0.038, 0.75 * h)], 16)
    straw = sweep([(0.02, h + 0.011), (0.02, h + 0.0145)], (0.005, 0.001), 6)
    card = pick(rng, [(0.66, 0.47, 0.28), (0.2, 0.45, 0.3)])
    parts = {Material(PAPER): [cup, lid], Material(card): [grip], BLACK: [straw]}
    return resting(parts, 0.25)
