"""Jumps in the poses, and corrections of them, move the map and change nothing in the world."""

from dataclasses import replace

import numpy as np
import pytest

import robomem
from robomem.geometry import invert, planar_pose, rigid, transform
from robomem.logs import LogOptions, open_log
from stage import (
    BOOK,
    DESK,
    MUG,
    ROOM,
    SIDEBOARD,
    START,
    Block,
    dump,
    glance,
    labelled,
    open_memory,
    shoot,
    show,
    tour,
    write_log,
)

DAY = 86400
SHIFT = planar_pose(0.2, -0.22, 0)
MANUAL = {"poses.follow_jumps": False, "poses.check_visits": False}


def moved(frames, motion):
    return [replace(f, world_from_camera=motion @ f.world_from_camera) for f in frames]


def positions(memory):
    return {thing.id: np.array(thing.position) for thing in memory.objects()}


def assert_same_things(memory, before, motion):
    assert memory.changes() == []
    assert positions(memory).keys() == before.keys()
    for thing, position in positions(memory).items():
        assert position == pytest.approx(transform(motion, before[thing]), abs=0.05)


def stroll(blocks, time, count, yaw=0.0):
    """Sideways at an even pace."""
    return [shoot(blocks, time + i, yaw, (0, 0.05 * (time + i) - 0.2, 1.3)) for i in range(count)]


@pytest.mark.parametrize(
    "jump",
    [
        planar_pose(0.3, 0, 0),
        planar_pose(0, 0.3, 0),
        planar_pose(-0.3, -0.3, np.radians(8)),
        rigid(np.eye(3), (0, 0, -0.3)),
    ],
    ids=["forward", "along the wall", "turned", "down"],
)
def test_a_jump_moves_the_map(memory, jump):
    agent = show(memory, stroll(ROOM, 0, 4))
    before = positions(memory)
    for frame in moved(stroll(ROOM, 4, 4), jump):
        agent.observe(frame)
    assert len(before) == 3
    assert_same_things(memory, before, jump)


def test_a_jump_before_a_bare_wall_is_mended_when_it_shows(memory):
    jump = planar_pose(0.3, 0, 0)
    agent = show(memory, tour(ROOM) + [shoot(ROOM, 6 + i, yaw=90) for i in range(2)])
    before = positions(memory)
    for frame in moved([shoot(ROOM, 8 + i, yaw=90) for i in range(2)] + tour(ROOM, 10), jump):
        agent.observe(frame)
    assert_same_things(memory, before, jump)


def test_earlier_visits_follow_a_jump_and_a_true_removal_is_still_seen(memory):
    show(memory, tour(ROOM))
    (sideboard,) = labelled(memory, "sideboard")
    later = moved(glance((DESK, SIDEBOARD, BOOK), DAY + 3), SHIFT)
    show(memory, glance(ROOM, DAY) + later + moved([shoot((DESK, BOOK), DAY + 6)], SHIFT))
    assert [(c.kind, c.object.label) for c in memory.changes()] == [("disappeared", "mug")]
    expected = transform(SHIFT, np.array(sideboard.position))
    assert memory.get(sideboard.id).position == pytest.approx(expected, abs=0.05)


def test_a_visit_that_snaps_back_onto_the_map_moves_alone(tmp_path):
    with open_memory(tmp_path / "home.db") as memory:
        show(memory, glance(ROOM, 0))
        before = positions(memory)
        drifted = moved(glance(ROOM, DAY, yaw=180), planar_pose(0.3, 0, 0))
        show(memory, drifted + glance(ROOM, DAY + 3, yaw=180) + glance(ROOM, DAY + 6))
        (sideboard,) = labelled(memory, "sideboard")
        assert sideboard.position[0] == pytest.approx(SIDEBOARD.centre[0], abs=0.1)
        assert all(memory.get(i).position == pytest.approx(p, abs=0.03) for i, p in before.items())
        assert memory.changes() == []


def test_one_bad_pose_moves_nothing(memory):
    frames = stroll(ROOM, 0, 7)
    agent = show(memory, frames[:4])
    before = positions(memory)
    for frame in moved(frames[4:5], SHIFT) + frames[5:]:
        agent.observe(frame)
    assert_same_things(memory, before, np.eye(4))
    assert memory.store.rows("SELECT * FROM jumps") == []


@pytest.mark.parametrize("time", [4, DAY], ids=["in mid-visit", "overnight"])
def test_a_desk_pushed_along_the_wall_is_no_jump(memory, time):
    pushed = [block.at(*np.add(block.base, (0, 0.35, 0))) for block in (DESK, MUG, BOOK)]
    agent = show(memory, [shoot(ROOM, i) for i in range(4)])
    agent = agent if time < DAY else robomem.Agent(memory)
    for i in range(4):
        agent.observe(shoot(pushed, time + i))
    assert memory.store.rows("SELECT * FROM jumps") == []
    assert ("moved", "mug") in [(c.kind, c.object.label) for c in memory.changes()]


def test_a_drive_between_two_looks_is_no_jump_though_furniture_has_moved_as_far(memory):
    """A robot that looks only when it halts makes steps that are all unlike each other."""
    pushed = [block.at(*np.add(block.base, (0, 0.35, 0))) for block in (DESK, MUG, BOOK)]
    show(memory, [shoot(ROOM, i) for i in range(4)])
    agent = show(memory, [shoot(pushed, DAY + i, yaw=90) for i in range(2)])
    for i in range(4):
        agent.observe(shoot(pushed, DAY + 5 + i, eye=(0, 0.35, 1.3)))
    assert memory.store.rows("SELECT * FROM jumps") == []


