"""Layouts and the resident over many seeds, judged from the truth alone. No OpenGL."""

from itertools import combinations

import numpy as np
import pytest
from scipy import ndimage

from robomem.errors import InputError
from robomem_sim.home.body import RADIUS_M
from robomem_sim.home.catalog import SMALL_OBJECTS
from robomem_sim.home.world import HomeWorld

ON_WALLS = {"door", "window", "picture"}
CELL_M = 0.05


def low(thing):
    return np.subtract(thing.position, np.divide(thing.size, 2))


def high(thing):
    return np.add(thing.position, np.divide(thing.size, 2))


def floor_distance(thing, points):
    outside = np.maximum(low(thing)[:2] - points, points - high(thing)[:2])
    return np.linalg.norm(np.maximum(outside, 0), axis=-1)


def half_room(world):
    vertices = world.scene.shell.vertices
    return np.abs(vertices[vertices[:, 2] < 0, :2]).min(axis=0)


def assert_sound(world):
    things = {thing.id: thing for thing in world.truth()}
    for thing in things.values():
        assert (np.maximum(-low(thing), high(thing))[:2] < half_room(world) + 1e-6).all()
        if thing.on:
            support = things[thing.on]
            assert low(thing)[2] == pytest.approx(high(support)[2], abs=1e-3)
            assert (low(thing)[:2] > low(support)[:2]).all()
            assert (high(thing)[:2] < high(support)[:2]).all()
        elif thing.label not in ON_WALLS:
            assert low(thing)[2] == pytest.approx(0, abs=1e-3)
    for a, b in combinations(things.values(), 2):
        gap = np.maximum(low(a) - high(b), low(b) - high(a)).max()
        if a.on != b.id and b.on != a.id:
            assert gap > (0.1 if a.on and b.on else 0), (a.id, b.id)


def assert_reachable(world):
    """The robot has room at its start, and can drive to within a metre of every small object."""
    things, half = world.truth(), half_room(world)
    axes = [np.arange(-side + RADIUS_M, side - RADIUS_M, CELL_M) for side in half]
    cells = np.stack(np.meshgrid(*axes), axis=-1)
    start = np.array([world.posture.x, world.posture.y])
    assert min(floor_distance(thing, start) for thing in things) > RADIUS_M + 0.4
    regions, _ = ndimage.label(np.min([floor_distance(t, cells) for t in things], 0) > RADIUS_M)
    reached = cells[regions == regions.flat[np.linalg.norm(cells - start, axis=-1).argmin()]]
    assert all(floor_distance(thing, reached).min() < 1 for thing in things if thing.on)


@pytest.mark.parametrize("seed", range(20))
def test_rooms_are_sound_and_stay_so(seed):
    world = HomeWorld(seed, start=0)
    labels = [thing.label for thing in world.truth()]
    assert len(labels) == len(set(labels))
    assert 6 <= sum(label in SMALL_OBJECTS for label in labels) <= 8
    assert len({thing.on for thing in world.truth() if thing.on}) == 4
    assert_sound(world)
    assert_reachable(world)
    for hour in range(1, 4):
        before = set(world.truth())
        world.pass_time(3600)
        after = set(world.truth())
        (old,), (new,) = before - after, after - before
        assert world.time == 3600 * hour
        assert old.id == new.id
        assert new.on not in (old.on, None)
        assert min(max(new.size[:2]), new.size[2]) >= 0.075
        assert_sound(world)


@pytest.mark.parametrize("label", SMALL_OBJECTS)
def test_small_objects_stand_on_their_base_at_life_size(label):
    vertices = SMALL_OBJECTS[label].build(np.random.default_rng(0)).vertices
    assert vertices[:, 2].min() == pytest.approx(0, abs=1e-3)
    assert 0.08 < np.ptp(vertices, axis=0).max() < 0.45


def test_the_resident_depends_on_the_seed_alone():
    world, other = HomeWorld(5, start=0), HomeWorld(6, start=0)
    assert world.truth() != other.truth()
    other.pass_time(10)
    other.reset(5)
    other.sensor_noise.random(100)
    world.pass_time(10)
    other.pass_time(10)
    assert (world.truth(), world.time) == (other.truth(), other.time)


@pytest.mark.parametrize("seconds", [-1, np.nan, np.inf])
def test_time_only_runs_forwards(seconds):
    with pytest.raises(InputError, match="cannot pass"):
        HomeWorld(0, start=0).pass_time(seconds)
