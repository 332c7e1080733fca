"""The real ai2thor controller, with a stand-in for Unity."""

import json
import math
import sys

import numpy as np
import psutil
import pytest
import thors

import robomem
from robomem.errors import InputError, RobotError, SetupError
from robomem.geometry import planar_pose, vector
from robomem.robot import Drive, Interact, LookAt, Navigate, Outcome
from robomem_sim.strokes import Stance
from robomem_sim.thor import examine
from robot_contract import RobotContract, carry_out, finish, main_frame, world_points

pytestmark = pytest.mark.thor


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("thor")


@pytest.fixture(scope="module")
def started():
    """The robot that the tests share, since Unity is slow to start."""
    robots = []
    yield robots
    for robot in robots:
        robot.close()


@pytest.fixture
def robot(started, folder):
    try:
        started[-1].world.reset(0)
    except (IndexError, RobotError):
        started.append(thors.connect(folder, width=160, height=120))
    return started[-1]


class TestContract(RobotContract):
    pass


def the(robot, label):
    return next(t for t in robot.world.truth() if t.label == label and not t.inside)


def apply(robot, verb, point):
    action = robot.send(Interact(verb, vector(point)), timeout=30)
    finish(robot, action)
    return action.outcome, action.reason


def go_to(robot, point, distance=0.9, towards=None):
    """Stand at about that distance, on the side nearest `towards`, and look."""
    floor = robot.world.reachable_floor()
    ring = floor[np.abs(np.linalg.norm(floor - point[:2], axis=1) - distance) < 0.1]
    for x, y in ring[np.argsort(np.linalg.norm(ring - (towards or (0, 0)), axis=1))][::3]:
        robot.world.engine.teleport(Stance(x, y, 0))
        seen = world_points(main_frame(carry_out(robot, LookAt(vector(point)))))
        if np.linalg.norm(seen - point, axis=1).min() < 0.12:
            return
    pytest.fail("the point cannot be seen")


def take(robot, thing):
    go_to(robot, thing.position)
    assert apply(robot, "pick", thing.position) == (Outcome.DONE, None)
    return thing


def record(robot, thing):
    return next(each for each in robot.world.engine._objects if each["name"] == thing.id)


def test_masks_depth_and_truth_agree(robot):
    seen = robot.observe()
    frame, things = main_frame(seen), {thing.id: thing for thing in robot.world.truth()}
    assert np.quantile(world_points(frame)[:, 2], 0.1) == pytest.approx(0, abs=0.01)
    assert seen.world_from_base[2, 3] == pytest.approx(0, abs=1e-3)
    masks = robot.true_masks()
    assert len(masks) > 3
    for name, mask in masks.items():
        points = world_points(frame)[mask[frame.depth > 0]]
        outside = np.abs(points - things[name].position) - np.divide(things[name].size, 2)
        assert outside.max() < 0.03


def test_a_wall_stops_it_at_the_wall(robot):
    action = robot.send(Drive(0.5, 0, 30), timeout=60)
    base = finish(robot, action).world_from_base
    assert (action.outcome, robot.world.collisions) == (Outcome.BLOCKED, 1)
    nearer = robot.send(Navigate(base @ planar_pose(0.04, 0, 0)), timeout=30)
    finish(robot, nearer)
    assert nearer.outcome is Outcome.BLOCKED
    carry_out(robot, Drive(-0.2, 0, 1))


