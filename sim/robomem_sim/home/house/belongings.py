"""Chooses a home's small things, and gives each its usual place."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from robomem_sim.home.catalog import BATHROOM, ROOMS, SMALL
from robomem_sim.home.house.floorplan import STUDIO
from robomem_sim.home.house.tabletops import Place, Surface, find_place
from robomem_sim.home.scene import Thing

PER_ROOM = (4, 6)  # in the open, at least and at most
PER_STUDIO = (6, 8)
ROUTINE_LABEL = "mug"  # every home has one, and just one


def belongs(label: str, surface: Surface) -> bool:
    """Whether people keep this kind of thing there."""
    kind, room = SMALL[label], surface.support.room
    rooms = set(ROOMS) - {BATHROOM} if room == STUDIO else {room}
    allowed = not surface.hidden or surface.support.label in kind.stored
    return allowed and not rooms.isdisjoint(kind.rooms)


def _appeal(surface: Surface) -> float:
    """Large tops gather more things. A drawer is as likely as a cupboard."""
    return 1.0 if surface.hidden else math.sqrt(surface.area)


class Belongings:
    """The small things of a home. `places` has the usual place of each, by its id."""

    def __init__(self, rng: Generator, ids: Iterator[str], surfaces: Sequence[Surface]) -> None:
        self._rng, self._ids = rng, ids
        self.surfaces = surfaces
        self.things: list[Thing] = []
        self.places: dict[str, Place] = {}

    def stock(self, rooms: Sequence[str]) -> bool:
        """Fill the rooms and their containers. False if some room has too little space."""
        tops = [surface for surface in self.surfaces if not surface.hidden]
        if not self._keep(self._new(ROUTINE_LABEL), tops):
            return False
        by_room = {room: [top for top in tops if top.support.room == room] for room in rooms}
        for room in self._rng.permutation(rooms)[: len(rooms) // 3 + 1]:
            if not self._add_twins(by_room[room], tops):
                return False
        for room, here in by_room.items():
            least, most = PER_STUDIO if room == STUDIO else PER_ROOM
            if self._fill(here, int(self._rng.integers(least, most + 1))) < least:
                return False
        self._fill([surface for surface in self.surfaces if surface.hidden], len(rooms) + 1)
        return True

    def add_visitors(self, count: int) -> None:
        """Things that have no usual place, as they are mostly elsewhere."""
        tops = [surface for surface in self.surfaces if not surface.hidden]
        labels = [label for label in self._labels(tops) if SMALL[label].portable]
        self.things += [self._new(label) for label in labels[:count]]

    def _fill(self, surfaces: Sequence[Surface], wanted: int) -> int:
        for label in self._labels(surfaces):
            if self._count(surfaces) < wanted:
                self._keep(self._new(label), surfaces)
        return self._count(surfaces)

    def _add_twins(self, here: Sequence[Surface], anywhere: Sequence[Surface]) -> bool:
        """Two things with one model: the first on one of the surfaces `here`."""
        for label in self._labels(here):
            if SMALL[label].twins and self._keep(first := self._new(label), here):
                return self._keep(replace(first, id=next(self._ids)), anywhere)
        return False

    def _count(self, surfaces: Sequence[Surface]) -> int:
        return sum(place.surface in surfaces for place in self.places.values())

    def _labels(self, surfaces: Sequence[Surface]) -> list[str]:
        """What belongs on any of these, shuffled, with the kinds that the home lacks first."""
        had = Counter(thing.label for thing in self.things)
        labels = [str(label) for label in self._rng.permutation(list(SMALL))]
        fitting = [label for label in labels if any(belongs(label, s) for s in surfaces)]
        return sorted((label for label in fitting if label != ROUTINE_LABEL), key=had.__getitem__)

    def _new(self, label: str) -> Thing:
        kind = SMALL[label]
        model = kind.build(self._rng)
        return Thing(next(self._ids), label, model, np.eye(4), small=True, portable=kind.portable)

    def _keep(self, thing: Thing, surfaces: Sequence[Surface]) -> bool:
        """Give a thing a usual place, trying the larger and emptier pieces of furniture first."""
        load = Counter(place.surface.support.id for place in self.places.values())
        for surface in sorted(
            (surface for surface in surfaces if belongs(thing.label, surface)),
            key=lambda s: (load[s.support.id] + self._rng.uniform(0.2, 1)) / _appeal(s),
        ):
            if place := find_place(self._rng, thing.model, surface, self.places.values()):
                self.things.append(place.holding(thing, surface.support))
                self.places[thing.id] = place
                return True
        return False
