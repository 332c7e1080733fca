"""Every kind of thing in the home. A kind is a function from random numbers to a `Model`."""

from collections.abc import Callable
from dataclasses import dataclass

from numpy.random import Generator

from robomem_sim.home.catalog import belongings, furniture, kitchenware, plants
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
    "laptop": Kind(belongings.laptop, (OFFICE, LIVING), True),
    "mug": Kind(kitchenware.mug, (KITCHEN, OFFICE), True, True, True, ("cabinet",)),
    "table lamp": Kind(belongings.lamp, (BEDROOM, LIVING)),
    "teapot": Kind(kitchenware.teapot, (KITCHEN, DINING), True),
    "vase": Kind(belongings.vase, (LIVING, DINING)),
    "wine bottle": Kind(kitchenware.bottle, (KITCHEN, DINING), True, True, True),
}
SMALL_OBJECTS = SMALL

FURNITURE = {
    "chair": Kind(furniture.chair, (DINING, KITCHEN, OFFICE), twins=True),
    "chest of drawers": Kind(furniture.chest_of_drawers, (BEDROOM, LIVING)),
    "coffee table": Kind(furniture.coffee_table, (LIVING,)),
    "desk": Kind(furniture.desk, (OFFICE, BEDROOM)),
    "dining table": Kind(furniture.dining_table, (DINING, KITCHEN)),
    "potted plant": Kind(plants.floor_plant, (LIVING, DINING, OFFICE, BEDROOM)),
    "sofa": Kind(furniture.sofa, (LIVING,)),
}
