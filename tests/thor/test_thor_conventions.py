"""THOR's conventions and metadata, against figures that Unity itself gave. No stand-in is used."""

import gzip
import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from thors import house

import robomem
from robomem.errors import InputError
from robomem.geometry import invert, is_rigid, transform
from robomem.robot import Outcome
from robomem_sim.thor import conventions
from robomem_sim.thor.houses import read_house
from robomem_sim.thor.truth import Truth, words
from robomem_sim.thor.verbs import refusal_of

pytestmark = pytest.mark.thor


def xyz(x, y, z):
    return {"x": x, "y": y, "z": z}


def metadata(yaw, horizon, width=300, height=300):
    agent = {
        "position": xyz(-1.5, 0.901, -1.5),
        "rotation": xyz(0, yaw, 0),
        "cameraHorizon": horizon,
    }
    camera = {"cameraPosition": xyz(-1.5, 1.576, -1.5), "fov": 90}
    return {"agent": agent, "screenWidth": width, "screenHeight": height, **camera}


def on_screen(seen, point):
    k = conventions.intrinsics_of(seen)
    x, y, z = transform(invert(conventions.world_from_camera(seen)), conventions.point_of(point))
    assert z > 0
    pixel = k.fy * y / z + k.cy, k.fx * x / z + k.cx
    return conventions.on_screen(pixel, (seen["screenHeight"], seen["screenWidth"]))


@pytest.mark.parametrize(
    ("x", "y", "hit"),
    [
        (0.5, 0.5, xyz(-0.3443, 1.5760, -1.5)),
        (0.5, 0.2, xyz(-0.3443, 2.2694, -1.5)),
        (0.25, 0.5, xyz(-0.5968, 1.5760, -1.0484)),
    ],
)
def test_rays_hit_where_unity_says(x, y, hit):
    """The figures are GetCoordinateFromRaycast's in FloorPlan28, from ai2thor's test_unity.py."""
    assert on_screen(metadata(90, 0), hit) == pytest.approx({"x": x, "y": y}, abs=1e-3)


def test_a_positive_horizon_looks_down():
    ahead = 1.576 / math.tan(math.radians(30))
    centre = on_screen(metadata(0, 30), xyz(-1.5, 0, -1.5 + ahead))
    assert centre == pytest.approx({"x": 0.5, "y": 0.5})


def test_the_field_of_view_is_the_vertical_one():
    corner = on_screen(metadata(0, 0, 600, 300), xyz(-1.5 + 2, 1.576 + 1, -1.5 + 1))
    assert corner == pytest.approx({"x": 1, "y": 0})


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.floats(-3.1, 3.1), st.floats(-1, 0.5))
def test_angles_survive_the_way_there_and_back(yaw, tilt):
    angles = conventions.unity_angles(yaw, tilt)
    seen = metadata(angles["rotation"]["y"], angles["horizon"] % 360)
    stance = conventions.stance_of(seen["agent"])
    assert (stance.yaw, stance.tilt) == pytest.approx((yaw, tilt), abs=1e-9)
    assert is_rigid(conventions.world_from_camera(seen))
    assert conventions.unity_point(conventions.point_of(xyz(1, 2, 3))) == xyz(1, 2, 3)


@pytest.fixture(scope="module")
def scenes(shared_data):
    found = {}
    for path in sorted((shared_data / "ai2thor_object_metadata").glob("*.json")):
        records = list(json.loads(path.read_text()).values())
        truth = Truth(records, path.stem)
        found[path.stem] = records, truth.rooms, {t.id: t for t in truth.things(records)}
    return found


def test_real_boxes_and_states_carry_over(scenes):
    assert len(scenes) == 12
    for records, _, things in scenes.values():
        kinds = [each["objectType"] for each in records]
        basins = sum(kind.endswith("Basin") for kind in kinds)
        assert len(things) == len(records) - 1 - basins  # the floor is no thing, and a basin a part
        assert sum(thing.label == "sink" for thing in things.values()) == kinds.count("Sink")
        for record in (
            r
            for r in records
            if r["name"] in things and not r["objectType"].startswith(("Sink", "Bathtub"))
        ):
            thing = things[record["name"]]
            if corners := record["axisAlignedBoundingBox"]["cornerPoints"]:
                ours = np.array(corners)[:, [2, 0, 1]] * (1, -1, 1)
                assert thing.position == pytest.approx(ours.mean(axis=0), abs=1e-4)
                assert thing.size == pytest.approx(np.ptp(ours, axis=0), abs=1e-4)
            assert ("open" in thing.state, "on" in thing.state, thing.small) == (
                record["openable"],
                record["toggleable"],
                record["pickupable"],
            )


