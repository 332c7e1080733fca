"""Truth, verbs and shuffles, against the fake."""

import math

import numpy as np
import pytest
from flats import BARE, FLOOR, FURNISHED, OBJECTS, STAGE, body, interact, robot_in, things, write

from robomem.errors import InputError
from robomem.geometry import transform
from robomem.robot import Drive, Interact, LookAt, Outcome
from robomem_sim.habitat import examine
from robot_contract import TIMEOUT_S, carry_out, finish, main_frame

pytestmark = pytest.mark.habitat

DAY = 86400
TABLE = FLOOR + 0.7
MUG = (1.05, 0.3, TABLE + 0.06)
CAN = {"bounds": [[-0.04, -0.05, -0.04], [0.04, 0.05, 0.04]]}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with robot_in(tmp_path_factory.mktemp("flat"), width=160, height=120) as robot:
        yield robot


@pytest.fixture
def robot(shared):
    shared.world.reset(0)
    return shared


def assert_drawn_where_it_is(robot, name):
    thing = things(robot)[name]
    frame = main_frame(carry_out(robot, LookAt(thing.position)))
    seen = frame.intrinsics.unproject(frame.depth)[robot.true_masks()[name]]
    offsets = np.abs(transform(frame.world_from_camera, seen) - thing.position)
    assert (offsets <= np.array(thing.size) / 2 + 1e-3).all()


def test_truth_has_objects_and_annotations_but_not_the_building(robot):
    assert {t.id: (t.label, t.on, t.room, t.small) for t in robot.world.truth()} == {
        "table_1": ("table", None, "kitchen", False),
        "chest_of_drawers_1": ("chest of drawers", None, "family room", False),
        "fridge_1": ("fridge", None, "family room", False),
        "kitchen_counter_1": ("kitchen counter", None, "kitchen", False),
        "vase_1": ("vase", "kitchen_counter_1", "kitchen", True),
        "mug_1": ("mug", "table_1", "kitchen", True),
        "mug_2": ("mug", "chest_of_drawers_1", "family room", True),
        "plate_1": ("plate", "table_1", "kitchen", True),
        "apple_1": ("apple", "plate_1", "kitchen", True),
    }
    table, counter = things(robot)["table_1"], things(robot)["kitchen_counter_1"]
    assert (*table.position, *table.size) == pytest.approx((1.2, 0, 0.65, 0.6, 1.2, 0.7), abs=1e-5)
    assert (*counter.position, *counter.size) == pytest.approx((1.25, 1.7, 0.75, 1.5, 0.6, 0.9))
    assert [room.name for room in robot.world.rooms()] == ["kitchen", "family room"]


def test_each_mask_shows_its_own_object(robot):
    for name in things(robot):
        assert_drawn_where_it_is(robot, name)


def test_a_thing_is_picked_carried_and_placed(robot):
    start = robot.now()
    action, seen = interact(robot, "pick", MUG)
    assert (action.outcome, seen.holding) == (Outcome.DONE, True)
    assert "mug_1" not in robot.world.engine.masks()
    carry_out(robot, LookAt((1, 1.7, 1.2)))
    base = carry_out(robot, Drive(0.5, 0, 1.8)).world_from_base
    carried = things(robot)["mug_1"]
    assert (carried.position[:2], carried.on) == (pytest.approx(base[:2, 3]), None)
    target = (0.9, 1.6, FLOOR + 0.96)
    action, seen = interact(robot, "place", target)
    assert (action.outcome, seen.holding) == (Outcome.DONE, False)
    (event,) = robot.world.events(start, robot.now())
    assert (event.id, event.old.on, event.new.on) == ("mug_1", "table_1", "kitchen_counter_1")
    assert math.dist(event.new.position, target) < 0.04
    assert event.new.position[2] == pytest.approx(target[2], abs=1e-4)
    assert_drawn_where_it_is(robot, "mug_1")


