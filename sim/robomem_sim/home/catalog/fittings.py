"""What is plumbed or built into kitchens and bathrooms. Lengths are in metres."""

import numpy as np
from numpy.random import Generator

from robomem_sim.home.catalog import joinery
from robomem_sim.home.catalog.joinery import Bay, Style, slab
from robomem_sim.home.catalog.palette import BLACK, OAK, PAINTS, PORCELAIN, STEEL, pick, shaded
from robomem_sim.home.modelling import textures
from robomem_sim.home.modelling.meshes import Mesh, box, curve, cylinder, loft, oval, panel, sweep
from robomem_sim.home.modelling.model import Leaf, Material, Model, Parts, Top, merged

WORKTOP_M = 0.9
_STONES = [Material(color, textures.stone) for color in ((0.9, 0.88, 0.84), (0.42, 0.42, 0.44))]
_ENAMELS = ((0.95, 0.95, 0.94), (0.72, 0.74, 0.77), (0.93, 0.89, 0.76), (0.66, 0.82, 0.8))
_BASIN = shaded(PORCELAIN, 0.78)
_CHROME = shaded(STEEL, 0.8)


def kitchen_counter(rng: Generator) -> Model:
    width, worktop = rng.uniform(1.3, 1.7), pick(rng, [*_STONES, OAK])
    upstand = box(width, 0.02, 0.1).at(0, 0.3, WORKTOP_M)
    base = _base_unit(joinery.style(rng, PAINTS), width, 0.56, 3, WORKTOP_M - 0.04)
    board = slab(Top(width, 0.62, WORKTOP_M), 0.04)
    return Model(merged(base, {worktop: [board, upstand]}), (Top(width, 0.58, WORKTOP_M),))


def sink(rng: Generator) -> Model:
    """A basin at one end of a low cupboard, which leaves a top at the other."""
    width, height, side = rng.uniform(0.95, 1.05), 0.8, pick(rng, [-1, 1])
    x = side * (width / 2 - 0.29)
    outside = [(0.42, 0.3, 0), (0.5, 0.38, 0.07), (0.52, 0.4, 0.13), (0.48, 0.36, 0.13)]
    inside = [(0.48, 0.36, 0.13), (0.44, 0.32, 0.06), (0.3, 0.2, 0.025), (0, 0, 0.02)]
    bowl, hollow = (_shell(rings, 3.5).at(x, -0.04, height) for rings in (outside, inside))
    drain = cylinder(0.025, 0.006, sides=8).at(x, -0.02, height + 0.022)
    fittings = {
        pick(rng, _STONES): [slab(Top(width, 0.54, height), 0.03)],
        PORCELAIN: [bowl],
        _BASIN: [hollow],
        _CHROME: [drain, *(mesh.at(x, 0.21, height) for mesh in _tap(0.3))],
    }
    base = _base_unit(joinery.style(rng), width, 0.48, 2, height - 0.03)
    return Model(merged(base, fittings), (Top(width - 0.58, 0.5, height, -side * 0.28),))


def refrigerator(rng: Generator) -> Model:
    """The lower door opens; the freezer above it does not."""
    enamel, w, d = Material(pick(rng, _ENAMELS), gloss=0.4), rng.uniform(0.6, 0.68), 0.58
    split, height, hinge, thick = 1.24, rng.uniform(1.68, 1.8), pick(rng, [-1, 1]), 0.055
    case, (bay,) = joinery.carcass(enamel, w, d, [0.08, split - 0.01])
    y, x = -(d + thick) / 2, -hinge * (w / 2 - 0.06)
    freezer = [
        box(w, d, height - split).at(z=split),
        box(w, thick, height - split - 0.008, 0.015).at(0, y, split + 0.008),
    ]
    shelves = [0.33, 0.68, 0.96]
    lining = Material((0.9, 0.95, 0.98), glow=0.3)
    boards = [box(w - 0.04, d - 0.04, 0.02).at(z=z - 0.02) for z in shelves]
    boards.append(box(w - 0.07, d - 0.08, 0.2).at(z=0.1))  # the salad drawer

    def grip(z: float, length: float) -> Mesh:
        return box(0.025, 0.04, length, 0.008).at(x, y - thick / 2 - 0.018, z)

    seal = panel(w - 0.01, 0.03).at(0, -d / 2 - 0.001, split - 0.015)
    trim = {BLACK: [box(w - 0.02, d - 0.02, 0.07), seal], _CHROME: [grip(split + 0.05, 0.25)]}
    # The door's back is square, so that no light gets round its rounded edges.
    door = [
        box(w, thick, split - 0.08, 0.015),
        box(w - 0.008, 0.02, split - 0.088).at(0, 0.0175, 0.004),
    ]
    leaf = Leaf(
        {enamel: [mesh.at(0, y, 0.075) for mesh in door], _CHROME: [grip(0.76, 0.42)]},
        joinery.swing(hinge * w / 2, y - thick / 2, hinge),
        np.array([x, y - thick / 2 - 0.02, 0.97]),
        joinery.shelf_tops(bay, shelves),
    )
    return Model(merged(case, {enamel: freezer, lining: boards}, trim), leaves=(leaf,), mass=60)


