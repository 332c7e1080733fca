"""Every kind of thing in the home. A kind is a function from random numbers to a `Model`."""

from collections.abc import Callable
from dataclasses import dataclass

from numpy.random import Generator

from robomem_sim.home.catalog import belongings, kitchenware, plants
from robomem_sim.home.modelling.model import Model


@dataclass(frozen=True)
class Kind:
    """A kind of small object. Residents carry the `portable` ones from place to place."""

    build: Callable[[Generator], Model]
    portable: bool = False


# Books and bananas stay put: lying down they are too thin to stand out in a noisy depth picture.
SMALL_OBJECTS = {
    "alarm clock": Kind(belongings.alarm_clock, portable=True),
    "apple": Kind(kitchenware.apple, portable=True),
    "banana": Kind(kitchenware.banana),
    "book": Kind(belongings.book),
    "bottle": Kind(kitchenware.bottle, portable=True),
    "bowl": Kind(kitchenware.bowl, portable=True),
    "cactus": Kind(plants.cactus),
    "lamp": Kind(belongings.lamp),
    "laptop": Kind(belongings.laptop, portable=True),
    "mug": Kind(kitchenware.mug, portable=True),
    "teapot": Kind(kitchenware.teapot, portable=True),
    "vase": Kind(belongings.vase),
}