def test_real_things_rest_on_what_is_under_them(scenes):
    supported = 0
    for _, _, things in scenes.values():
        for thing in things.values():
            holder = things.get(thing.on or thing.inside)
            if holder and min(holder.size) > 0:  # one shelf's box is flat in the data
                apart = np.abs(np.subtract(thing.position, holder.position))
                assert (apart < np.add(thing.size, holder.size) / 2 + 0.03).all(), thing.id
                assert holder.label != "chair"  # which THOR lists for what is on a dining table
                assert not thing.inside or "open" in holder.state
                supported += 1
    assert supported > 180


def test_a_real_kitchen(scenes):
    _, (room,), things = scenes["FloorPlan1_physics"]
    by_label = {thing.label: thing for thing in things.values()}
    apple, egg = by_label["apple"], by_label["egg"]
    assert apple.position == pytest.approx((0.476, 0.465, 1.157), abs=1e-3)
    assert (things[apple.on].label, apple.room, room.name) == ("counter", "kitchen", "kitchen")
    assert (egg.on, things[egg.inside].label) == (None, "fridge")
    assert by_label["fridge"].state == {"open": False}
    names = {rooms[0].name for _, rooms, _ in scenes.values()}
    assert names == {"kitchen", "living room", "bedroom", "bathroom"}


def test_an_open_door_does_not_move_its_fridge_and_a_sliced_thing_is_gone(scenes):
    records, _, things = scenes["FloorPlan1_physics"]
    truth, later = Truth(records, "FloorPlan1"), json.loads(json.dumps(records))
    truth.things(records)
    fridge, apple = (next(r for r in later if r["objectType"] == t) for t in ("Fridge", "Apple"))
    fridge["axisAlignedBoundingBox"]["center"]["x"] += 0.3
    fridge["isOpen"] = apple["isSliced"] = True
    now = {thing.id: thing for thing in truth.things(later)}
    assert now[fridge["name"]].position == things[fridge["name"]].position
    assert now[fridge["name"]].state == {"open": True}
    assert apple["name"] not in now


def test_types_become_words():
    types = "TVStand", "CD", "AppleSliced", "LivingRoom", "CounterTop"
    assert [*map(words, types)] == ["tv stand", "cd", "apple slice", "living room", "counter"]


@pytest.mark.parametrize(
    ("message", "reason", "outcome"),
    [
        ("Sofa|+01.00|+00.00|-02.00 must have the property CanPickup", "picked up", "unreachable"),
        ("No SimObject found at (x: 0.5, y: 0.5)", "nothing is there", "unreachable"),
        ("Mug|+01.00|+00.90|-02.00 is not an Openable object", "does not open", "unreachable"),
        ("No valid positions to place object found", "no room", "blocked"),
        ("Mug_3fef cannot be placed in Sofa_12ab", "does not go there", "blocked"),
        ("Mug|+01.00|+00.90|-02.00 did something new", "refuses", "blocked"),
    ],
)
def test_failures_reach_the_agent_without_names_or_places(message, reason, outcome):
    refusal = refusal_of(message)
    assert reason in refusal.reason
    assert refusal.outcome is Outcome(outcome)
    assert not any(word in refusal.reason for word in ("Mug", "Sofa", "|"))


def test_a_houses_rooms_run_anticlockwise():
    (room,) = Truth([], house()).rooms
    (x, y), (x2, y2) = np.transpose(room.outline), np.transpose(np.roll(room.outline, -1, axis=0))
    assert (room.name, (x * y2 - x2 * y).sum() > 0) == ("living room", True)


@pytest.mark.parametrize("name", ["h.json", "h.JSON.gz", "h.jsonl", "h.jsonl.gz"])
def test_house_files(tmp_path, name):
    houses = [house() | {"number": number} for number in range(3)]
    lines = "\r\n\r\n".join(map(json.dumps, houses))
    text = (lines if "jsonl" in name else json.dumps(houses)).encode("utf-8-sig")
    (path := tmp_path / name).write_bytes(gzip.compress(text) if name.endswith("gz") else text)
    assert read_house(path, 2) == houses[2]
    assert read_house(path, 1000, wraps=True) == houses[1]
    with pytest.raises(InputError, match="from 0 to 2"):
        read_house(path, 3)


@pytest.mark.parametrize(
    "content",
    [None, b"", b"[]", b"[1]", b"\xff\xfe", b"\x1f\x8b\x08", b'{"rooms": []}', b"[" * 10**5],
)
def test_a_bad_house_is_refused_before_unity_starts(tmp_path, content):
    path = tmp_path / "house.json"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=r"house\.json"):
        robomem.connect("thor", house=path, executable=Path("absent"))