def test_someone_before_the_lens_does_not_stop_the_mapping(memory):
    show(memory, glance(ROOM, 0))
    person = Block("person", (0.45, 0, 0), (0.2, 1.5, 1.8))
    blocked = [shoot((*ROOM, person), DAY + i) for i in range(2)]
    show(memory, blocked + glance((DESK, BOOK), DAY + 2) + glance(ROOM, DAY + 5, yaw=180))
    assert [(c.kind, c.object.label) for c in memory.changes()] == [("disappeared", "mug")]
    assert labelled(memory, "sideboard")


def test_a_replay_that_stops_at_a_jump_resumes_to_the_same_memory(tmp_path):
    log = write_log(tmp_path / "log", stroll(ROOM, 0, 4) + moved(stroll(ROOM, 4, 3), SHIFT))
    options = {"up": "+z", "depth_scale": 1000}
    with open_memory(tmp_path / "whole.db") as memory:
        assert robomem.replay(log, memory, **options).frames == 7
        whole = dump(memory)
    assert len(whole["jumps"]) == 1

    def stop(name, done, total):
        if 4 <= done < total:
            raise KeyboardInterrupt

    for _ in range(3):
        with open_memory(tmp_path / "broken.db") as memory, pytest.raises(KeyboardInterrupt):
            robomem.replay(log, memory, **options, on_progress=stop)
    with open_memory(tmp_path / "broken.db") as memory:
        robomem.replay(log, memory, **options)
        assert dump(memory) == whole


def test_one_motion_moves_the_whole_map(memory):
    show(memory, tour(ROOM))
    before, motion = positions(memory), planar_pose(4, -2, np.pi / 2)
    assert memory.correct_poses(motion) == len(memory.keyframes())
    assert_same_things(memory, before, motion)
    show(memory, moved(tour(ROOM, DAY), motion))
    assert_same_things(memory, before, motion)


@pytest.mark.parametrize("form", ["motion", "stamps", "ids"])
def test_a_correction_withdraws_false_changes_and_keeps_the_true_one(tmp_path, form):
    with open_memory(tmp_path / "home.db", **MANUAL) as memory:
        show(memory, tour(ROOM))
        before = positions(memory)
        true, drift = tour((DESK, SIDEBOARD, MUG), DAY), planar_pose(0, 0.3, 0)
        show(memory, moved(true, drift))
        assert [c.object.label for c in memory.changes()] != ["book"]

        if form == "motion":
            memory.correct_poses(invert(drift), since=START + DAY)
        elif form == "stamps":
            memory.correct_poses({frame.time: frame.world_from_camera for frame in true})
        else:
            late = [k for k in memory.keyframes() if k.time.timestamp() >= START + DAY]
            memory.correct_poses({k.id: invert(drift) @ k.world_from_camera for k in late})
        assert [(c.kind, c.object.label) for c in memory.changes()] == [("disappeared", "book")]
        assert positions(memory).keys() == before.keys()


@pytest.mark.parametrize("side", ["before", "after"])
def test_a_jump_that_was_followed_is_not_corrected_twice(memory, side):
    agent = show(memory, stroll(ROOM, 0, 4))
    before = positions(memory)
    for frame in moved(stroll(ROOM, 4, 3), SHIFT):
        agent.observe(frame, attention="close")
    if side == "before":
        memory.correct_poses(SHIFT, until=START + 3)
    else:
        memory.correct_poses(invert(SHIFT), since=START + 4)
    assert_same_things(memory, before, SHIFT if side == "before" else np.eye(4))


def test_the_poses_of_a_sideways_camera_are_given_as_it_is_mounted(memory):
    def sideways(frame):
        k, roll = frame.intrinsics, rigid(np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]]))
        lens = robomem.Intrinsics(k.fy, k.fx, k.cy, frame.depth.shape[1] - 1 - k.cx)
        color, depth = (np.rot90(image).copy() for image in (frame.color, frame.depth))
        return robomem.Frame(frame.time, color, depth, lens, frame.world_from_camera @ roll)

    frames = [sideways(frame) for frame in glance(ROOM, 0)]
    show(memory, frames)
    before = positions(memory)
    memory.correct_poses({frame.time: frame.world_from_camera for frame in moved(frames, SHIFT)})
    assert_same_things(memory, before, SHIFT)


@pytest.mark.parametrize(
    ("correction", "complaint"),
    [
        (2 * np.eye(4), "not a finite 4x4"),
        ("left", "not a finite 4x4"),
        ({START: np.eye(3)}, "not a finite 4x4"),
        ({"f00": np.eye(4)}, "neither a time nor"),
        ({START + DAY: np.eye(4)}, "matches no keyframe"),
    ],
)
def test_a_bad_correction_changes_nothing(memory, correction, complaint):
    show(memory, glance(ROOM, 0)[:1])
    before = dump(memory)
    with pytest.raises(robomem.InputError, match=complaint):
        memory.correct_poses(correction)
    assert dump(memory) == before


def test_a_jump_is_told_from_the_long_steps_of_a_real_walk(memory, shared_data):
    log = open_log(str(shared_data / "hololens_000"), LogOptions(up="+y", fps=1))
    frames = [frame for frame, _ in zip(log.frames(skip=38), range(16), strict=False)]
    jump, agent = rigid(np.eye(3), (0.2, 0, -0.22)), robomem.Agent(memory, up="+y")
    for frame in frames[:9] + moved(frames[9:], jump):
        agent.observe(frame, [])
    assert memory.store.value("SELECT count(*) FROM jumps") == 1
    expected = jump @ frames[0].world_from_camera
    assert memory.keyframes()[0].world_from_camera == pytest.approx(expected, abs=0.05)