@pytest.mark.parametrize(
    ("holding", "verb", "point", "outcome", "reason"),
    [
        (False, "pick", (1.3, 0, TABLE), "unreachable", "nothing there can be picked up"),
        (False, "pick", (1, -2.7, FLOOR + 0.66), "unreachable", "it is out of reach"),
        (False, "pick", (1, -0.4, TABLE + 0.03), "blocked", "something stands on it"),
        (False, "place", (1.2, 0, TABLE), "unreachable", "the hand is empty"),
        (True, "pick", (1.15, -0.4, TABLE + 0.07), "unreachable", "the hand is full"),
        (True, "place", (0.9, 0, TABLE - 0.3), "blocked", "there is no room"),
        (True, "place", (1.1, -0.4, TABLE + 0.1), "blocked", "there is no room"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(robot, holding, verb, point, outcome, reason):
    if holding:
        interact(robot, "pick", MUG)
    before = things(robot)
    action, seen = interact(robot, verb, point)
    assert (action.outcome, action.reason, seen.holding) == (outcome, reason, holding)
    assert things(robot) == before


def test_what_is_behind_the_robot_is_not_picked(robot):
    carry_out(robot, LookAt((-1, 0, 1)))
    action = robot.send(Interact("pick", MUG), timeout=TIMEOUT_S)
    assert not finish(robot, action).holding
    assert action.reason == "it is not in sight"


@pytest.mark.parametrize(
    "spot",
    [(0.92, 0, TABLE), (1.2, 0, TABLE + 0.2), (0, 1.97, FLOOR), (1.72, 1.8, FLOOR + 0.9)],
    ids=["over an edge", "in the air", "in a wall", "in a vase"],
)
def test_a_thing_is_not_put(robot, spot):
    assert not robot.world.engine.put("mug_1", np.array(spot))
    assert things(robot)["mug_1"].position == pytest.approx(MUG)


def test_a_reset_empties_the_hand_and_puts_things_back(robot):
    interact(robot, "pick", MUG)
    robot.world.pass_time(DAY)
    robot.world.reset(0)
    assert not robot.observe().holding
    assert things(robot)["mug_1"].position == pytest.approx(MUG)
    assert_drawn_where_it_is(robot, "mug_1")


def test_shuffles_carry_things_to_other_furniture_as_the_seed_says(robot):
    tops = {"table_1", "chest_of_drawers_1", "kitchen_counter_1"}
    assert set(robot.world.engine.tops()) == tops
    histories = []
    for seed, waits in (0, 1), (1, 1), (0, 4):
        robot.world.reset(seed)
        for _ in range(waits):
            robot.world.pass_time(2 * DAY / waits)
        events = robot.world.events(0, math.inf)
        assert len(events) == 6
        assert all(event.new.on in tops - {event.old.on} for event in events)
        histories.append([(event.id, *np.round(event.new.position, 4)) for event in events])
    assert histories[0] == histories[2] != histories[1]
    assert_drawn_where_it_is(robot, events[-1].id)


@pytest.mark.parametrize(("stage", "height"), [(STAGE, 0.9), (STAGE[:-1], 0)])
def test_in_one_mesh_added_things_go_on_level_surfaces(tmp_path, stage, height):
    config = write(tmp_path / "005_soup_can.object_config.json", CAN)
    added = [{"config": config}, {"config": config, "label": "Tin", "at": (1, -1, FLOOR)}]
    with robot_in(tmp_path, {"stage": stage}, objects=added, shuffle_moves=2, width=200) as robot:
        assert things(robot)["tin_1"].position == pytest.approx((1, -1, FLOOR + 0.05))
        assert things(robot)["soup_can_1"].position[2] == pytest.approx(FLOOR + height + 0.05)
        robot.world.pass_time(DAY / 3)
        events = robot.world.events(0, math.inf)
        assert [e.new.position[2] - FLOOR for e in events] == pytest.approx([height + 0.05] * 2)
        assert_drawn_where_it_is(robot, "tin_1")


def test_an_added_thing_with_no_room_is_refused(tmp_path):
    added = {"config": write(tmp_path / "can.object_config.json", CAN), "at": (0, 0, 2)}
    with pytest.raises(InputError, match=r"no room for can\.object_config\.json at"):
        robot_in(tmp_path, BARE, objects=[added])


def test_labels_and_what_is_portable_can_be_set(tmp_path):
    flat = FURNISHED | {"objects": [*OBJECTS, body("ab12" * 10, (0.1, 0.1, 0.1), 2, 0, 1)]}
    with robot_in(tmp_path, flat, labels={"025_mug": "Cup"}, portable_size=0.15) as robot:
        assert set(robot.world.engine.portable()) == {"cup_1", "cup_2", "apple_1", "object_1"}


def test_a_mistyped_option_gets_the_nearest_name(tmp_path):
    with pytest.raises(InputError, match="Did you mean '025_mug'"):
        robot_in(tmp_path, FURNISHED, labels={"025_mgu": "cup"})
    with pytest.raises(InputError, match="Did you mean 'scene'"):
        examine(scen="flat.glb")
