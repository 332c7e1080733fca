"""From frames to objects: position, support, association, and cameras of every orientation."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import robomem
from robomem.geometry import rigid, transform
from robomem.memory.shapes import Cloud, surface
from robomem.perception.perceiver import BoxesAndClusters, ClusterConfig
from robomem.perception.structure import StructureConfig, find_planes
from robomem.perception.view import View, ViewConfig
from stage import (
    BOOK,
    COLORS,
    DESK,
    MUG,
    ROOM,
    Block,
    detection_of,
    glance,
    labelled,
    open_memory,
    shoot,
    show,
    tour,
)


def supports(memory):
    return [(thing.label, thing.on and thing.on.label) for thing in memory.objects()]


EXPECTED = [("book", "desk"), ("desk", None), ("mug", "desk"), ("sideboard", None)]


def keyframes(memory):
    return memory.store.value("SELECT count(*) FROM keyframes")


def test_each_thing_is_one_object_in_its_place(memory):
    show(memory, tour(ROOM))
    assert supports(memory) == EXPECTED
    for block in (MUG, BOOK):
        (thing,) = labelled(memory, block.label)
        assert thing.position == pytest.approx(block.centre, abs=0.03)
        assert thing.size == pytest.approx(block.size, abs=0.05)


def test_a_thing_seen_from_all_sides_is_one_object(memory):
    angles = np.radians(range(0, 360, 45))
    eyes = [(1.5 - 1.3 * np.cos(a), -1.3 * np.sin(a), 1.3) for a in angles]
    show(memory, [shoot((DESK, MUG), i, 45 * i, eye) for i, eye in enumerate(eyes)])
    assert supports(memory) == [("desk", None), ("mug", "desk")]


def test_twins_side_by_side_stay_two(memory):
    show(memory, glance((DESK, MUG, MUG.at(1.4, 0.09, 0.7)), 0))
    sides = sorted(mug.position[1] for mug in labelled(memory, "mug"))
    assert sides == pytest.approx([0.09, 0.25], abs=0.02)


def test_a_box_that_takes_in_the_desk_does_not_swell_a_thing():
    mug = np.random.default_rng(0).uniform((0, 0, 0.7), (0.1, 0.1, 0.83), (200, 3))
    desk = np.random.default_rng(1).uniform((-0.1, -0.1, 0.7), (0.5, 0.3, 0.7), (200, 3))
    clean, poor = Cloud(mug, 0.5, True), Cloud(np.vstack([mug, desk]), 0.3, False)
    assert np.ptp(surface([clean, poor])[0], axis=0).max() < 0.3 < np.ptp(desk, axis=0).max()
    beside = Cloud(np.add(mug, (0.3, 0, 0)), 0.3, True)
    assert np.ptp(surface([clean, beside])[0][:, 0]) == pytest.approx(0.4, abs=0.02)


def test_a_shade_and_its_pole_are_one_outline():
    pole = Block("book", (1.8, 0, 0), (0.04, 0.04, 1.0))
    shade = Block("mug", (1.8, 0, 1.0), (0.35, 0.35, 0.3))
    view = View(shoot((pole, shade), 0, pitch=15), (0, 0, 1), ViewConfig(), floor=0.0)
    planes = find_planes(view, StructureConfig())
    (lamp,) = BoxesAndClusters(None, ClusterConfig()).detect(view, planes)
    assert np.ptp(view.points[lamp.mask][:, 2]) > 1


def test_the_ends_of_a_long_desk_join_once_its_middle_is_seen(memory):
    long = (replace(DESK, size=(0.7, 4.5, 0.7)),)
    agent = show(
        memory, [shoot(long, i, eye=(0.3, y, 1.3), pitch=35) for i, y in enumerate((-1.7, 1.7))]
    )
    ends = [thing.id for thing in labelled(memory, "desk")]
    assert len(ends) == 2
    for i, y in enumerate((0.8, 0, -0.8)):
        agent.observe(shoot(long, 2 + i, eye=(0.3, y, 1.3), pitch=35))
    (desk,) = labelled(memory, "desk")
    assert desk.size[1] > 4
    assert [memory.get(end) for end in ends] == [desk, desk]


@settings(max_examples=6, deadline=None, derandomize=True, database=None)
@given(seed=st.integers(0, 2**32 - 1), turns=st.integers(0, 3), mirrored=st.booleans())
def test_the_world_frame_and_the_cameras_mounting_change_nothing(
    tmp_path_factory, seed, turns, mirrored
):
    world = rigid(Rotation.random(random_state=seed).as_matrix(), (40, -7, 3))

    def remounted(frame):
        color, depth, k, pose = frame.color, frame.depth, frame.intrinsics, frame.world_from_camera
        if mirrored:
            color, depth, k = color[::-1], depth[::-1], replace(k, fy=-k.fy)
        for _ in range(turns):
            k = robomem.Intrinsics(k.fy, k.fx, len(depth) - 1 - k.cy, k.cx)
            color, depth = np.rot90(color, -1), np.rot90(depth, -1)
            pose = pose @ rigid(np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]]))
        return robomem.Frame(frame.time, color, depth, k, world @ pose)

    with open_memory(tmp_path_factory.mktemp("turned") / "m.db") as memory:
        show(memory, map(remounted, tour(ROOM)), up=world[:3, 2])
        assert supports(memory) == EXPECTED
        (mug,) = labelled(memory, "mug")
        assert mug.position == pytest.approx(transform(world, MUG.centre), abs=MUG.size[0] / 2)


def test_the_gate_passes_a_view_once(memory):
    show(memory, [shoot(ROOM, i / 2, yaw=0.2 * i) for i in range(10)])
    assert keyframes(memory) == 1
    assert labelled(memory, "mug")[0].last_seen.second == 4  # the other frames still confirm


@pytest.mark.parametrize(
    "changed", [(*ROOM, MUG.at(1.6, 0, 0.7)), (DESK, BOOK, replace(MUG, label="cardboard box"))]
)
def test_the_gate_notices_one_small_new_shape_or_colour(memory, changed):
    show(memory, [shoot(ROOM, 0), shoot(ROOM, 1), shoot(changed, 2), shoot(changed, 3)])
    assert keyframes(memory) == 2


def test_the_gate_allows_for_exposure(memory):
    dim = shoot(ROOM, 1)
    show(memory, [shoot(ROOM, 0), replace(dim, color=dim.color // 2)])
    assert keyframes(memory) == 1


@pytest.mark.parametrize("sideways", [False, True])
def test_a_users_boxes_and_labels_replace_the_perceiver(memory, sideways):
    frame = shoot(ROOM, 0)
    if sideways:
        k = frame.intrinsics
        frame = robomem.Frame(
            frame.time,
            np.rot90(frame.color),
            np.rot90(frame.depth),
            robomem.Intrinsics(k.fy, k.fx, k.cy, k.cx),
            frame.world_from_camera @ rigid(np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])),
        )
    label = "beaker'); DROP TABLE tracks; --"
    robomem.Agent(memory, up="+z").observe(frame, [detection_of(frame, "mug", label)])
    (thing,) = memory.objects()
    assert thing.label == label
    assert thing.position == pytest.approx(MUG.centre, abs=0.03)
    assert [match.id for match in memory.find(label)] == [thing.id]


def test_a_person_is_painted_out_and_never_an_object(memory):
    frame = shoot((*ROOM, Block("person", (2.4, 0.9, 0), (0.3, 0.4, 1.7))), 0)
    boxes = [detection_of(frame, label, label) for label in ("person", "mug")]
    robomem.Agent(memory, up="+z").observe(frame, boxes)
    (mug,) = memory.objects()
    picture = memory.picture(memory.evidence(mug.id)[0].keyframe).astype(int)
    assert np.abs(picture - COLORS["person"]).max(axis=-1).min() > 60
    assert np.abs(picture - COLORS["mug"]).max(axis=-1).min() < 20


@pytest.mark.parametrize("depth", [0.0, np.nan, 20.0, 0.01])
def test_a_frame_with_nothing_to_measure_is_harmless(memory, depth):
    blank = shoot(ROOM, 0)
    show(memory, [replace(blank, depth=np.full_like(blank.depth, depth)), *tour(ROOM, 1)])
    assert [pair for pair in supports(memory) if pair in EXPECTED] == EXPECTED


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        ({"depth": None}, "no depth"),
        ({"world_from_camera": None}, "no pose"),
        ({"world_from_camera": np.full((4, 4), np.nan)}, "not a finite"),
        ({"depth": np.ones((180, 240), np.uint16)}, "floats in metres"),
        ({"depth": np.ones((90, 120))}, "same size"),
        ({"color": np.ones((180, 240))}, "RGB"),
        ({"time": 1.7e18}, "seconds since 1970"),
    ],
)
def test_a_bad_frame_is_refused_with_its_fix(memory, spoil, message):
    with pytest.raises(robomem.InputError, match=message):
        show(memory, [replace(shoot(ROOM, 0), **spoil)])


def test_up_is_asked_for_once(memory):
    with pytest.raises(robomem.InputError, match="up="):
        show(memory, [shoot(ROOM, 0)], up=None)
    show(memory, [shoot(ROOM, 0)])
    show(memory, [shoot(ROOM, 1)], up=None)
    with pytest.raises(robomem.InputError, match="not in one world frame"):
        show(memory, [shoot(ROOM, 2)], up="+y")


def test_the_graph_holds_support_and_nearness(memory):
    show(memory, tour(ROOM))
    graph = memory.graph()
    edges = {
        (graph.nodes[a]["label"], relation, graph.nodes[b]["label"])
        for a, b, relation in graph.edges(data="relation")
        if relation in ("on", "near")
    }
    assert edges == {
        ("mug", "on", "desk"),
        ("book", "on", "desk"),
        ("mug", "near", "book"),
        ("book", "near", "mug"),
    }
