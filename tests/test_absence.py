"""Things that go, move or are merely out of sight."""

from dataclasses import replace

import numpy as np
import pytest

from robomem.geometry import rigid
from stage import (
    BOOK,
    COLORS,
    DESK,
    MUG,
    ROOM,
    SIDEBOARD,
    START,
    Block,
    glance,
    labelled,
    show,
    tour,
)

WITHOUT = (DESK, SIDEBOARD, BOOK)
MOVED = (*WITHOUT, MUG.at(-1.4, 0.1, 0.6))
LATER = 3600


@pytest.fixture
def mug(memory):
    show(memory, tour(ROOM))
    return labelled(memory, "mug")[0]


def missing(memory):
    return [thing.label for thing in memory.objects() if thing.status == "missing"]


def test_a_thing_whose_place_is_seen_through_is_missing(memory, mug):
    show(memory, tour(WITHOUT, LATER))
    gone = memory.get(mug.id)
    assert missing(memory) == ["mug"]
    assert (gone.position, gone.last_seen) == (mug.position, mug.last_seen)
    assert gone.last_checked.timestamp() >= START + LATER
    assert [e.time.hour for e in memory.evidence(mug.id)] == [9, 10]


def test_one_empty_look_is_not_enough(memory, mug):
    show(memory, glance(WITHOUT, LATER)[:1])
    assert missing(memory) == []


def no_depth_at_the_mug(time):
    for frame in glance(ROOM, time):
        yield replace(frame, depth=frame.depth * (frame.color != COLORS["mug"]).any(axis=-1))


def jumped(time):
    for frame in glance(ROOM, time):
        yield replace(
            frame, world_from_camera=rigid(np.eye(3), (0, 0.2, 0.3)) @ frame.world_from_camera
        )


@pytest.mark.parametrize(
    "frames",
    [
        glance(WITHOUT, LATER, yaw=180),
        glance((*WITHOUT, Block("cardboard box", (1.22, 0.22, 0.7), (0.1, 0.35, 0.35))), LATER),
        list(no_depth_at_the_mug(LATER)),
        list(jumped(LATER)),
    ],
    ids=["out of view", "hidden", "no depth", "a jump in the poses"],
)
def test_nothing_is_missing_without_evidence(memory, mug, frames):
    show(memory, frames)
    assert missing(memory) == []


@pytest.mark.parametrize("yaws", [(0, 180), (180, 0)], ids=["old place first", "new place first"])
def test_a_moved_thing_keeps_its_id_and_its_past(memory, mug, yaws):
    show(memory, glance(MOVED, LATER, yaws[0]) + glance(MOVED, LATER + 3, yaws[1]))
    (now,) = labelled(memory, "mug")
    assert (now.id, now.status, now.on.label) == (mug.id, "present", "sideboard")
    assert now.first_seen == mug.first_seen
    assert memory.get(mug.id, at="2026-03-02T09:30") == mug
    assert memory.objects(at="2026-03-02T08:59") == []
    assert memory.places(mug.id) == [mug.position, now.position]


def test_a_thing_that_comes_back_is_the_same(memory, mug):
    show(memory, tour(WITHOUT, LATER))
    show(memory, tour(ROOM, 2 * LATER))
    states = [memory.get(mug.id, at=START + hours * LATER).status for hours in (0.5, 1.5, 2.5)]
    assert states == ["present", "missing", "present"]
    assert len(labelled(memory, "mug")) == 1


def test_a_twin_that_was_always_there_is_not_the_missing_one(memory):
    show(memory, tour((*MOVED, MUG)) + glance((*MOVED, MUG), 6))
    show(memory, tour(MOVED, LATER))
    mugs = {(thing.on.label, thing.status) for thing in labelled(memory, "mug")}
    assert mugs == {("desk", "missing"), ("sideboard", "present")}


def test_an_older_visit_does_not_override_newer_evidence(memory, mug):
    show(memory, tour(WITHOUT, -LATER))
    assert missing(memory) == []
