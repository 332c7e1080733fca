"""Speeds, limits and collisions. No OpenGL."""

import math

import numpy as np
import pytest

from robomem.errors import InputError
from robomem.geometry import planar_pose, rigid, transform, vector
from robomem.robot import Drive, LookAt, Navigate, Outcome
from robomem_sim.home.body import HEIGHT_M, RADIUS_M, Posture
from robomem_sim.home.world import HomeWorld


@pytest.fixture
def world():
    return HomeWorld(0, start=0)


def run(world, command, timeout=60):
    motion = world.begin(command, timeout)
    while motion.outcome is None:
        world.step(0.5)
    return motion.outcome


def triangle_clearance(world):
    """From the base's centre to the nearest edge of any drawn triangle within its height."""
    models = [(np.eye(4), world.scene.shell)]
    models += [(thing.world_from_model, thing.model) for thing in world.scene.things]
    triangles = np.concatenate(
        [transform(pose, m.vertices)[m.faces] for pose, model in models for m in model.meshes]
    )
    heights = triangles[..., 2]
    corners = triangles[(heights.max(axis=1) > 0.01) & (heights.min(axis=1) < HEIGHT_M), :, :2]
    corners = corners - (world.posture.x, world.posture.y)
    edges = np.roll(corners, 1, axis=1) - corners
    along = np.clip(-(corners * edges).sum(-1) / ((edges**2).sum(-1) + 1e-12), 0, 1)
    return np.linalg.norm(corners + along[..., None] * edges, axis=-1).min()


@pytest.mark.parametrize("seed", range(3))
def test_the_base_stops_at_what_it_meets_and_can_back_away(seed):
    world = HomeWorld(seed, start=0)
    for heading in np.arange(10) * math.tau / 10:
        world.posture = Posture(*world.scene.start)
        goal = planar_pose(9 * math.cos(heading), 9 * math.sin(heading), 0)
        assert run(world, Navigate(goal)) is Outcome.BLOCKED
        assert RADIUS_M - 1e-5 <= triangle_clearance(world) < RADIUS_M + 0.04
        assert run(world, Drive(-0.2, 0, 1)) is Outcome.DONE


def test_navigate_turns_drives_and_turns_at_its_speeds(world):
    goal = world.posture.world_from_base @ planar_pose(0, 0.4, 0)
    assert run(world, Navigate(goal)) is Outcome.DONE
    assert world.time == 4  # two quarter turns and 0.8 s, rounded up to a step


def test_drive_follows_an_arc_within_the_speed_limits(world):
    start = world.posture.world_from_base
    assert run(world, Drive(0.4, 2, math.pi)) is Outcome.DONE
    assert world.posture.world_from_base == pytest.approx(start @ planar_pose(0, 0.4, math.pi))


@pytest.mark.parametrize(("timeout", "outcome"), [(0.7, Outcome.TIMED_OUT), (1.1, Outcome.DONE)])
def test_the_deadline_holds_within_a_step(world, timeout, outcome):
    start = world.posture.world_from_base
    assert run(world, Drive(0.3, 0, 1.1), timeout) is outcome
    assert world.posture.world_from_base == pytest.approx(start @ planar_pose(0.3 * timeout, 0, 0))


@pytest.mark.parametrize("offset", [(-2, 0, 1), (0, 0, 0), (0.2, 0, 2.5)])
def test_the_head_has_limits(world, offset):
    before = world.posture
    point = transform(before.world_from_base, np.array(offset))
    assert run(world, LookAt(vector(point))) is Outcome.UNREACHABLE
    world.step(0.5)
    assert world.posture == before


@pytest.mark.parametrize("goal", [rigid(np.eye(3), (0, 0, 1)), rigid(np.diag([1, -1, -1]))])
def test_the_base_stays_upright_on_the_floor(world, goal):
    assert run(world, Navigate(goal)) is Outcome.UNREACHABLE


def test_a_refused_command_leaves_the_running_one_alone(world):
    motion = world.begin(Drive(0, 1, 5), 10)
    with pytest.raises(InputError):
        world.begin(Drive(0, 1, -1), 10)
    assert motion.outcome is None


def test_passing_time_stops_the_robot(world):
    motion = world.begin(Drive(0, 1, 5), 10)
    world.pass_time(60)
    assert motion.outcome is Outcome.CANCELLED
