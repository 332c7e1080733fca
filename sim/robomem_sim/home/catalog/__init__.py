"""Every kind of thing in the home. A kind is a function from random numbers to a `Model`."""

from collections.abc import Callable
from dataclasses import dataclass

from numpy.random import Generator

from robomem_sim.home.catalog import (
    belongings,
    fittings,
    kitchenware,
    plants,
    seating,
    storage,
    switched,
    tables,
)
from robomem_sim.home.modelling.model import Model

KITCHEN, LIVING, BEDROOM = "kitchen", "living room", "bedroom"
OFFICE, BATHROOM, DINING = "office", "bathroom", "dining room"
ROOMS = (KITCHEN, LIVING, BEDROOM, OFFICE, BATHROOM, DINING)


@dataclass(frozen=True)
class Kind:
    """How to make a thing, and where it belongs."""

    build: Callable[[Generator], Model]
    rooms: tuple[str, ...]
    portable: bool = False
    """Whether residents carry it from place to place."""
    graspable: bool = False
    """Whether a parallel gripper that opens 10 cm can lift it."""
    twins: bool = False
    """Whether identical copies of it are natural."""
    stored: tuple[str, ...] = ()
    """The labels of the furniture that it may be kept inside."""


SMALL = {
    "alarm clock": Kind(belongings.alarm_clock, (BEDROOM,), True, True),
    "apple": Kind(kitchenware.apple, (KITCHEN, DINING), True, True, True, ("refrigerator",)),
    "banana": Kind(kitchenware.banana, (KITCHEN, DINING)),
    "book": Kind(belongings.book, (LIVING, BEDROOM, OFFICE)),
    "bowl": Kind(kitchenware.bowl, (KITCHEN, DINING), True, False, True, ("cabinet",)),
    "cactus": Kind(plants.cactus, (LIVING, OFFICE, BATHROOM)),
    "laptop": Kind(switched.laptop, (OFFICE, LIVING), True),
    "mug": Kind(kitchenware.mug, (KITCHEN, OFFICE), True, True, True, ("cabinet",)),
    "table lamp": Kind(switched.table_lamp, (BEDROOM, LIVING)),
    "teapot": Kind(kitchenware.teapot, (KITCHEN, DINING), True),
    "vase": Kind(belongings.vase, (LIVING, DINING)),
    "wine bottle": Kind(kitchenware.bottle, (KITCHEN, DINING), True, True, True),
}
SMALL_OBJECTS = SMALL

FURNITURE = {
    "armchair": Kind(seating.armchair, (LIVING, BEDROOM, OFFICE), twins=True),
    "bathtub": Kind(fittings.bathtub, (BATHROOM,)),
    "bed": Kind(seating.bed, (BEDROOM,)),
    "bookshelf": Kind(storage.bookshelf, (LIVING, OFFICE)),
    "cabinet": Kind(storage.cabinet, (KITCHEN, DINING, LIVING, OFFICE, BATHROOM)),
    "chair": Kind(seating.chair, (DINING, KITCHEN, OFFICE), twins=True),
    "chest of drawers": Kind(storage.chest_of_drawers, (BEDROOM, LIVING)),
    "coffee table": Kind(tables.coffee_table, (LIVING,)),
    "desk": Kind(tables.desk, (OFFICE, BEDROOM)),
    "dining table": Kind(tables.dining_table, (DINING, KITCHEN)),
    "floor lamp": Kind(switched.floor_lamp, (LIVING, BEDROOM, OFFICE, DINING)),
    "kitchen counter": Kind(fittings.kitchen_counter, (KITCHEN,)),
    "monitor": Kind(switched.monitor, (OFFICE,)),
    "nightstand": Kind(storage.nightstand, (BEDROOM,), twins=True),
    "potted plant": Kind(plants.floor_plant, (LIVING, DINING, OFFICE, BEDROOM)),
    "refrigerator": Kind(fittings.refrigerator, (KITCHEN,)),
    "side table": Kind(tables.side_table, (LIVING, DINING, BEDROOM)),
    "sink": Kind(fittings.sink, (KITCHEN, BATHROOM)),
    "sofa": Kind(seating.sofa, (LIVING,)),
    "television": Kind(switched.television, (LIVING, BEDROOM)),
    "toilet": Kind(fittings.toilet, (BATHROOM,)),
    "tv stand": Kind(storage.tv_stand, (LIVING,)),
    "wardrobe": Kind(storage.wardrobe, (BEDROOM,)),
}
