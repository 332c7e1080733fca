"""Which remembered object stands for which real one. Labels play no part in the pairing."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from robomem.memory.objects import Object
from robomem.perception.vocabulary import Vocabulary
from robomem.world import TrueObject

_SLACK = 0.05  # metres round a true box within which an object's centre must lie
_LARGER = 2.0  # an object over this many times the size is what the thing stands on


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
    misfits = np.array([[_misfit(t, o) for o in objects] for t in things]).reshape(len(things), -1)
    present = np.array([o.status == "present" for o in objects], bool)
    costs = np.where(np.isfinite(misfits) & present, misfits, 1e6)
    pairs = {i: j for i, j in zip(*linear_sum_assignment(costs), strict=True) if costs[i, j] < 1e6}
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


def _misfit(thing: TrueObject, remembered: Object) -> float:
    off = np.abs(np.subtract(remembered.position, thing.position))
    inside = (off <= np.divide(thing.size, 2) + _SLACK).all()
    if not inside or max(remembered.size) > _LARGER * max(thing.size) + _SLACK:
        return np.inf
    return float(np.linalg.norm(off) + np.linalg.norm(np.subtract(remembered.size, thing.size)) / 2)
