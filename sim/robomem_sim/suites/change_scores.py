"""The changes between one patrol and the next, and which reported ones stand for them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from scipy.optimize import linear_sum_assignment

from robomem.geometry import Vector
from robomem.world import TrueObject
from robomem_sim.suites.matching import is_at

MIN_MOVE = 0.1  # metres; a shorter move need not be reported, and may be
_IN_A_CONTAINER = 0.5  # metres by which a drawer's contents slide


@dataclass(frozen=True)
class Reported:
    """A change as a memory tells it. A change of `state` has its object's position as `to`."""

    day: int
    kind: str
    label: str
    from_: Vector | None
    to: Vector | None
    state: tuple[str, bool] | None = None


@dataclass(frozen=True)
class TrueChange:
    """`kind` is how it looks from outside: what is put in a container has disappeared."""

    day: int
    kind: str
    old: TrueObject | None
    new: TrueObject | None
    state: tuple[str, bool] | None = None
    required: bool = True

    def is_told_by(self, told: Reported) -> bool:
        if (self.day, self.state) != (told.day, told.state):
            return False
        return _fits(self.new, told.to) and (bool(self.state) or _fits(self.old, told.from_))


@dataclass(frozen=True)
class Tally:
    right: list[TrueChange] = field(default_factory=list)
    missed: list[TrueChange] = field(default_factory=list)
    false: list[Reported] = field(default_factory=list)

    def f1(self, *kinds: str) -> tuple[int, int]:
        """Its numerator and denominator, for some kinds or for all."""
        right, missed, false = (
            sum(not kinds or change.kind in kinds for change in changes)
            for changes in (self.right, self.missed, self.false)
        )
        return 2 * right, 2 * right + missed + false


def true_changes(days: Sequence[Sequence[TrueObject]]) -> Iterator[TrueChange]:
    """What differs between the truth at each patrol and at the one before."""
    shown: dict[str, TrueObject] = {}  # each thing as it last was in the open
    for day, (before, after) in enumerate(pairwise(days), start=1):
        olds, news = ({thing.id: thing for thing in things} for things in (before, after))
        shown |= {thing.id: thing for thing in before if not thing.inside}
        for name in olds | news:
            old, new = olds.get(name), news.get(name)
            was, now = (thing is not None and not thing.inside for thing in (old, new))
            way = math.dist(old.position, new.position) if old and new else math.inf
            if way > 0 and not (old and new and old.inside and old.inside == new.inside):
                kind = "moved" if was == now else "appeared" if now else "disappeared"
                yield TrueChange(day, kind, old, new, required=(was or now) and way >= MIN_MOVE)
            if new and now and name in shown:
                for state in new.state.items() - shown[name].state.items():
                    yield TrueChange(day, "state", old, new, state)


def tally(truth: Sequence[TrueChange], reported: Sequence[Reported]) -> Tally:
    """Pair them one to one: on the same day, with both ends in the true places."""
    fits = np.reshape(
        [
            [change.is_told_by(told) * (1 + change.required) for told in reported]
            for change in truth
        ],
        (len(truth), len(reported)),
    )
    pairs = {i: j for i, j in zip(*linear_sum_assignment(fits, True), strict=True) if fits[i, j]}
    return Tally(
        [change for i, change in enumerate(truth) if change.required and i in pairs],
        [change for i, change in enumerate(truth) if change.required and i not in pairs],
        [told for j, told in enumerate(reported) if j not in pairs.values()],
    )


def _fits(thing: TrueObject | None, position: Vector | None) -> bool:
    """A thing in a container may be told as away, or as there."""
    if thing is None or position is None:
        return position is None and (thing is None or thing.inside is not None)
    return is_at(thing, position, _IN_A_CONTAINER if thing.inside else 0.05 if thing.small else 0.3)
