"""Tables, storage and seats. Lengths are in metres."""

from numpy.random import Generator

from robomem_sim.home.catalog.palette import (
    BLACK,
    BRASS,
    CHERRY,
    CLOTH,
    OAK,
    PINE,
    WALNUT,
    WHITE_PAINT,
    pick,
)
from robomem_sim.home.modelling import textures
from robomem_sim.home.modelling.meshes import Mesh, ball, box, cylinder, lathe
from robomem_sim.home.modelling.model import Material, Model, Top

# The dark gaps round drawer fronts.
_GAP = Material((0.13, 0.1, 0.08))


def desk(rng: Generator) -> Model:
    top = Top(rng.uniform(1.25, 1.4), 0.62, 0.74)
    x = top.width / 2 - 0.22
    frame = [
        box(0.4, 0.56, 0.71).at(x),
        box(0.03, 0.56, 0.71).at(0.035 - top.width / 2),
        box(top.width - 0.08, 0.02, 0.3).at(0, 0.25, 0.41),
    ]
    heights = (0.05, 0.268, 0.486)
    fronts = [box(0.372, 0.018, 0.208).at(x, -0.288, z) for z in heights]
    return Model(
        {
            PINE: [_slab(top, 0.03)],
            pick(rng, [WHITE_PAINT, Material((0.42, 0.45, 0.49))]): frame + fronts,
            _GAP: [box(0.384, 0.004, 0.66).at(x, -0.281, 0.043)],
            BLACK: [box(0.14, 0.014, 0.014).at(x, -0.303, z + 0.14) for z in heights],
        },
        (top,),
    )


def dining_table(rng: Generator) -> Model:
    top = Top(rng.uniform(1.3, 1.45), 0.82, 0.77)
    turning = [(0.018, 0), (0.026, 0.1), (0.038, 0.44), (0.024, 0.51), (0.038, 0.55), (0.026, 0.6)]
    x, y = top.width / 2 - 0.09, top.depth / 2 - 0.09
    legs = _corners(lathe(turning, 12), x, y) + _corners(box(0.07, 0.07, 0.135).at(z=0.6), x, y)
    apron = box(2 * x + 0.04, 2 * y + 0.04, 0.08).at(z=0.655)
    return Model({CHERRY: [_slab(top, 0.035), apron, *legs]}, (top,))


def coffee_table(rng: Generator) -> Model:
    top = Top(rng.uniform(1.0, 1.15), 0.56, rng.uniform(0.4, 0.44))
    x, y = top.width / 2 - 0.05, top.depth / 2 - 0.05
    legs = _corners(box(0.05, 0.05, top.height - 0.04), x, y)
    shelf = box(2 * x, 2 * y, 0.02).at(z=0.12)
    return Model({WALNUT: [_slab(top, 0.04), shelf, *legs]}, (top,))


def chest_of_drawers(rng: Generator) -> Model:
    top = Top(rng.uniform(0.95, 1.1), 0.48, 0.86)
    w = top.width - 0.04
    heights = (0.115, 0.352, 0.589)
    body = [box(w, 0.42, 0.75).at(0, 0.02, 0.085), *_corners(box(0.05, 0.05, 0.085), 0.42, 0.16)]
    fronts = [box(w - 0.06, 0.02, 0.224, 0.005).at(0, -0.2, z) for z in heights]
    knobs = [ball(0.018).at(x, -0.222, z + 0.112) for z in heights for x in (-w / 4, w / 4)]
    return Model(
        {
            OAK: [_slab(top, 0.025), *body, *fronts],
            _GAP: [box(w - 0.044, 0.004, 0.716).at(0, -0.191, 0.106)],
            pick(rng, [BLACK, BRASS]): knobs,
        },
        (top,),
    )


def sofa(rng: Generator) -> Model:
    w = rng.uniform(1.75, 1.95)
    seat = w / 2 - 0.18
    frame = [
        box(w - 0.1, 0.78, 0.2, 0.03).at(z=0.1),
        box(w - 0.1, 0.16, 0.66, 0.05).at(0, 0.33, 0.1),
    ]
    pillows = []
    for side in (-1, 1):
        frame += [
            box(0.19, 0.84, 0.52, 0.06).at(side * (w / 2 - 0.095), 0, 0.1),
            box(seat, 0.64, 0.16, 0.05).at(side * seat / 2, -0.11, 0.29),
            box(seat, 0.18, 0.44, 0.07).turned("x", -10).at(side * seat / 2, 0.18, 0.43),
        ]
        pillow = box(0.36, 0.13, 0.34, 0.06).turned("x", -22).turned("z", -18 * side)
        pillows.append(pillow.at(side * (seat - 0.21), -0.03, 0.45))
    return Model(
        {
            Material(pick(rng, CLOTH), textures.fabric): frame,
            Material((0.92, 0.85, 0.7), textures.fabric): pillows,
            WALNUT: _corners(cylinder(0.018, 0.11, top=0.028, sides=8), w / 2 - 0.1, 0.33),
        }
    )


def chair(rng: Generator) -> Model:
    frame = [*_corners(box(0.036, 0.036, 0.42), 0.185, 0.18), box(0.42, 0.41, 0.04).at(z=0.41)]
    back = [box(0.036, 0.03, 0.47).at(x) for x in (-0.185, 0.185)]
    back += [box(0.37, 0.02, 0.06).at(z=z) for z in (0.15, 0.275, 0.4)]
    frame += [mesh.turned("x", -6).at(0, 0.18, 0.44) for mesh in back]
    frame += [box(0.02, 0.36, 0.025).at(x, 0, 0.18) for x in (-0.185, 0.185)]
    pad = box(0.39, 0.36, 0.036, 0.016).at(0, -0.02, 0.445)
    return Model({CHERRY: frame, Material(pick(rng, CLOTH), textures.fabric): [pad]})


def _slab(top: Top, thickness: float) -> Mesh:
    return box(top.width, top.depth, thickness, 0.006).at(z=top.height - thickness)


def _corners(mesh: Mesh, x: float, y: float) -> list[Mesh]:
    return [mesh.at(across, along) for across in (-x, x) for along in (-y, y)]