def test_verbs_are_aimed_at_pixels(robot, folder):
    earlier = len(thors.actions(folder))
    mug = take(robot, the(robot, "mug"))
    seen = robot.observe()
    assert seen.holding
    assert mug.id not in robot.true_masks()
    desk = the(robot, "desk")
    spot = np.add(desk.position, (0.15, 0.45, desk.size[2] / 2 + 0.04))
    go_to(robot, spot)
    assert apply(robot, "place", spot) == (Outcome.DONE, None)
    assert (robot.observe().holding, the(robot, "mug").on) == (False, desk.id)
    assert math.dist(the(robot, "mug").position, spot) < 0.1
    (event,) = robot.world.events(0, math.inf)
    assert (event.kind, event.old.on, event.new.on) == ("moved", mug.on, desk.id)

    monitor = the(robot, "monitor")
    carry_out(robot, LookAt(monitor.position))
    for verb, on in (("switch on", True), ("switch on", True), ("switch off", False)):
        assert apply(robot, verb, monitor.position) == (Outcome.DONE, None)
        assert the(robot, "monitor").state == {"on": on}
    assert not [sent for sent in thors.actions(folder)[earlier:] if "objectId" in sent]


def test_failures_come_with_reasons(robot):
    mug, table = the(robot, "mug"), the(robot, "coffee table")
    top = np.add(table.position, (0, 0, table.size[2] / 2))
    go_to(robot, mug.position, 2.0)
    assert apply(robot, "pick", mug.position) == (Outcome.UNREACHABLE, "it is out of reach")
    go_to(robot, top)
    assert apply(robot, "pick", top) == (Outcome.UNREACHABLE, "what is there cannot be picked up")
    assert apply(robot, "open", top) == (Outcome.UNREACHABLE, "what is there does not open")
    for verb in ("place", "heat"):
        assert apply(robot, verb, top) == (Outcome.BLOCKED, "the hand is empty")
    carry_out(robot, Drive(0, 1, 3))
    assert apply(robot, "pick", mug.position) == (Outcome.UNREACHABLE, "it is not in sight")
    take(robot, the(robot, "tin can"))
    go_to(robot, mug.position)
    assert apply(robot, "pick", mug.position) == (Outcome.BLOCKED, "the hand is full")


@pytest.mark.parametrize(("verb", "felt"), [("cool", "Cold"), ("heat", "Hot")])
def test_a_thing_goes_into_an_appliance_and_comes_out(tmp_path, verb, felt):
    types = {"refrigerator": "Microwave" if verb == "heat" else "Fridge"}
    with thors.connect(tmp_path, {"seed": 0, "rooms": 3, "types": types}) as robot:
        on_table = (t for t in robot.world.movable() if t.on == the(robot, "dining table").id)
        thing = take(robot, min(on_table, key=lambda t: max(t.size)))
        box = the(robot, types["refrigerator"].lower())
        floor = robot.world.reachable_floor()
        off = floor - box.position[:2]
        ahead = off[(np.abs(off).min(axis=1) < 0.06) & (np.abs(off).max(axis=1) < 1.0)].mean(axis=0)
        point = np.add(box.position, (*(0.3 * ahead / np.linalg.norm(ahead)), 0.2))
        go_to(robot, point, 1.0, tuple(box.position[:2] + 2 * ahead))
        assert apply(robot, verb, point) == (Outcome.DONE, None)
        assert (robot.world.engine.held(), record(robot, thing)["temperature"]) == (thing.id, felt)
        assert not any(the(robot, box.label).state.values())
        assert apply(robot, "open", point) == (Outcome.DONE, None)
        assert the(robot, box.label).state["open"]


@pytest.mark.parametrize("kind", ["Sink", "DiningTable"])
def test_only_a_sink_cleans(tmp_path, kind):
    with thors.connect(tmp_path, {"types": {"dining table": kind}}) as robot:
        mug = take(robot, the(robot, "mug"))
        top = the(robot, "sink" if kind == "Sink" else "dining table")
        spot = np.add(top.position, (0.2, -0.25, top.size[2] / 2))
        go_to(robot, spot)
        assert record(robot, mug)["isDirty"]
        refused = Outcome.BLOCKED, "what is there does not clean things"
        for _ in range(2):
            assert apply(robot, "clean", spot) == (
                (Outcome.DONE, None) if kind == "Sink" else refused
            )
            assert robot.world.engine.held() == mug.id
            assert record(robot, mug)["isDirty"] == (kind != "Sink")


