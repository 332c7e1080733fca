"""Every kind of thing in the home. A kind is a function from random numbers to a `Model`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from numpy.random import Generator

from robomem_sim.home.catalog import (
    belongings,
    fittings,
    food,
    groceries,
    kitchenware,
    ornaments,
    plants,
    seating,
    storage,
    switched,
    tables,
    toiletries,
    toys,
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


_FRIDGE, _CABINET, _WARDROBE = ("refrigerator",), ("cabinet",), ("wardrobe",)
_LARDER = ("refrigerator", "cabinet")
_DRAWERS = ("nightstand", "chest of drawers", "cabinet")
_carried = partial(Kind, portable=True)
_gripped = partial(Kind, portable=True, graspable=True)

SMALL = {
    "alarm clock": _gripped(belongings.alarm_clock, (BEDROOM,)),
    "apple": _gripped(food.apple, (KITCHEN, DINING), twins=True, stored=_FRIDGE),
    "banana": _gripped(food.banana, (KITCHEN, DINING), twins=True),
    "bell pepper": _gripped(food.bell_pepper, (KITCHEN,), twins=True, stored=_FRIDGE),
    "book": _carried(belongings.book, (LIVING, BEDROOM, OFFICE), stored=_CABINET),
    "bowl": _gripped(kitchenware.bowl, (KITCHEN, DINING), twins=True, stored=_CABINET),
    "bread": _carried(food.bread, (KITCHEN, DINING), stored=_CABINET),
    "cactus": Kind(plants.cactus, (LIVING, OFFICE, BATHROOM)),
    "camera": _gripped(belongings.camera, (LIVING, OFFICE, BEDROOM), stored=_DRAWERS),
    "candle": _gripped(ornaments.candle, (LIVING, DINING, BATHROOM, BEDROOM), twins=True),
    "cap": _carried(belongings.cap, (BEDROOM, LIVING), stored=_WARDROBE),
    "cereal box": _gripped(groceries.cereal_box, (KITCHEN, DINING), stored=_CABINET),
    "cooking pot": _carried(kitchenware.cooking_pot, (KITCHEN, DINING), stored=_CABINET),
    "dumbbell": _gripped(toys.dumbbell, (BEDROOM, LIVING), twins=True, stored=_WARDROBE),
    "first aid kit": _gripped(toiletries.first_aid_kit, (BATHROOM, KITCHEN), stored=_CABINET),
    "football": _carried(toys.football, (BEDROOM, LIVING), stored=_WARDROBE),
    "globe": Kind(ornaments.globe, (OFFICE, LIVING)),
    "headphones": _carried(belongings.headphones, (OFFICE, BEDROOM, LIVING), stored=_DRAWERS),
    "jar": _gripped(groceries.jar, (KITCHEN, DINING), twins=True, stored=_LARDER),
    "kettle": Kind(kitchenware.kettle, (KITCHEN,)),
    "laptop": _carried(switched.laptop, (OFFICE, LIVING, DINING)),
    "lemon": _gripped(food.lemon, (KITCHEN, DINING), twins=True, stored=_FRIDGE),
    "milk carton": _gripped(groceries.milk_carton, (KITCHEN, DINING), twins=True, stored=_FRIDGE),
    "mug": _gripped(
        kitchenware.mug, (KITCHEN, OFFICE, DINING, LIVING), twins=True, stored=_CABINET
    ),
    "orange": _gripped(food.orange, (KITCHEN, DINING), twins=True, stored=_FRIDGE),
    "paper cup": _gripped(groceries.paper_cup, (OFFICE, KITCHEN), twins=True),
    "pear": _gripped(food.pear, (KITCHEN, DINING), twins=True, stored=_FRIDGE),
    "pen holder": _gripped(belongings.pen_holder, (OFFICE,)),
    "pepper mill": _gripped(kitchenware.pepper_mill, (KITCHEN, DINING), stored=_CABINET),
    "photo frame": Kind(ornaments.photo_frame, (LIVING, BEDROOM, OFFICE)),
    "piggy bank": Kind(toys.piggy_bank, (BEDROOM, OFFICE)),
    "pill bottle": _gripped(
        toiletries.pill_bottle, (BATHROOM, BEDROOM), twins=True, stored=_DRAWERS
    ),
    "pineapple": _carried(food.pineapple, (KITCHEN, DINING)),
    "puzzle cube": _gripped(toys.puzzle_cube, (LIVING, OFFICE, BEDROOM), stored=_DRAWERS),
    "radio": _carried(belongings.radio, (LIVING, KITCHEN, BEDROOM)),
    "rubber duck": _gripped(toys.rubber_duck, (BATHROOM,), twins=True, stored=_CABINET),
    "shampoo bottle": _gripped(toiletries.shampoo_bottle, (BATHROOM,), twins=True, stored=_CABINET),
    "soap bottle": _gripped(
        toiletries.soap_bottle, (BATHROOM, KITCHEN), twins=True, stored=_CABINET
    ),
    "soda can": _gripped(groceries.soda_can, (KITCHEN, LIVING, OFFICE), twins=True, stored=_FRIDGE),
    "sponge": _gripped(kitchenware.sponge, (KITCHEN, BATHROOM), twins=True, stored=_CABINET),
    "spray bottle": _gripped(toiletries.spray_bottle, (BATHROOM, KITCHEN), stored=_CABINET),
    "spray can": _gripped(toiletries.spray_can, (BATHROOM, BEDROOM), stored=_CABINET),
    "stapler": _gripped(belongings.stapler, (OFFICE,), stored=_DRAWERS),
    "table lamp": Kind(switched.table_lamp, (BEDROOM, LIVING, OFFICE), twins=True),
    "teapot": _carried(kitchenware.teapot, (KITCHEN, DINING), stored=_CABINET),
    "teddy bear": _carried(toys.teddy_bear, (BEDROOM, LIVING), stored=_WARDROBE),
    "tin can": _gripped(groceries.tin_can, (KITCHEN,), twins=True, stored=_CABINET),
    "tissue box": _carried(
        toiletries.tissue_box, (BATHROOM, BEDROOM, LIVING), twins=True, stored=_CABINET
    ),
    "toaster": Kind(kitchenware.toaster, (KITCHEN,)),
    "toilet paper": _carried(toiletries.toilet_paper, (BATHROOM,), twins=True, stored=_CABINET),
    "toy car": _gripped(toys.toy_car, (LIVING, BEDROOM), stored=_DRAWERS),
    "trophy": _gripped(ornaments.trophy, (OFFICE, LIVING, BEDROOM)),
    "vase": Kind(ornaments.vase, (LIVING, DINING), twins=True),
    "water bottle": _gripped(
        groceries.water_bottle, (KITCHEN, OFFICE, BEDROOM), twins=True, stored=_FRIDGE
    ),
    "wine bottle": _gripped(groceries.wine_bottle, (KITCHEN, DINING), twins=True, stored=_LARDER),
}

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
