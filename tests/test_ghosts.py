"""People and the robot's own arm leave nothing in the memory."""

from dataclasses import replace

import numpy as np
import pytest

import robomem
from robomem.errors import InputError
from robomem.geometry import rigid
from robomem.perception.body import BodyConfig, without_body
from robomem.perception.view import BLANK
from robomem.planning.occupancy import OccupancyConfig
from robomem.robot import Observation
from robomem.skills.motion import DrivingConfig, Pilot
from stage import (
    BOOK,
    COLORS,
    DESK,
    MUG,
    ROOM,
    Block,
    detection_of,
    glance,
    open_memory,
    shoot,
    show,
)
from stage_robot import StageRobot

HOUR = 3600
PERSON = Block("person", (0, 0, 0), (0.25, 0.45, 1.7))
ARM = Block("cardboard box", (0.7, 0.1, 0.9), (0.5, 0.06, 0.06))
ARM_SPHERES = [(x, 0.1, 0.93, 0.05) for x in np.linspace(0.475, 0.925, 10)]
WAYS = {
    "walks before the desk": [(0.9, y) for y in np.linspace(-1.2, 1.2, 9)],
    "walks behind the desk": [(2.1, y) for y in np.linspace(-1.4, 1.4, 9)],
    "stands before the mug": [(0.9, 0.2)] * 6,
    "leans on the desk": [(1.5, 0.875)] * 6,
    "fills the picture": [(0.35, 0.0)] * 6,
}


class PersonDetector:
    def detect(self, image):
        if not (image == COLORS["person"]).all(axis=-1).any():
            return []
        return [detection_of(replace(shoot((), 0), color=image), "person", "person")]


def passing(way, time, person=PERSON):
    return [shoot((*ROOM, person.at(*xy, 0)), time + i) for i, xy in enumerate(WAYS[way])]


def summary(memory):
    return [(thing.id, thing.label, thing.status) for thing in memory.objects()]


def observation(blocks, time=0, gripper=(0, 0, 0), **body):
    frame = shoot(blocks, time)
    return Observation(
        frame.time, {"head": frame}, {}, np.eye(4), rigid(np.eye(3), gripper), **body
    )


def filtered(seen):
    return without_body(seen, BodyConfig()).frames["head"]


def pixels_of(seen, label):
    return (seen.frames["head"].color == COLORS[label]).all(axis=-1)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("detector", ["test_ghosts:PersonDetector", None], ids=["boxed", "missed"])
def test_a_person_changes_nothing(tmp_path, way, detector):
    with open_memory(tmp_path / "m.db", **{"models.detector": detector}) as memory:
        show(memory, glance(ROOM, 0))
        before, sizes = summary(memory), [thing.size for thing in memory.objects()]
        for frames in (passing(way, HOUR), glance(ROOM, 2 * HOUR)):
            show(memory, frames)
            assert summary(memory) == before
            assert np.allclose([thing.size for thing in memory.objects()], sizes, atol=0.05)
        assert not memory.changes()


@pytest.mark.parametrize("way", [way for way in WAYS if way != "leans on the desk"])
def test_a_passer_by_whom_no_model_knows_changes_nothing(memory, way):
    show(memory, glance(ROOM, 0))
    before = summary(memory)
    stranger = replace(PERSON, label="cardboard box")
    show(memory, passing(way, HOUR, stranger) + glance(ROOM, HOUR + 10))
    assert summary(memory) == before
    assert not memory.changes()


def test_what_a_person_hid_has_not_appeared(memory):
    show(memory, passing("stands before the mug", 0))
    show(memory, glance(ROOM, HOUR))
    assert sorted(label for _, label, _ in summary(memory)) == ["book", "desk", "mug"]
    assert not memory.changes()


def test_the_arm_is_blanked_and_little_else():
    seen = observation((*ROOM, ARM), body=ARM_SPHERES)
    arm, frame = pixels_of(seen, ARM.label), filtered(seen)
    assert not frame.depth[arm].any()
    assert (frame.color[arm] == BLANK).all()
    assert np.count_nonzero(frame.depth == 0) < 1.5 * arm.sum()
    assert seen.frames["head"].depth.all()


def test_an_arm_too_near_for_depth_is_blanked_too():
    seen = observation((*ROOM, ARM), body=ARM_SPHERES)
    depth = seen.frames["head"].depth
    depth[depth < 0.8] = 0
    assert (filtered(seen).color[pixels_of(seen, ARM.label)] == BLANK).all()


@pytest.mark.parametrize(
    "body", [None, np.zeros((0, 4)), [(0, 0, 0.4, 0.2)], [(-1, 0, 1.3, 0.2)], [(2, 0, 0.3, 0.1)]]
)
def test_a_frame_that_does_not_show_the_robot_is_untouched(body):
    seen = observation(ROOM, body=body, holding=False)
    assert filtered(seen) is seen.frames["head"]


def test_a_load_is_blanked_and_what_stands_near_is_not():
    pole = Block("book", (1.35, 0.05, 0.8), (0.05, 0.05, 0.3))
    seen = observation((DESK, MUG, pole), gripper=(1.35, 0.05, 1.05), holding=True)
    frame = filtered(seen)
    assert not frame.depth[pixels_of(seen, "book")].any()
    for label in ("mug", "desk"):
        assert (frame.depth[pixels_of(seen, label)] > 0).mean() > 0.9


@pytest.mark.parametrize(("body", "ghosts"), [(ARM_SPHERES, 0), (None, 1)])
def test_the_arm_is_no_object(memory, body, ghosts):
    agent = robomem.Agent(memory, up="+z")
    for time in range(4):
        agent.observe(observation((*ROOM, ARM), time, body=body), attention="close")
    assert [label for _, label, _ in summary(memory)].count(ARM.label) == ghosts
    assert {MUG.label, BOOK.label} <= {label for _, label, _ in summary(memory)}


@pytest.mark.parametrize(("body", "blocked"), [(ARM_SPHERES, False), (None, True)])
def test_the_arm_is_no_obstacle(body, blocked):
    class Armed(StageRobot):
        def observe(self):
            return replace(super().observe(), body=body)

    frames = []
    pilot = Pilot(
        Armed((*ROOM, ARM)),
        lambda f, attention: frames.append(f),
        DrivingConfig(),
        OccupancyConfig(),
    )
    pilot.sense("close")
    under = pilot.occupancy.cells(np.array(ARM_SPHERES)[:, :2])
    assert pilot.occupancy.blocked[under].any() == blocked
    assert (frames[0].color == COLORS[ARM.label]).all(axis=-1).any() == blocked


@pytest.mark.parametrize(
    "spoilt",
    [
        {"body": [1, 2, 3, 4]},
        {"body": [(0, 0, np.nan, 1)]},
        {"body": [(0, 0, 0, -1)]},
        {"holding": True, "base_from_gripper": None},
        {"body": ARM_SPHERES, "world_from_base": None},
    ],
)
def test_a_body_that_cannot_be_placed_is_refused(memory, spoilt):
    with pytest.raises(InputError):
        robomem.Agent(memory, up="+z").observe(replace(observation(ROOM), **spoilt))
    assert not memory.objects()