def test_slicing(robot):
    pepper = the(robot, "bell pepper")
    go_to(robot, pepper.position)
    assert apply(robot, "slice", pepper.position) == (Outcome.DONE, None)
    kinds = {(e.kind, (e.new or e.old).label) for e in robot.world.events(0, math.inf)}
    assert kinds == {("disappeared", "bell pepper"), ("appeared", "bell pepper slice")}


def test_days_depend_on_the_seed_alone(robot):
    def live(seed, *waits):
        robot.world.reset(seed)
        for hours in waits:
            robot.world.pass_time(hours * 3600)
        return robot.world.truth(), [(e.kind, e.id) for e in robot.world.events(0, math.inf)]

    truth, events = live(1, 48)
    assert live(1, 5, 20, 23) == (truth, events) != live(2, 48)
    assert sum(kind == "moved" for kind, _ in events) >= 4
    assert not live(1, 7)[1]


def test_scenes_by_name(tmp_path):
    with thors.connect(tmp_path, scene=["FloorPlan1", "FloorPlan201"], seed=1) as robot:
        assert robot.world.rooms()[0].name == "living room"
    with pytest.raises(InputError, match="FloorPlan201"):
        thors.connect(tmp_path, scene="floorplan201")
    with pytest.raises(InputError, match="Floorplan2"):
        thors.connect(tmp_path, scene=["FloorPlan1", "Floorplan2"])
    assert not is_running(tmp_path)


def test_a_procthor_house(tmp_path):
    path = tmp_path / "houses.jsonl"
    path.write_text("\n".join(json.dumps(thors.house(schema)) for schema in ("0.1", "1.0.0")))
    with thors.connect(tmp_path, house=path, seed=1) as robot:
        assert robot.observe().world_from_base == pytest.approx(
            planar_pose(0.1, 0.3, -math.pi / 2), abs=1e-4
        )
        assert the(robot, "mug").room == "living room"
        with pytest.raises(InputError, match="schema"):
            robot.world.reset(0)


def is_running(folder):
    return psutil.pid_exists(int((folder / "actions.pid").read_text()))


def test_a_unity_that_dies_is_not_waited_for(tmp_path):
    """With these timeouts, an error that waited for them would not come."""
    forever = {"timeout": 86400, "start_timeout": 86400}
    with pytest.raises(SetupError, match=r"status 3(.|\n)*display"):
        thors.connect(tmp_path, {"fault": "dies at once"}, **forever)
    with thors.connect(tmp_path, {"fault": "crashes"}, **forever) as robot:
        robot.send(Drive(0.2, 0, 1), timeout=5)
        for _ in range(2):
            with pytest.raises(RobotError, match="has ended, with status 9"):
                robot.observe()


def test_a_unity_that_hangs_is_ended(tmp_path):
    with thors.connect(tmp_path, {"fault": "hangs"}) as robot:
        robot.world.engine._unity._controller.server.timeout = 0.5
        robot.send(Drive(0.2, 0, 1), timeout=5)
        with pytest.raises(RobotError, match="did not answer in time"):
            robot.observe()
        assert not is_running(tmp_path)


def test_what_is_missing_is_named(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="is not a program"):
        thors.connect(tmp_path, executable=tmp_path / "absent")
    monkeypatch.setitem(sys.modules, "ai2thor.controller", None)
    with pytest.raises(SetupError, match="pip install"):
        robomem.connect("thor")


@pytest.mark.parametrize(
    ("fault", "fails"),
    [
        (None, []),
        ("mirrored", ["handedness"]),
        ("horizontal fov", ["field of view"]),
        ("radial", ["depth"]),
    ],
)
def test_the_doctor_names_a_planted_fault(tmp_path, fault, fails):
    with thors.stand_in(tmp_path, fault=fault) as options:
        checks = list(examine(**options))
    assert [check.name for check in checks if check.status == "failed"] == fails
    assert fault or {check.status for check in checks} == {"ok"}
    assert not is_running(tmp_path)
