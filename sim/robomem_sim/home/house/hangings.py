"""Windows and pictures, on the stretches of wall that the furniture leaves."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from robomem.geometry import invert, rigid
from robomem_sim.home import boxes
from robomem_sim.home.catalog import BATHROOM, KITCHEN, LIVING, building
from robomem_sim.home.house.floorplan import CEILING_M, STUDIO
from robomem_sim.home.house.groups import Furnisher
from robomem_sim.home.house.layout import Layout, faces_outside
from robomem_sim.home.scene import Room, Thing

SILL_M = 1.08
PICTURE_M = 1.35  # the height of its lower edge
MARGIN_M = 0.15  # of bare wall on either side
VIEW_M = 0.5  # nothing as high as it stands this near in front
TRIES = 30


def hang(
    rng: Generator, furnisher: Furnisher, layout: Layout, rooms: Sequence[Room]
) -> list[Thing] | None:
    """A room's windows and pictures, or None if there is no place for a window."""
    name = layout.room.name
    labels = ["window"] * (1 + (name in (LIVING, STUDIO)))
    labels += ["picture"] * int(rng.integers(2) + (name not in (BATHROOM, KITCHEN)))
    taken = [thing.bounds for thing in layout.things]
    taken += [np.column_stack([opening, (0, CEILING_M)]) for opening in layout.openings]
    hung: list[Thing] = []
    for label in labels:
        is_window = label == "window"
        thing = furnisher.thing(label, (building.window if is_window else building.picture)(rng))
        space = boxes.grown(thing.bounds, (MARGIN_M, 0, 0))
        space[0, 1] = -VIEW_M
        for index in range(TRIES):
            wall = layout.walls[rng.integers(4)]
            end = wall.length / 2 - space[1, 0]
            x = rng.uniform(-end, end)
            if index < TRIES // 2:  # best centred over a group, or on the wall
                over = [(invert(wall.world_from_wall) @ pose)[:2, 3] for _, pose in layout.placed]
                x = rng.choice([at for at, out in over if abs(out) < 1e-6 and abs(at) < end] or [0])
            pose = wall.world_from_wall @ rigid(
                np.eye(3), (x, 0, SILL_M if is_window else PICTURE_M)
            )
            free = boxes.gaps(boxes.moved(pose, space[None]), np.array(taken)).min() > 0
            if free and (not is_window or faces_outside(pose, space, rooms)):
                hung.append(replace(thing, world_from_model=pose, room=name))
                taken.append(hung[-1].bounds)
                break
        if not hung:
            return None
    return hung