def toilet(rng: Generator) -> Model:
    h = rng.uniform(0.76, 0.82)
    stem = [(0.24, 0.46, 0, 0.03), (0.21, 0.42, 0.16, 0.04), (0.34, 0.48, 0.3, -0.06)]
    rings = [oval(w, d, z, 2.4, y) for w, d, z, y in (*stem, (0.37, 0.5, 0.39, -0.08))]
    ring = [(0.36, 0.48, 0.39), (0.39, 0.51, 0.405), (0.36, 0.48, 0.425), (0.25, 0.34, 0.42)]
    pan = [(0.25, 0.34, 0.42), (0.22, 0.3, 0.32), (0.12, 0.16, 0.26)]
    lid = _shell([(0, 0, 0), (0.36, 0.44, 0), (0.36, 0.44, 0.02), (0, 0, 0.025)], 2.4)
    china = [
        loft(rings),
        box(0.24, 0.24, 0.2, 0.03).at(0, 0.22, 0.2),
        box(0.4, 0.17, h - 0.42, 0.025).at(0, 0.265, 0.39),
        box(0.42, 0.19, 0.035, 0.012).at(0, 0.26, h - 0.035),
    ]
    seat = [_shell(ring, 2.2).at(y=-0.08), lid.turned("x", 86).at(0, 0.16, 0.63)]
    water = _shell([(0.13, 0.17, 0.262), (0, 0, 0.262)], 2).at(y=-0.08)
    return Model(
        {
            shaded(PORCELAIN, 0.94): china,
            pick(rng, [PORCELAIN, PORCELAIN, OAK]): seat,
            _BASIN: [_shell(pan, 2.2).at(y=-0.08)],
            Material((0.5, 0.68, 0.78), gloss=0.8): [water],
            _CHROME: [box(0.06, 0.02, 0.016).at(-0.16, 0.17, h - 0.08)],
        }
    )


def bathtub(rng: Generator) -> Model:
    w, d, h, side = rng.uniform(1.5, 1.7), 0.74, 0.57, pick(rng, [-1, 1])
    outside = [(w - 0.3, d - 0.2, 0), (w - 0.12, d - 0.1, 0.25), (w - 0.06, d - 0.06, h - 0.05)]
    rim = [(w - 0.06, d - 0.06, h - 0.05), (w, d, h - 0.04), (w, d, h), (w - 0.14, d - 0.14, h)]
    inside = [rim[-1], (w - 0.24, d - 0.2, 0.25), (w - 0.5, d - 0.34, 0.12), (0, 0, 0.11)]
    paint = pick(rng, [shaded(PORCELAIN, 0.92), *PAINTS[2:]])
    tap = [mesh.turned("z", -90 * side).at(side * (w / 2 - 0.04), 0, h) for mesh in _tap(0.2)]
    return Model(
        {
            paint: [_shell(outside, 3.5, 24)],
            PORCELAIN: [_shell(rim, 3.5, 24)],
            _BASIN: [_shell(inside, 3.5, 24)],
            _CHROME: [*tap, cylinder(0.03, 0.01, sides=8).at(side * 0.4, 0, 0.115)],
        }
    )


def _shell(rings: list[tuple[float, float, float]], squareness: float, sides: int = 16) -> Mesh:
    """A skin over (width, depth, z) rings."""
    return loft([oval(*ring, squareness, sides=sides) for ring in rings])


def _tap(height: float) -> list[Mesh]:
    """A swan neck that points to -y, between two knobs."""
    bend = curve(
        [(0, height - 0.07), (0.03, height - 0.01), (0.11, height), (0.15, height - 0.07)], 6
    )
    neck = sweep([(0, 0), *bend], 0.014, 6).turned("z", -90)
    return [neck, *(cylinder(0.016, 0.6 * height, 0.024, sides=6).at(x) for x in (-0.09, 0.09))]


def _base_unit(look: Style, width: float, depth: float, doors: int, height: float) -> Parts:
    """A cupboard on a plinth. Its doors and drawers do not open."""
    each, split = (width - 0.04) / doors, height - 0.18
    xs = (np.arange(doors) - (doors - 1) / 2) * each
    lower = [Bay(x, 0.11, each, split - 0.11, depth) for x in xs]
    upper = [Bay(x, split, each, 0.17, depth) for x in xs]
    fronts = [joinery.front(look, bay, 1 if bay.x > 0 else -1)[0] for bay in lower]
    fronts += [joinery.front(look, bay)[0] for bay in upper]
    body = {
        look.finish: [box(width - 0.02, depth, height - 0.1).at(z=0.1)],
        shaded(look.finish, 0.45): [box(width - 0.04, depth - 0.06, 0.1).at(y=0.02)],
    }
    return merged(body, joinery.reveals(lower + upper), *fronts)
