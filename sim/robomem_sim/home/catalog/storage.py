"""Furniture that holds things. Lengths are in metres."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from robomem_sim.home.catalog import joinery
from robomem_sim.home.catalog.joinery import BOARD_M, Bay, Style, corners, slab
from robomem_sim.home.catalog.palette import BLACK, STEEL, WHITE_PAINT, WOODS, cloth, pick
from robomem_sim.home.modelling import prints
from robomem_sim.home.modelling.meshes import Mesh, box, cylinder, extrude
from robomem_sim.home.modelling.model import Leaf, Material, Model, Parts, Top, merged

HIGHEST_TOP_M = 1.1  # the head camera cannot look down on a higher shelf


def nightstand(rng: Generator) -> Model:
    look, top = joinery.style(rng), Top(rng.uniform(0.46, 0.54), 0.44, rng.uniform(0.56, 0.62))
    case, (_, upper) = _case(rng, look, top, [0.14, top.height - 0.225])
    return Model(merged(case, joinery.reveals([upper])), (top,), (joinery.drawer(look, upper),))


def chest_of_drawers(rng: Generator) -> Model:
    look, top = joinery.style(rng), Top(rng.uniform(0.85, 1.1), 0.5, rng.uniform(0.87, 0.92))
    case, bays = _case(rng, look, top, np.linspace(0.11, top.height - 0.035, 5)[:-1].tolist())
    drawers = tuple(joinery.drawer(look, bay) for bay in reversed(bays))
    return Model(merged(case, joinery.reveals(bays)), (top,), drawers)


def cabinet(rng: Generator) -> Model:
    look, top = joinery.style(rng), Top(rng.uniform(0.8, 1.0), 0.44, rng.uniform(0.86, 0.94))
    case, bays = _case(rng, look, top, [0.13], columns=2)
    doors, shelves = _doors(look, bays, [0.5])
    return Model(merged(case, shelves), (top,), doors)


def wardrobe(rng: Generator) -> Model:
    look, roof = joinery.style(rng), Top(rng.uniform(0.95, 1.15), 0.6, rng.uniform(1.9, 2.05))
    case, bays = _case(rng, look, roof, [0.08], columns=2)
    doors, shelves = _doors(look, bays, [0.48, 0.85, 1.2])
    rail = cylinder(0.012, roof.width - 0.08, sides=6).turned("y", 90)
    shirt = extrude([(-0.2, 0), (0.2, 0), (0.22, 0.44), (0, 0.52), (-0.22, 0.44)], 0.05)
    hung = shirt.turned("z", 90).at(z=roof.height - 0.65)
    shirts = [{cloth(rng): [hung.at(bay.x + x) for bay in bays]} for x in (-0.13, 0, 0.13)]
    fittings = {STEEL: [rail.at(0.04 - roof.width / 2, 0, roof.height - 0.12)]}
    return Model(merged(case, shelves, fittings, *shirts), leaves=doors)


def tv_stand(rng: Generator) -> Model:
    look, top = joinery.style(rng), Top(rng.uniform(1.35, 1.55), 0.44, rng.uniform(0.46, 0.52))
    case, (left, middle, right) = _case(rng, look, top, [0.13], columns=3)
    fronts = [joinery.front(look, left, -1)[0], joinery.front(look, right, 1)[0]]
    shelf = {look.finish: [box(middle.width, middle.depth - 0.02, BOARD_M).at(z=0.28)]}
    return Model(merged(case, shelf, joinery.reveals([left, right]), *fronts), (top,))


def bookshelf(rng: Generator) -> Model:
    """Books fill it, but for the two shelves that are easiest to see and reach."""
    wood, width = pick(rng, [*WOODS, WHITE_PAINT]), rng.uniform(0.8, 1.0)
    levels = [0.06, 0.38, 0.74, 1.12, 1.44, 1.76][: int(rng.integers(5, 7))]
    case, bays = joinery.carcass(wood, width, 0.32, levels)
    plinth = {wood: [box(width, 0.3, 0.05)]}
    tops = [joinery.shelf_tops(bay, [bay.z + BOARD_M / 2])[0] for bay in (bays[2], bays[1])]
    books = [book for bay in (bays[0], *bays[3:]) for book in _books(rng, bay)]
    return Model(merged(case, plinth, {Material(texture=prints.spines): books}), tuple(tops))


def _books(rng: Generator, bay: Bay) -> list[Mesh]:
    """A row of books, as a few blocks that each show several spines."""
    width, blocks = (bay.width - BOARD_M) / 7, []
    for place in range(int(rng.integers(6, 8))):
        block = box(width, rng.uniform(0.17, 0.21), rng.uniform(0.2, 0.27)).printed()
        uv = (block.uv * (4, 1) + np.array([rng.integers(13), 0])) / (16, 1)
        blocks.append(replace(block, uv=uv).at((place - 3) * width, -0.03, bay.z + BOARD_M / 2))
    return blocks


def _case(
    rng: Generator, look: Style, top: Top, levels: Sequence[float], columns: int = 1
) -> tuple[Parts, list[Bay]]:
    """A carcass on feet, under a lid that overhangs its fronts."""
    width, depth, lid = top.width - 0.03, top.depth - 2 * BOARD_M - 0.01, 0.025
    ceiling = top.height - lid - BOARD_M / 2
    case, bays = joinery.carcass(look.finish, width, depth, [*levels, ceiling], columns)
    clear = levels[0] - BOARD_M / 2
    foot = pick(rng, [box(0.05, 0.05, clear), cylinder(0.014, clear, top=0.024, sides=6)])
    feet = {pick(rng, [look.finish, BLACK]): corners(foot, width / 2 - 0.04, depth / 2 - 0.04)}
    return merged(case, feet, {look.finish: [slab(top, lid)]}), bays


def _doors(
    look: Style, bays: Sequence[Bay], shelves: Sequence[float]
) -> tuple[tuple[Leaf, ...], Parts]:
    """A pair of doors, and what is fixed behind them."""
    leaves, fixed = [], [joinery.reveals(bays)]
    for bay, hinge in zip(bays, (-1, 1), strict=True):
        leaf, boards = joinery.door(look, bay, hinge, shelves)
        seen = tuple(top for top in leaf.hides if top.height <= HIGHEST_TOP_M)
        leaves.append(replace(leaf, hides=seen))
        fixed.append(boards)
    return tuple(leaves), merged(*fixed)
