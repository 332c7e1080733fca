"""Which remembered object stands for which real one. Labels play no part in the pairing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from scipy.optimize import linear_sum_assignment

from robomem.geometry import Array, Vector
from robomem.memory.objects import Object
from robomem.perception.vocabulary import Vocabulary
from robomem.world import TrueObject

_SLACK = 0.05  # metres round a true box within which an object's centre must lie
_LARGER = 2.0  # an object over this many times the size is what the thing stands on


class Believed(Protocol):
    """An object of ours, or of a baseline's."""

    @property
    def id(self) -> str: ...
    @property
    def position(self) -> Vector: ...
    @property
    def size(self) -> Vector: ...
    @property
    def status(self) -> str: ...


@dataclass(frozen=True)
class Verdict:
    """True labels, by what became of each thing. "mug: vase" is a mug remembered as a vase."""

    named: list[str] = field(default_factory=list)
    misnamed: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    duplicates: list[str] = field(default_factory=list)


def judge_small_things(
    truth: Sequence[TrueObject], objects: Sequence[Object], vocabulary: Vocabulary
) -> Verdict:
    """Pair the small things in the open with objects, one to one.

    A name is right if it is the true one, a synonym, or a sort of it. An unpaired object in a small
    thing's place is a duplicate, even if it is believed missing.
    """
    things = [thing for thing in truth if thing.small and thing.inside is None]
    misfits, pairs = _misfits(things, objects), pair(things, objects)
    verdict = Verdict()
    for i, thing in enumerate(things):
        if i not in pairs:
            verdict.missed.append(thing.label)
        elif vocabulary.covers(thing.label, objects[pairs[i]].label):
            verdict.named.append(thing.label)
        else:
            verdict.misnamed.append(f"{thing.label}: {objects[pairs[i]].label}")
    for j, extra in enumerate(objects):
        if j not in pairs.values() and np.isfinite(misfits[:, j]).any():
            verdict.duplicates.append(f"{things[misfits[:, j].argmin()].label}: {extra.label}")
    return verdict


def pair(things: Sequence[TrueObject], objects: Sequence[Believed]) -> dict[int, int]:
    """The index of each thing's object, among those that are believed present."""
    misfits = _misfits(things, objects)
    present = np.array([o.status == "present" for o in objects], bool)
    costs = np.where(np.isfinite(misfits) & present, misfits, 1e6)
    return {i: j for i, j in zip(*linear_sum_assignment(costs), strict=True) if costs[i, j] < 1e6}


def is_at(thing: TrueObject, position: Vector, slack: float = _SLACK) -> bool:
    off = np.abs(np.subtract(position, thing.position))
    return bool((off <= np.divide(thing.size, 2) + slack).all())


def _misfits(things: Sequence[TrueObject], objects: Sequence[Believed]) -> Array:
    misfits = [[_misfit(thing, remembered) for remembered in objects] for thing in things]
    return np.reshape(misfits, (len(things), len(objects)))


def _misfit(thing: TrueObject, remembered: Believed) -> float:
    ratio = (max(remembered.size) - _SLACK) / max(thing.size)
    # Furniture is not the small thing that stands in it.
    if (
        not is_at(thing, remembered.position)
        or ratio > _LARGER
        or (not thing.small and ratio < 0.3)
    ):
        return np.inf
    return (
        math.dist(remembered.position, thing.position) + math.dist(remembered.size, thing.size) / 2
    )
