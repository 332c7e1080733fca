"""A whole home from a seed. Whatever step finds no room starts the steps before it again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np
from numpy.random import Generator

from robomem_sim.home.catalog import LIVING
from robomem_sim.home.days.habits import Habit, form_habits
from robomem_sim.home.house import layout
from robomem_sim.home.house.belongings import Belongings
from robomem_sim.home.house.floorplan import STUDIO, draw_plan, room_names
from robomem_sim.home.house.groups import Furnisher, Group
from robomem_sim.home.house.layout import Layout
from robomem_sim.home.house.names import opaque_ids
from robomem_sim.home.house.shell import build_shell
from robomem_sim.home.house.tabletops import Place, Surface, surfaces
from robomem_sim.home.scene import Doorway, Room, Scene, Thing

ROOM_COUNTS = (3, 4, 5, 6)  # taken in turn by the seeds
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


@lru_cache(maxsize=8)
def build_home(seed: int, room_count: int | None, scrambled: bool) -> Home:
    """A home never changes, so worlds share it. Only its ids depend on `scrambled`."""
    rng, ids = np.random.default_rng(seed).spawn(1)[0], opaque_ids(seed, scrambled)
    names = room_names(rng, room_count or ROOM_COUNTS[seed % len(ROOM_COUNTS)])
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
        entrance = room.name in (LIVING, STUDIO)  # has the front door, and the robot's start
        ways = [doorway for doorway in doorways if index in doorway.rooms]
        bare = layout.empty(room, ways, START_CLEARANCE_M if entrance else 0.0)
        outer = [*([furnisher.front_door()] if entrance else []), furnisher.window()]
        for _ in range(TRIES_PER_ROOM):
            arranged: Layout | None = bare
            for group in essentials[index]:
                arranged = arranged and layout.add(rng, arranged, group)
            for group in outer:
                arranged = arranged and layout.add(rng, arranged, group, outside=rooms)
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
        name = arranged.room.name
        for group in islice(furnisher.extras(name, arranged.things), EXTRAS):
            arranged = layout.add(rng, arranged, group) or arranged
        if name in (LIVING, STUDIO):
            arranged = layout.add(rng, arranged, furnisher.window(), outside=rooms) or arranged
        for group in furnisher.pictures(name):
            arranged = layout.add(rng, arranged, group) or arranged
        things = arranged.things
        furniture += things
        tops += surfaces(things, arranged.standing_room())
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
