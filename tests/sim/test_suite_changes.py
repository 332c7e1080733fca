"""The changes suite's scoring and baselines, on cases worked out by hand."""

from dataclasses import replace

import numpy as np
import pytest

from robomem.world import TrueObject
from robomem_sim.suites.change_baselines import AppearanceAndProbe, Kept, OverlapAndCosine
from robomem_sim.suites.change_scores import Reported, score, tally, true_changes
from robomem_sim.suites.week import Day
from stage import DESK, MUG, shoot

A, B, C = (0, 0, 1), (2, 0, 1), (4, 0, 1)
CUP = TrueObject("cup", "mug", A, (0.1, 0.1, 0.1), "desk", small=True)
LAMP = TrueObject("lamp", "floor lamp", C, (0.4, 0.4, 1.5), None, state={"on": False})
DAYS = [[CUP, LAMP], [replace(CUP, position=B), replace(LAMP, state={"on": True})]]
MOVE, LIT = Reported(1, "moved", "", A, B), Reported(1, "state", "", None, C, ("on", True))


@pytest.mark.parametrize(
    ("reported", "f1"),
    [
        ([MOVE, LIT], (4, 4)),
        ([], (0, 2)),
        ([MOVE, MOVE, LIT], (4, 5)),
        ([replace(MOVE, day=2), replace(LIT, state=("on", False))], (0, 4)),
        ([replace(MOVE, to=(2.2, 0, 1)), LIT], (2, 4)),
        ([replace(MOVE, to=None), replace(MOVE, from_=None), LIT], (2, 5)),
    ],
    ids=["right", "silent", "twice", "wrong day and state", "wrong place", "move not linked"],
)
def test_f1(reported, f1):
    assert tally(list(true_changes(DAYS)), reported).f1() == f1


@pytest.mark.parametrize("to", [B, None])
def test_a_thing_put_in_a_container_may_be_told_either_way(to):
    truth = list(true_changes([[CUP], [replace(CUP, position=B, inside="drawer")]]))
    assert tally(truth, [replace(MOVE, to=to)]).f1() == (2, 2)
    assert tally(truth, []).f1() == (0, 1)


def kept(name, position, side=0.1, embedding=(1, 0), **fields):
    corners = np.add(position, [[-side / 2], [side / 2]])
    return Kept("mug", corners, np.array(embedding, float), name, **fields)


@pytest.mark.parametrize(("second", "identity"), [("1", (1, 1)), ("2", (0, 1))])
def test_identity_and_false_missing(second, identity):
    lamp = kept("lamp", C, side=1.0)
    beliefs = [
        [[kept("1", A), lamp]],
        [[replace(lamp, status="missing")], [kept(second, B), lamp]],
    ]
    days = [Day(start, 2, truth) for start, truth in enumerate(DAYS)]
    values = score(days, beliefs, [], lambda name: name, {})
    assert (values["identity"], values["false_missing"]) == (identity, (1, 2))


def test_overlap_merging_keeps_a_moved_thing_twice():
    baseline, frame = OverlapAndCosine(threshold=1.2, min_views=1), shoot([DESK], 0)
    for position in (A, A, B):
        baseline.observe(frame, [kept("", position)])
    assert [thing.views for thing in baseline.objects()] == [2, 1]


def test_the_probe_misses_a_thing_and_appearance_finds_it_again():
    baseline = AppearanceAndProbe(threshold=0.8, min_views=1, beyond=0.05)
    baseline.observe(shoot([DESK, MUG], 0), [kept("", MUG.centre)])
    statuses = []
    for blocks in ([DESK, MUG], [DESK, MUG], [DESK], [DESK]):
        baseline.observe(shoot(blocks, 1), [])
        statuses += [thing.status for thing in baseline.objects()]
    assert statuses == ["present"] * 3 + ["missing"]
    baseline.observe(shoot([DESK], 2), [kept("", B), kept("", C, embedding=(0, 1))])
    assert [(t.status, t.views) for t in baseline.objects()] == [("present", 2), ("present", 1)]
