"""The judge of the suites must be able to say no."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from robomem.perception.vocabulary import load_vocabulary
from robomem.world import TrueObject
from robomem_sim.suites.matching import Verdict, judge_small_things

MUG = TrueObject("a", "mug", (1, 1, 0.8), (0.1, 0.1, 0.1), on="desk", small=True)


def remembered(label="mug", position=MUG.position, size=MUG.size, status="present"):
    return SimpleNamespace(label=label, position=position, size=size, status=status)


@pytest.mark.parametrize(
    ("objects", "verdict"),
    [
        ([remembered()], Verdict(named=["mug"])),
        ([remembered("vase")], Verdict(misnamed=["mug: vase"])),
        ([remembered(), remembered()], Verdict(named=["mug"], duplicates=["mug: mug"])),
        ([remembered(position=(1.2, 1, 0.8))], Verdict(missed=["mug"])),
        ([remembered("desk", size=(1, 1, 0.1))], Verdict(missed=["mug"])),
        ([], Verdict(missed=["mug"])),
    ],
)
def test_verdicts(objects, verdict):
    truth = [MUG, replace(MUG, id="b", on=None, inside="drawer", position=(0, 0, 0))]
    assert judge_small_things(truth, objects, load_vocabulary()) == verdict
