"""Opening, closing and switching. No OpenGL."""

import math

import numpy as np
import pytest
from homes import SEEDS, run, world_of

from robomem.errors import InputError
from robomem.geometry import rigid, transform, vector
from robomem.robot import Drive, Interact, Outcome
from robomem_sim.home.body import Posture


@pytest.fixture
def world():
    return world_of(3, pose_noise=0)


def find(world, label):
    return next(thing for thing in world.scene.things if thing.label == label)


def handle(thing, index=0):
    return vector(transform(thing.world_from_leaf(index), thing.model.leaves[index].handle))


def stand(world, thing, x, y):
    """At a point in the thing's frame, facing it."""
    pose = thing.world_from_model
    world.posture = Posture(*(pose @ (x, y, 0, 1))[:2], math.atan2(pose[1, 1], pose[0, 1]))


def apply(world, verb, point):
    """From wherever it works, trying the farthest spots within reach first."""
    floor = world.reachable_floor()
    ranges = np.linalg.norm(floor - point[:2], axis=1)
    for x, y in floor[np.argsort(-ranges)][-(ranges < 0.95).sum() :]:
        world.posture = Posture(x, y, 0)
        if run(world, Interact(verb, point)) is Outcome.DONE:
            return
    pytest.fail(f"cannot {verb} at {point} from anywhere")


@pytest.mark.parametrize("seed", SEEDS[:: len(SEEDS) // 2])
def test_every_leaf_opens_and_closes_from_somewhere(seed):
    world = world_of(seed)
    before = world.truth()
    for thing in world.scene.things:
        for index in range(len(thing.model.leaves)):
            apply(world, "open", handle(thing, index))
            opened = world.scene.by_id[thing.id]
            assert (opened.opened, opened.truth.state) == ({index}, {"open": True})
            apply(world, "close", handle(opened, index))
            assert world.truth() == before
    assert {event.kind for event in world.events(0, np.inf)} == {"state"}


@pytest.mark.parametrize(("label", "carries"), [("chest of drawers", True), ("cabinet", False)])
def test_a_drawer_carries_its_contents_and_a_door_does_not(world, label, carries):
    container, mug = find(world, label), find(world, "mug")
    index, space = next((index, space) for index, space in container.spaces if index is not None)
    world.displace({mug.id: rigid(np.eye(3), (*space.mean(axis=0)[:2], space[0, 2]))})
    shut_in = world.scene.by_id[mug.id].truth
    assert (shut_in.inside, shut_in.on, shut_in.room) == (container.id, None, container.room)
    apply(world, "open", handle(container, index))
    moved = math.dist(shut_in.position, world.scene.by_id[mug.id].truth.position)
    assert moved > 0.2 if carries else moved == 0
    apply(world, "close", handle(container, index))
    assert world.scene.by_id[mug.id].truth == shut_in


def test_a_leaf_does_not_swing_through_the_robot_nor_the_robot_drive_through_it(world):
    chest = find(world, "chest of drawers")
    stand(world, chest, 0, -0.6)
    assert run(world, Interact("open", handle(chest))) is Outcome.BLOCKED
    assert (world.scene.by_id[chest.id].opened, world.collisions) == (set(), 0)
    assert run(world, Drive(-0.35, 0, 1)) is Outcome.DONE
    floor = len(world.reachable_floor())
    assert run(world, Interact("open", handle(chest))) is Outcome.DONE
    assert len(world.reachable_floor()) < floor
    assert run(world, Drive(0.35, 0, 1)) is Outcome.BLOCKED


def test_switches_and_stays_so(world):
    television = find(world, "television")
    for verb, on in (("switch on", True), ("switch on", True), ("switch off", False)):
        apply(world, verb, television.truth.position)
        world.pass_time(60)
        assert world.scene.by_id[television.id].truth.state == {"on": on}
    assert len(world.events(0, np.inf)) == 2


def test_needs_the_right_thing_within_reach(world):
    chest, before = find(world, "chest of drawers"), world.truth()
    stand(world, chest, 0, -1.35)
    assert run(world, Interact("open", handle(chest))) is Outcome.UNREACHABLE
    stand(world, chest, 0, -0.95)
    assert run(world, Interact("switch on", handle(chest))) is Outcome.UNREACHABLE
    assert run(world, Interact("open", (*handle(chest)[:2], 1.5))) is Outcome.UNREACHABLE
    stand(world, chest, 0, 0.65)  # behind the wall
    assert math.dist(handle(chest)[:2], (world.posture.x, world.posture.y)) < 1
    assert run(world, Interact("open", handle(chest))) is Outcome.UNREACHABLE
    assert world.truth() == before


def test_an_interaction_that_is_cut_short_does_nothing(world):
    chest, before = find(world, "chest of drawers"), world.truth()
    stand(world, chest, 0, -0.95)
    assert run(world, Interact("open", handle(chest)), timeout=0.7) is Outcome.TIMED_OUT
    world.begin(Interact("open", handle(chest)), 5).cancel()
    world.step(5)
    assert world.truth() == before


def test_refuses_bad_input(world):
    with pytest.raises(InputError, match="close, open, switch off, switch on"):
        world.begin(Interact("slice", (0, 0, 0)), 5)
    with pytest.raises(InputError, match="finite"):
        world.begin(Interact("open", (0, math.nan, 0)), 5)
