"""A whole home from a seed. Whatever step finds no room starts the steps before it again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.random import Generator

from robomem_sim.home.catalog import KITCHEN, LIVING
from robomem_sim.home.days.habits import Habit, form_habits
from robomem_sim.home.house import layout
from robomem_sim.home.house.belongings import Belongings
from robomem_sim.home.house.floorplan import STUDIO, draw_plan, room_names
from robomem_sim.home.house.groups import Furnisher, Group
from robomem_sim.home.house.hangings import hang
from robomem_sim.home.house.layout import Layout
from robomem_sim.home.house.shell import build_shell
from robomem_sim.home.house.tabletops import Place, Surface, surfaces
from robomem_sim.home.scene import Doorway, Room, Scene, Thing

START_CLEARANCE_M = 0.76  # half a metre of free floor all round the base
EXTRAS = 4  # the most groups that are tried in a room besides its essentials
TRIES_PER_ROOM = 12
PLANS_PER_FURNITURE = 8
MAX_PLANS = 400


@dataclass(frozen=True, eq=False)
class Home:
    """A home with everything in its usual place, shut and switched off, and how it is lived in."""

    scene: Scene
    surfaces: Sequence[Surface]
    places: Mapping[str, Place]
    """The usual place of each small thing that has one, by its id."""
    habits: Sequence[Habit]


def build_home(rng: Generator, room_count: int, ids: Iterator[str]) -> Home:
    names = room_names(rng, room_count)
    furnisher = Furnisher(rng, ids, names)
    for attempt in range(MAX_PLANS):
        if attempt % PLANS_PER_FURNITURE == 0:  # modelling costs more than arranging
            essentials = [furnisher.essentials(name) for name in names]
        rooms, doorways = draw_plan(rng, names, ids)
        layouts = _arrange(rng, furnisher, rooms, doorways, essentials)
        if layouts and (home := _move_in(rng, furnisher, ids, layouts, doorways)):
            return home
    raise RuntimeError("The catalog's furniture does not fit into the rooms.")


def _arrange(
    rng: Generator,
    furnisher: Furnisher,
    rooms: Sequence[Room],
    doorways: Sequence[Doorway],
    essentials: Sequence[Sequence[Group]],
) -> list[Layout] | None:
    """Every room with its essentials, or None if one cannot take them."""
    layouts = []
    for index, room in enumerate(rooms):
        open_space = START_CLEARANCE_M if room.name in (KITCHEN, STUDIO) else 0.0
        bare = layout.empty(room, [way for way in doorways if index in way.rooms], open_space)
        door = furnisher.front_door() if room.name in (LIVING, STUDIO) else None
        for _ in range(TRIES_PER_ROOM):
            arranged: Layout | None = bare
            for group in essentials[index]:
                arranged = arranged and layout.add(rng, arranged, group)
            if arranged and door:
                arranged = layout.add(rng, arranged, door, outside=rooms)
            if arranged:
                layouts.append(arranged)
                break
        else:
            return None
    return layouts


def _move_in(
    rng: Generator,
    furnisher: Furnisher,
    ids: Iterator[str],
    layouts: Sequence[Layout],
    doorways: tuple[Doorway, ...],
) -> Home | None:
    """Add the rest of the furniture, what hangs on the walls, and the small things."""
    rooms = tuple(arranged.room for arranged in layouts)
    furniture: list[Thing] = []
    tops: list[Surface] = []
    for arranged in layouts:
        for group in islice(furnisher.extras(arranged.room.name, arranged.things), EXTRAS):
            arranged = layout.add(rng, arranged, group) or arranged
        hung = hang(rng, furnisher, arranged, rooms)
        if hung is None:
            return None
        things = [*arranged.things, *hung]
        furniture += things
        tops += surfaces(things, arranged.cells[::2, ::2][arranged.reached[::2, ::2]])
        if arranged.open_space:
            x, y = arranged.cells.reshape(-1, 2)[arranged.clearance.argmax()]
    belongings = Belongings(rng, ids, tops)
    if not belongings.stock([room.name for room in rooms]):
        return None
    belongings.add_visitors(1 + len(rooms) // 2)
    habits = form_habits(rng, belongings)
    if habits is None:
        return None
    scene = Scene(
        build_shell(rng, rooms, doorways, furniture),
        (*furniture, *(thing for thing in belongings.things if thing.id in belongings.places)),
        (float(x), float(y), rng.uniform(-np.pi, np.pi)),
        rooms,
        doorways,
        cast=(*furniture, *belongings.things),
    )
    return Home(scene, tops, belongings.places, habits)
