"""The changes between one patrol and the next, and which reported ones stand for them."""

import math
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from robomem.geometry import Vector
from robomem.memory.changes import Change, Place
from robomem.world import TrueObject
from robomem_sim.suites.matching import Believed, is_at, pair
from robomem_sim.suites.week import Day

MIN_MOVE = 0.1  # metres; a shorter move need not be reported, and may be
_PLACES = "appeared", "moved", "disappeared"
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


def score(
    days: Sequence[Day],
    beliefs: Sequence[Sequence[Sequence[Believed]]],
    reported: Sequence[Reported],
    current_id: Callable[[str], str],
    details: dict[str, Any],
) -> dict[str, Any]:
    """`beliefs` holds the objects at each check of each day."""
    truth = list(true_changes([day.truth for day in days]))
    counts = tally(truth, reported)
    ids = [
        {day.truth[i].id: seen[-1][j].id for i, j in pair(day.truth, seen[-1]).items()}
        for day, seen in zip(days, beliefs, strict=True)
    ]
    moves = [
        (change, ids[change.day - 1][change.old.id], ids[change.day].get(change.old.id))
        for change in truth
        if change.kind == "moved"
        and change.required
        and change.old
        and change.old.id in ids[change.day - 1]
    ]
    lost = [change for change, old, new in moves if not new or current_id(old) != current_id(new)]
    gone = []
    for day in range(1, len(days)):
        left = {c.old.id for c in truth if c.day == day and c.kind != "state" and c.old}
        for objects in beliefs[day]:
            missing = {thing.id for thing in objects if thing.status == "missing"}
            gone += [seen in missing for name, seen in ids[day - 1].items() if name not in left]
    details |= {"missed": counts.missed, "false": counts.false, "lost_identity": lost}
    return {
        "change_f1": counts.f1(),
        "place_f1": counts.f1(*_PLACES),
        "state_f1": counts.f1("state"),
        "identity": (len(moves) - len(lost), len(moves)),
        "false_missing": (sum(gone), len(gone)),
    }


def as_reported(change: Change, days: Sequence[Day]) -> Reported:
    day = bisect([day.start for day in days], change.before.timestamp()) - 1
    if isinstance(change.to, dict):
        (state,) = change.to.items()
        return Reported(day, change.kind, change.object.label, None, change.object.position, state)
    old, new = (at.position if isinstance(at, Place) else None for at in (change.from_, change.to))
    return Reported(day, change.kind, change.object.label, old, new)


def _fits(thing: TrueObject | None, position: Vector | None) -> bool:
    """A thing in a container may be told as away, or as there."""
    if thing is None or position is None:
        return position is None and (thing is None or thing.inside is not None)
    return is_at(thing, position, _IN_A_CONTAINER if thing.inside else 0.05 if thing.small else 0.3)
