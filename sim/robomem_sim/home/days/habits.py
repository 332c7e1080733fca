"""What the residents tend to do with each small thing. Most things they leave alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from numpy.random import Generator

from robomem_sim.home.catalog import BATHROOM
from robomem_sim.home.house.belongings import ROUTINE_LABEL, Belongings, belongs
from robomem_sim.home.house.tabletops import Place, Surface, find_place
from robomem_sim.home.scene import Thing

ROUTINE_SHARE = 0.2  # of the portable things
WANDERING_SHARE = 0.25
COMMUTING_SHARE = 0.6  # of the things that people take to work
_TAKEN_TO_WORK = ("laptop", "headphones")
_USED_AT = ("desk", "coffee table", "dining table")


class Way(Enum):
    ROUTINE = auto()
    """Goes to its haunt and back each day, with exceptions."""
    WANDERS = auto()
    """Is left anywhere, put away, or lent out."""
    COMMUTES = auto()
    """Is out of the home on working days."""
    VISITS = auto()
    """Arrives now and then, and stays for some days."""


@dataclass(frozen=True, eq=False)
class Habit:
    """No other thing is ever put at its `usual` place or its `haunt`, so both are always free."""

    thing: Thing
    way: Way
    usual: Place | None
    hours: tuple[float, float] = (0.0, 0.0)
    """When it sets out, and when it comes back."""
    haunt: Place | None = None
    strict: bool = False
    """Whether no day goes by without its setting out and coming back."""


def form_habits(rng: Generator, belongings: Belongings) -> list[Habit] | None:
    """None if the mug has nowhere to go."""
    habits, reserved = [], list(belongings.places.values())
    for thing in belongings.things:
        usual, draw = belongings.places.get(thing.id), rng.random()
        strict = thing.label == ROUTINE_LABEL
        if usual is None:
            habits.append(Habit(thing, Way.VISITS, None))
        elif not thing.portable:
            continue
        elif thing.label in _TAKEN_TO_WORK and rng.random() < COMMUTING_SHARE:
            habits.append(Habit(thing, Way.COMMUTES, usual, (9.6, rng.uniform(17, 19))))
        elif strict or draw < ROUTINE_SHARE:
            tops = strays(rng, thing, belongings.surfaces, usual.surface)
            if strict:
                tops.sort(key=lambda top: (*_USED_AT, top.support.label).index(top.support.label))
            places = (find_place(rng, thing.model, top, reserved) for top in tops)
            if haunt := next(filter(None, places), None):
                hours = 9.6 if strict else rng.uniform(10, 15), rng.uniform(17, 21)
                habits.append(Habit(thing, Way.ROUTINE, usual, hours, haunt, strict))
                reserved.append(haunt)
            elif strict:
                return None
        elif draw < ROUTINE_SHARE + WANDERING_SHARE:
            habits.append(Habit(thing, Way.WANDERS, usual))
    return habits


def strays(
    rng: Generator, thing: Thing, surfaces: Sequence[Surface], *avoided: Surface
) -> list[Surface]:
    """The open tops of other furniture where a thing may be left, the likelier ones first."""
    supports = {surface.support.id for surface in avoided}
    tops = [
        surface
        for surface in surfaces
        if not surface.hidden
        and surface.support.id not in supports
        and (surface.support.room != BATHROOM or belongs(thing.label, surface))
    ]
    return sorted(tops, key=lambda top: rng.random() - 0.5 * belongs(thing.label, top))
