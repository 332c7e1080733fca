"""Tables and desks. Lengths are in metres; profiles are (radius, z)."""

from numpy.random import Generator

from robomem_sim.home.catalog import joinery
from robomem_sim.home.catalog.joinery import Bay, corners, slab
from robomem_sim.home.catalog.palette import PAINTS, WOODS, pick, shaded
from robomem_sim.home.modelling.meshes import Mesh, box, cylinder, lathe
from robomem_sim.home.modelling.model import Model, Top, merged


def desk(rng: Generator) -> Model:
    top, look = Top(rng.uniform(1.2, 1.4), rng.uniform(0.6, 0.68), 0.74), joinery.style(rng, PAINTS)
    side, depth = pick(rng, [-1, 1]), top.depth - 0.06
    x = side * (top.width / 2 - 0.22)
    frame = [
        box(0.4, depth, 0.71).at(x),
        box(0.03, depth, 0.71).at(side * (0.035 - top.width / 2)),
        box(top.width - 0.08, 0.02, 0.3).at(0, depth / 2 - 0.03, 0.41),
    ]
    bays = [Bay(x, z, 0.38, 0.218, depth) for z in (0.045, 0.263, 0.481)]
    fronts = [joinery.front(look, bay)[0] for bay in bays]
    body = {pick(rng, WOODS): [slab(top, 0.03)], look.finish: frame}
    return Model(merged(body, joinery.reveals(bays), *fronts), (top,))


def dining_table(rng: Generator) -> Model:
    top = Top(rng.uniform(1.3, 1.55), rng.uniform(0.8, 0.9), 0.76)
    turning = [(0.018, 0), (0.026, 0.1), (0.038, 0.44), (0.024, 0.51), (0.038, 0.55), (0.026, 0.6)]
    x, y = top.width / 2 - 0.09, top.depth / 2 - 0.09
    legs = corners(pick(rng, [lathe(turning, 10), box(0.07, 0.07, 0.6)]), x, y)
    legs += corners(box(0.07, 0.07, 0.125).at(z=0.6), x, y)
    apron, wood = box(2 * x + 0.04, 2 * y + 0.04, 0.08).at(z=0.645), pick(rng, WOODS)
    return Model({wood: [slab(top, 0.035), *legs], shaded(wood, 0.8): [apron]}, (top,))


def coffee_table(rng: Generator) -> Model:
    top = Top(rng.uniform(0.95, 1.15), rng.uniform(0.52, 0.6), rng.uniform(0.4, 0.45))
    return _low_table(rng, top)


def side_table(rng: Generator) -> Model:
    side = rng.uniform(0.45, 0.55)
    return _low_table(rng, Top(side, side, rng.uniform(0.52, 0.6)))


def _low_table(rng: Generator, top: Top) -> Model:
    """Square legs with a shelf between them, or tapered ones with an apron."""
    x, y, under = top.width / 2 - 0.05, top.depth / 2 - 0.05, top.height - 0.035
    designs: list[tuple[Mesh, Mesh]] = [
        (box(0.05, 0.05, under), box(2 * x, 2 * y, 0.02).at(z=0.12)),
        (cylinder(0.015, under, 0.027, sides=8), box(2 * x, 2 * y, 0.05).at(z=under - 0.05)),
    ]
    (leg, brace), wood = pick(rng, designs), pick(rng, WOODS)
    parts = {wood: [slab(top, 0.035), *corners(leg, x, y)], shaded(wood, 0.75): [brace]}
    return Model(parts, (top,))
