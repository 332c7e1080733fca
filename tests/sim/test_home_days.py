"""The residents' days, judged from the truth. No OpenGL."""

import os
import subprocess
import sys
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from homes import DAY, HOMES, HOUR, SEEDS, assert_sound, world_of

from robomem.errors import InputError
from robomem.geometry import rigid
from robomem_sim.clock import DEFAULT_START_S as START
from robomem_sim.home.body import Posture


def by_id(world):
    return {thing.id: thing for thing in world.truth()}


def the_mug(world):
    (mug,) = (thing for thing in world.scene.things if thing.label == "mug")
    return mug


@pytest.mark.parametrize(("seed", "rooms"), HOMES)
def test_homes_stay_sound_and_the_events_explain_every_change(seed, rooms):
    world = world_of(seed, rooms, start=START + 26 * DAY)  # runs into the next four weeks
    for _ in range(12):
        since, expected = world.time, by_id(world)
        world.pass_time(7 * HOUR)
        assert_sound(world)
        for event in world.events(since, world.time):
            assert (event.old is None) == (event.id not in expected) == (event.kind == "appeared")
            expected[event.id] = event.new
            if event.kind == "disappeared":
                del expected[event.id]
        now = by_id(world)
        assert now.keys() == expected.keys()
        for thing in now.values():
            told = expected[thing.id]
            assert (thing.on, thing.inside, thing.state) == (told.on, told.inside, told.state)
            assert thing.inside or thing == told  # a drawer carries its contents unannounced


def test_four_weeks_hold_every_kind_of_change():
    world = world_of(3)
    first = by_id(world)
    world.pass_time(28 * DAY)
    events = world.events(0, np.inf)
    assert all(a.time <= b.time for a, b in pairwise(events))
    assert {event.kind for event in events} == {"appeared", "moved", "disappeared", "state"}
    assert {key for e in events if e.kind == "state" for key in e.new.state} == {"open", "on"}
    handled = {event.id for event in events if event.kind != "state"}
    small = {thing.id for thing in first.values() if thing.small}
    assert 0.15 < len(handled & small) / len(small) < 0.7
    assert all(name in small or name not in first for name in handled)
    assert handled - small  # things that were not there at first
    assert by_id(world) == first


def test_the_mug_keeps_a_routine_with_exceptions():
    world, noon, night = world_of(0, rooms=1), Counter(), Counter()
    labels = {thing.id: thing.label for thing in world.truth()}
    world.pass_time(3 * HOUR)
    for _ in range(56):
        for tops in (noon, night):
            tops[labels[the_mug(world).on]] += 1
            world.pass_time(12 * HOUR)
    ((by_day, days),), ((by_night, nights),) = noon.most_common(1), night.most_common(1)
    assert by_day != by_night
    assert 42 <= days < nights == 56


@pytest.mark.parametrize("seed", SEEDS)
def test_in_a_studio_a_thing_with_no_twin_changes_tops_within_the_first_hour(seed):
    world = world_of(seed, rooms=1)
    before = the_mug(world)
    world.pass_time(HOUR)
    assert before.on
    assert the_mug(world).on not in (before.on, None)


def test_the_home_depends_on_the_seed_and_the_clock_alone():
    end = START + 31.6 * DAY
    at_once, in_stages = world_of(1, start=end - 6 * DAY), world_of(1, start=end - 6 * DAY)
    at_once.pass_time(6 * DAY)
    for seconds in (100, 0.4 * DAY, 0, 3 * DAY):
        in_stages.pass_time(seconds)
        in_stages.sensor_noise.random(100)
        in_stages.step(HOUR)
    in_stages.pass_time(end - in_stages.time)
    assert at_once.truth() == in_stages.truth() == world_of(1, start=end).truth()
    assert at_once.truth() != world_of(1).truth()
    assert [e.new for e in at_once.events(0, end)] == [e.new for e in in_stages.events(0, end)]


def test_a_new_process_finds_the_same_home():
    world = world_of(0, rooms=1)
    world.pass_time(3.5 * DAY)
    script = (
        "from robomem_sim.home.world import HomeSettings, HomeWorld\n"
        f"print(HomeWorld(HomeSettings(rooms=1, start={world.time})).truth())"
    )
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, env=environment)
    assert printed.strip() == str(world.truth())


def test_decades_pass_as_surely_as_days():
    world = world_of(0, rooms=1, start=0)
    world.pass_time(START + 0.4 * DAY)
    assert world.truth() == world_of(0, rooms=1, start=world.time).truth()


def test_nothing_changes_in_front_of_a_running_robot():
    world = world_of(0, rooms=1)
    before = world.truth()
    world.step(2 * HOUR)
    assert (world.truth(), world.events(0, np.inf)) == (before, [])
    world.pass_time(1)
    assert world.truth() != before
    assert world.events(START + 2 * HOUR, world.time) == world.events(0, np.inf)


def test_what_the_robot_moves_stays_until_a_resident_handles_it():
    world, other = world_of(0, rooms=1), world_of(0, rooms=1)
    other.pass_time(7 * DAY)
    handled = {event.id for event in other.events(0, np.inf)}
    still = next(t for t in world.scene.things if t.small and t.on and t.id not in handled)
    mug, (x, y, _) = the_mug(world), world.scene.start
    world.displace({still.id: rigid(np.eye(3), (x + 0.4, y, 0))})
    world.displace({mug.id: rigid(np.eye(3), (x - 0.4, y, 0))})
    assert [(e.kind, e.id, e.new.on) for e in world.events(0, np.inf)] == [
        ("moved", still.id, None),
        ("moved", mug.id, None),
    ]
    left = by_id(world)[still.id]
    world.pass_time(7 * DAY)
    assert by_id(world) == by_id(other) | {still.id: left}


def test_a_resident_clears_away_what_the_robot_left_in_the_way():
    world, other = world_of(0, rooms=1), world_of(0, rooms=1)
    other.pass_time(HOUR)
    thing = next(t for t in world.scene.things if t.small and t.on and t.label != "mug")
    world.displace({thing.id: the_mug(other).world_from_model})
    assert by_id(world)[thing.id].on == the_mug(other).on
    world.pass_time(HOUR)
    assert world.truth() == other.truth()


def test_residents_take_nothing_from_the_gripper():
    world = world_of(0, rooms=1)
    mug = the_mug(world)
    world.displace({mug.id: rigid(np.eye(3), (0, 0, 0.1)) @ mug.world_from_model}, held=mug.id)
    held = by_id(world)[mug.id]
    world.pass_time(DAY)
    assert held.on is None
    assert by_id(world)[mug.id] == held


def test_residents_open_nothing_into_the_robot():
    world, other = world_of(0), world_of(0)
    fridge = next(thing for thing in world.scene.things if thing.label == "refrigerator")
    world.posture = Posture(*(fridge.world_from_model @ (0, -0.65, 0, 1))[:2], 0)
    for home, opened in ((world, False), (other, True)):
        home.pass_time(21 * DAY)
        assert any(event.id == fridge.id for event in home.events(0, np.inf)) == opened


@pytest.mark.parametrize("seconds", [-1, np.nan, np.inf, 1e10])
def test_time_only_runs_forwards(seconds):
    with pytest.raises(InputError, match="cannot pass"):
        world_of(0).pass_time(seconds)
