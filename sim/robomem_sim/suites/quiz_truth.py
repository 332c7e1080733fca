"""What questions are made from: a home's truth at each patrol, now and tomorrow, put into words."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import cached_property
from typing import TypeVar

from numpy.random import Generator

from robomem.world import TrueObject

_T = TypeVar("_T")
_PARTS = (12, "morning"), (17, "afternoon"), (24, "evening")


class UnfitError(Exception):
    """The draws so far make no question with one clear answer."""


@dataclass(frozen=True)
class Moment:
    time: float
    things: Mapping[str, TrueObject]

    @classmethod
    def of(cls, time: float, things: Sequence[TrueObject]) -> "Moment":
        return cls(time, {thing.id: thing for thing in things})

    @property
    def date(self) -> datetime:
        return datetime.fromtimestamp(self.time, timezone.utc)

    def shown(self, name: str) -> TrueObject:
        """A thing that is in the open."""
        if name not in self.things or self.things[name].inside:
            raise UnfitError
        return self.things[name]

    def top_of(self, name: str) -> TrueObject:
        return self.shown(self.shown(name).on or "")

    def is_on(self, name: str, top: TrueObject) -> bool:
        return name in self.things and self.things[name].on == top.id


@dataclass
class Truths:
    """`colors` and `materials` are by id, for the things that have a plain one."""

    patrols: Sequence[Moment]
    now: Moment
    tomorrow: Sequence[Moment]
    colors: Mapping[str, str]
    materials: Mapping[str, str]
    rng: Generator

    def pick(self, choices: Sequence[_T]) -> _T:
        if not choices:
            raise UnfitError
        return choices[int(self.rng.integers(len(choices)))]

    def toss(self) -> bool:
        return self.pick((True, False))

    @cached_property
    def cast(self) -> dict[str, TrueObject]:
        moments = *self.patrols, self.now, *self.tomorrow
        return {name: thing for moment in moments for name, thing in moment.things.items()}

    @cached_property
    def by_label(self) -> dict[str, list[TrueObject]]:
        groups = defaultdict(list)
        for thing in self.cast.values():
            groups[thing.label].append(thing)
        return dict(groups)

    def small_thing(self, restless: bool) -> TrueObject:
        """One with no namesake. Most things never move, so half the questions are `restless`."""
        things = [t for t, *namesakes in self.by_label.values() if t.small and not namesakes]
        return self.pick([t for t in things if not restless or self._moves(t.id)])

    def top(self) -> TrueObject:
        return self.cast[self.pick(sorted({thing.on for thing in self.cast.values() if thing.on}))]

    def called(self, thing: TrueObject) -> str:
        """Such as "the desk", or "the cabinet in the kitchen" if there are others."""
        namesakes = self.by_label[thing.label]
        if len(namesakes) == 1:
            return f"the {thing.label}"
        if sum(other.room == thing.room for other in namesakes) > 1:
            raise UnfitError
        return f"the {thing.label} in the {thing.room}"

    def day(self) -> int:
        """Not the first, whose weekday is today's."""
        return self.pick(range(1, len(self.patrols)))

    def when(self, day: int) -> str:
        date = self.patrols[day].date
        ago = (self.now.date.date() - date.date()).days
        part = next(name for end, name in _PARTS if date.hour < end)
        if ago == 1:
            return self.pick(("yesterday", f"yesterday {part}"))
        words = (
            f"on {date:%A}",
            f"on {date:%A} {part}",
            f"{ago} days ago",
            f"on {date:%B} {date.day}",
        )
        return self.pick(words)

    def weekday(self, day: int) -> str:
        return f"{self.patrols[day].date:%A}"

    def _moves(self, name: str) -> bool:
        seen = (moment.things.get(name) for moment in (*self.patrols, self.now))
        return len({thing and tuple(thing.position) for thing in seen}) > 1
