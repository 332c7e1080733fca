"""Things that stand on desks and shelves. Lengths are in metres; profiles are (radius, z)."""

from dataclasses import replace
from functools import partial

from numpy.random import Generator

from robomem_sim.home.catalog.palette import BLACK, BRASS, BRIGHT, PORCELAIN, STEEL, glaze, pick
from robomem_sim.home.modelling import prints
from robomem_sim.home.modelling.meshes import Mesh, ball, box, curve, cylinder, lathe, panel, sweep
from robomem_sim.home.modelling.model import Material, Model


def laptop(rng: Generator) -> Model:
    shell = Material(pick(rng, [(0.76, 0.77, 0.8), (0.48, 0.5, 0.54)]), gloss=0.3)
    lean = rng.uniform(12, 20)

    def on_lid(mesh: Mesh) -> Mesh:
        return mesh.turned("x", -lean).at(0, 0.08, 0.014)

    keys = panel(0.3, 0.2).turned("x", -90).at(0, -0.125, 0.0155)
    return Model(
        {
            shell: [box(0.32, 0.22, 0.015, 0.004).at(y=-0.025), on_lid(box(0.32, 0.007, 0.215))],
            replace(shell, texture=prints.keyboard): [keys],
            BLACK: [on_lid(panel(0.314, 0.208).at(0, -0.004, 0.004))],
            Material(texture=prints.desktop, glow=0.5): [
                on_lid(panel(0.296, 0.182).at(0, -0.0045, 0.02))
            ],
        }
    )


def book(rng: Generator) -> Model:
    w, d, h = rng.uniform(0.16, 0.18), rng.uniform(0.23, 0.25), rng.uniform(0.042, 0.052)
    color = pick(rng, [(0.6, 0.1, 0.12), (0.12, 0.22, 0.52), (0.1, 0.38, 0.24)])
    title = pick(rng, ["THE LONG ROAD", "TALES OF OLD", "THE BLUE SEA"])
    board = box(w, d, 0.004)
    front = panel(w, d).turned("x", -90).at(0, -d / 2, h + 0.0005)
    return Model(
        {
            Material(color): [board, board.at(z=h - 0.004), box(0.012, d, h, 0.005).at(-w / 2)],
            Material(texture=prints.page_edges, glow=0.15): [
                box(w - 0.008, d - 0.01, h - 0.008).at(z=0.004)
            ],
            Material(texture=partial(prints.book_cover, color, title)): [front],
        }
    )


def alarm_clock(rng: Generator) -> Model:
    def round_dial(mesh: Mesh, degrees: float = 0) -> Mesh:
        return mesh.turned("y", degrees).at(z=0.068)

    drum = lathe([(0, -0.024), (0.056, -0.024), (0.058, 0.024), (0.051, 0.027), (0.05, 0.02)], 28)
    disc = lathe([(0.051, 0), (0, 0)], 28).turned("x", 90).at(y=-0.021)
    face = replace(disc, uv=disc.vertices[:, [0, 2]] * (1, -1) / 0.102 + 0.5)
    bell = lathe([(0, 0), (0.028, 0), (0.025, 0.011), (0.014, 0.019), (0, 0.021)], 16).at(z=0.064)
    post = cylinder(0.003, 0.036, sides=6).at(z=0.055)
    arch = sweep(curve([(-0.046, 0.072), (-0.03, 0.1), (0.03, 0.1), (0.046, 0.072)], 9), 0.0025, 6)
    feet = [ball(0.007).at(x, y, 0.007) for x in (-0.04, 0.04) for y in (-0.014, 0.014)]
    leg = cylinder(0.004, 0.022, sides=6).at(z=-0.072)
    metal = [round_dial(mesh, side) for mesh in (bell, post, leg) for side in (-33, 33)]
    return Model(
        {
            glaze(rng): [round_dial(drum.turned("x", 90))],
            Material(texture=prints.dial, glow=0.3): [round_dial(face)],
            pick(rng, [BRASS, STEEL]): [*metal, *feet, round_dial(arch)],
        }
    )


def lamp(rng: Generator) -> Model:
    foot = curve([(0.045, 0.012), (0.066, 0.07), (0.045, 0.14), (0.016, 0.19)], 10)
    shade = lathe([(0.125, 0.24), (0.075, 0.4), (0.072, 0.4), (0.122, 0.24), (0.125, 0.24)], 28)
    return Model(
        {
            glaze(rng): [lathe(foot)],
            BRASS: [cylinder(0.056, 0.013, sides=24), cylinder(0.009, 0.12).at(z=0.18)],
            Material((0.95, 0.87, 0.7), glow=0.15): [shade, ball(0.028).at(z=0.32)],
        }
    )


def vase(rng: Generator) -> Model:
    h = rng.uniform(0.24, 0.29)
    outline = [(0.04, 0), (0.07, 0.28 * h), (0.068, 0.5 * h), (0.03, 0.8 * h), (0.048, h)]
    side = curve(outline, 19)
    mouth = [(0.044, h), (0.025, 0.82 * h), (0, 0.8 * h)]
    bands = [lathe(side[row : row + 2] * (1.015, 1)) for row in (4, 9, 14)]
    body = Material(pick(rng, BRIGHT), gloss=0.7)
    return Model({body: [lathe([(0, 0), *side, *mouth])], PORCELAIN: bands})
