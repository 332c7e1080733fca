"""What the residents do and when, from the seed alone.

Time runs in cycles of four weeks, each of which ends with everything tidied into its usual place.
So the home at any moment follows from the days of one cycle, however late the clock is.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from numpy.random import Generator

from robomem_sim.home.days.habits import Habit, Way, strays
from robomem_sim.home.house.belongings import belongs
from robomem_sim.home.house.builder import Home
from robomem_sim.home.house.tabletops import Place, Surface, find_place

HOUR_S = 3600.0
DAY_S = 24 * HOUR_S
CYCLE_DAYS = 28
CYCLE_S = CYCLE_DAYS * DAY_S
EPOCH_S = 1_772_409_600.0  # a cycle starts on Monday 2026-03-02 at 00:00 UTC
JITTER_H = 0.35  # either side of a habit's hour
WAKING_H = (9.25, 22.0)
TIDYING_H = 23.0
EXCEPTION_CHANCE = 0.08  # each of: not used today, taken somewhere else, left out overnight
WANDER_CHANCE = 0.5  # these are all for one thing on one day
VISIT_CHANCE = 0.3  # of arriving, and of leaving
OPEN_CHANCE = 0.2
SWITCH_CHANCE = 0.8
_WORK_SCREENS = ("monitor", "laptop")


@dataclass(frozen=True, eq=False)
class Put:
    """A thing is put at a place, or taken out of the home if that is None."""

    time: float
    id: str
    place: Place | None


@dataclass(frozen=True)
class Open:
    """A container is left with just these leaves open."""

    time: float
    id: str
    leaves: frozenset[int]


@dataclass(frozen=True)
class Switch:
    time: float
    id: str
    on: bool


Deed = Put | Open | Switch


class _Goal(Enum):
    USUAL = auto()
    NEAR_USUAL = auto()
    HAUNT = auto()
    ANYWHERE = auto()
    CONTAINER = auto()
    AWAY = auto()


def cycle_start(time: float) -> float:
    return EPOCH_S + (time - EPOCH_S) // CYCLE_S * CYCLE_S


class Schedule:
    """The deeds of every day, worked out as they are asked for."""

    def __init__(self, home: Home, seed: int) -> None:
        self._home, self._seed = home, seed
        self._first_day: int | None = None
        self._days: list[list[Deed]] = []
        self._places: dict[str, Place | None] = {}
        self._usual = {habit.thing.id: habit.usual for habit in home.habits}
        self._reserved = list(home.places.items())
        self._reserved += [(habit.thing.id, habit.haunt) for habit in home.habits if habit.haunt]

    def between(self, since: float, until: float) -> Iterator[Deed]:
        """The deeds with `since < time <= until`, in order."""
        first, last = (math.floor((time - EPOCH_S) / DAY_S) for time in (since, until))
        for day in range(first, last + 1):
            yield from (deed for deed in self._day(day) if since < deed.time <= until)

    def _day(self, day: int) -> list[Deed]:
        first_day = day - day % CYCLE_DAYS
        if first_day != self._first_day:
            self._first_day, self._days, self._places = first_day, [], dict(self._usual)
        while len(self._days) <= day - first_day:
            self._days.append(self._plan(first_day + len(self._days)))
        return self._days[day - first_day]

    def _plan(self, day: int) -> list[Deed]:
        rng = np.random.default_rng([self._seed, day % 2**32])
        midnight = EPOCH_S + day * DAY_S
        errands = [
            (hour, habit, goal)
            for habit in self._home.habits
            for hour, goal in self._errands(rng, habit, day)
        ]
        deeds = list(self._states(rng, day, midnight))
        for hour, habit, goal in sorted(errands, key=lambda errand: errand[0]):
            place = self._resolve(rng, habit, goal)
            self._places[habit.thing.id] = place
            deeds.append(Put(midnight + hour * HOUR_S, habit.thing.id, place))
        return sorted(deeds, key=lambda deed: deed.time)

    def _errands(self, rng: Generator, habit: Habit, day: int) -> Iterator[tuple[float, _Goal]]:
        """The hours at which a thing is handled on this day, and where it is meant to go."""
        last = day % CYCLE_DAYS == CYCLE_DAYS - 1
        out, back = habit.hours + rng.uniform(-JITTER_H, JITTER_H, 2)
        sometime, present = rng.uniform(*WAKING_H), self._places[habit.thing.id] is not None
        if habit.way is Way.ROUTINE:
            unused, astray, left_out = rng.random(3) < EXCEPTION_CHANCE
            if habit.strict or last or not unused:
                yield out, _Goal.ANYWHERE if astray else _Goal.HAUNT
                if habit.strict or last or not left_out:
                    yield back, _Goal.USUAL if last else _Goal.NEAR_USUAL
        elif habit.way is Way.COMMUTES:
            if day % 7 < 5 and rng.random() > EXCEPTION_CHANCE:
                yield out, _Goal.AWAY
                yield back, _Goal.ANYWHERE if rng.random() < 0.25 else _Goal.USUAL
        elif habit.way is Way.VISITS:
            if rng.random() < VISIT_CHANCE:
                yield sometime, _Goal.AWAY if present else _Goal.ANYWHERE
        elif rng.random() < WANDER_CHANCE:
            goals = (_Goal.ANYWHERE, _Goal.USUAL, _Goal.CONTAINER, _Goal.AWAY)
            yield sometime, goals[rng.choice(4, p=(0.55, 0.25, 0.12, 0.08))]
        if last:
            yield TIDYING_H + rng.uniform(0, 0.5), _Goal.USUAL

    def _resolve(self, rng: Generator, habit: Habit, goal: _Goal) -> Place | None:
        """A free place that meets the goal, or else the nearest thing to it."""
        thing, now = habit.thing, self._places[habit.thing.id]
        if goal in (_Goal.USUAL, _Goal.AWAY):
            return habit.usual if goal is _Goal.USUAL else None
        avoided = [place.surface for place in (now, habit.usual) if place]
        surfaces: list[Surface]
        if goal is _Goal.ANYWHERE:
            surfaces = strays(rng, thing, self._home.surfaces, *avoided)
            fallback = habit.haunt or now or habit.usual
        elif goal is _Goal.CONTAINER:
            surfaces = [s for s in self._home.surfaces if s.hidden and belongs(thing.label, s)]
            surfaces = sorted((s for s in surfaces if s not in avoided), key=lambda _: rng.random())
            fallback = now
        else:
            fallback = habit.haunt if goal is _Goal.HAUNT else habit.usual
            assert fallback is not None
            if now and now.surface is fallback.surface:
                return now
            surfaces = [fallback.surface]
        others = [
            place
            for owner, place in (*self._reserved, *self._places.items())
            if place and owner != thing.id
        ]
        places = (find_place(rng, thing.model, surface, others) for surface in surfaces)
        return next(filter(None, places), fallback)

    def _states(self, rng: Generator, day: int, midnight: float) -> Iterator[Deed]:
        """Containers stand open for some hours. Lamps are on in the evening, monitors by day."""
        for thing in self._home.scene.cast:
            if thing.model.leaves and rng.random() < OPEN_CHANCE:
                start = rng.uniform(*WAKING_H)
                end = min(start + rng.uniform(0.5, 8), TIDYING_H + rng.uniform(0, 0.9))
                leaf = int(rng.integers(len(thing.model.leaves)))
                yield Open(midnight + start * HOUR_S, thing.id, frozenset({leaf}))
                yield Open(midnight + end * HOUR_S, thing.id, frozenset())
            if thing.model.lit and rng.random() < SWITCH_CHANCE:
                hours = (
                    (9.7, 17.0) if thing.label in _WORK_SCREENS and day % 7 < 5 else (18.5, 23.0)
                )
                start, end = hours + rng.uniform(-JITTER_H, JITTER_H, 2)
                if rng.random() < EXCEPTION_CHANCE:
                    start = rng.uniform(WAKING_H[0], end - 1)
                yield Switch(midnight + start * HOUR_S, thing.id, True)
                yield Switch(midnight + end * HOUR_S, thing.id, False)
