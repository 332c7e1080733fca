"""Floor plans and furnishing, as properties over seeds. No OpenGL."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from homes import HOMES, assert_sound, floor_within, world_of
from scipy.spatial import KDTree

from robomem.geometry import invert, transform
from robomem_sim.home.body import RADIUS_M
from robomem_sim.home.catalog import ROOMS, SMALL

SPARE_M = 0.12


@pytest.fixture(scope="module", params=HOMES, ids=str)
def world(request):
    return world_of(*request.param)


def rooms_reached(world, floor):
    return {
        room.name
        for room in world.rooms()
        if ((floor > room.outline[0]) & (floor < room.outline[2])).all(axis=1).any()
    }


def test_a_seed_decides_the_number_of_rooms_unless_it_is_given():
    assert [len(world_of(seed).rooms()) for seed in range(4)] == [3, 4, 5, 6]
    assert [room.name for room in world_of(0, rooms=1).rooms()] == ["studio"]


def test_nothing_overlaps_or_floats(world):
    assert_sound(world)


def test_rooms_are_furnished_as_what_they_are(world):
    needs = {
        "studio": {"sofa", "coffee table", "desk", "dining table", "chest of drawers", "door"},
        "living room": {"sofa", "television", "door", "window"},
        "kitchen": {"kitchen counter", "sink", "refrigerator"},
        "bedroom": {"bed", "nightstand", "wardrobe"},
        "office": {"desk", "chair", "monitor"},
        "bathroom": {"toilet", "bathtub", "sink"},
        "dining room": {"dining table", "chair"},
    }
    assert set(needs) == {*ROOMS, "studio"}
    for room in world.rooms():
        here = [thing for thing in world.truth() if thing.room == room.name]
        assert needs[room.name] | {"window"} <= {thing.label for thing in here}
        in_the_open = [thing for thing in here if thing.small and thing.on]
        assert 4 <= len(in_the_open) <= (8 if room.name == "studio" else 6)
        assert all(room.name in (*SMALL[t.label].rooms, "studio") for t in in_the_open)


def test_the_television_faces_the_sofa():
    things = {thing.label: thing.world_from_model for thing in world_of(1).scene.things}
    seen_from_sofa = invert(things["sofa"]) @ things["television"]
    assert seen_from_sofa[:2, :2] == pytest.approx(-np.eye(2))
    assert abs(seen_from_sofa[0, 3]) < 0.1 < -seen_from_sofa[1, 3]


def test_some_things_are_shut_away_and_some_are_twins(world):
    by_id = {thing.id: thing for thing in world.truth()}
    stored = [thing for thing in by_id.values() if thing.inside]
    assert stored
    assert all(by_id[thing.inside].label in SMALL[thing.label].stored for thing in stored)
    assert not any(by_id[thing.inside].state["open"] for thing in stored)
    assert max(Counter(t.model for t in world.scene.things if t.small).values()) >= 2


def test_every_room_and_front_is_reached_with_room_to_spare(world):
    floor = floor_within(world.scene, RADIUS_M + SPARE_M)[::7]
    assert rooms_reached(world, floor) == {room.name for room in world.rooms()}
    for thing in world.scene.things:
        if thing.model.tops or thing.model.leaves:
            x, y, _ = transform(invert(thing.world_from_model), np.pad(floor, ((0, 0), (0, 1)))).T
            half_width, front = thing.model.vertices[:, 0].max(), thing.model.vertices[:, 1].min()
            assert ((abs(x) < half_width + 0.3) & (front - 0.8 < y) & (y < front)).any(), (
                thing.label
            )
        elif thing.small and thing.on:
            assert np.linalg.norm(floor - thing.bounds.mean(axis=0)[:2], axis=1).min() < 0.9


def test_open_leaves_cut_no_room_off(world):
    scene = world.scene
    opened = [replace(t, opened=frozenset(range(len(t.model.leaves)))) for t in scene.things]
    floor = floor_within(scene.having(*opened), RADIUS_M + SPARE_M)[::7]
    assert rooms_reached(world, floor) == {room.name for room in world.rooms()}


def test_reachable_floor_is_where_the_base_fits(world):
    cells = world.reachable_floor()
    assert cells % 0.1 == pytest.approx(np.full(cells.shape, 0.05))

    def indices(points):
        return set(map(tuple, np.floor(points / 0.1).astype(int).tolist()))

    def centres(radius):
        floor = floor_within(world.scene, radius)
        return indices(floor[(abs(floor % 0.1 - 0.05) <= 0.0051).all(axis=1)])

    assert centres(RADIUS_M + 0.06) <= indices(cells) <= centres(RADIUS_M - 0.015)
    assert KDTree(cells).query(world.scene.start[:2])[0] < 0.08


def test_doorways_are_wide_enough():
    world = world_of(3)
    shell_alone = replace(world.scene, things=())
    assert len(rooms_reached(world, floor_within(shell_alone, 0.45))) == 6
    assert len(rooms_reached(world, floor_within(shell_alone, 0.55))) == 1
