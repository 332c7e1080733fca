"""Speeds, limits and collisions. No OpenGL."""

import math

import numpy as np
import pytest
from homes import drawn_triangles, run, world_of

from robomem.errors import InputError
from robomem.geometry import invert, planar_pose, rigid, transform, vector
from robomem.robot import Drive, LookAt, Navigate, Outcome
from robomem_sim.home.body import RADIUS_M, Posture
from robomem_sim.home.motion import eased
from robomem_sim.strokes import Stroke


@pytest.fixture
def world():
    return world_of(0, start=0, pose_noise=0)


def triangle_clearance(world, corners):
    """From the base's centre to the nearest edge of any of some triangles."""
    corners = corners - (world.posture.x, world.posture.y)
    edges = np.roll(corners, 1, axis=1) - corners
    along = np.clip(-(corners * edges).sum(-1) / ((edges**2).sum(-1) + 1e-12), 0, 1)
    return np.linalg.norm(corners + along[..., None] * edges, axis=-1).min()


@pytest.mark.parametrize("seed", range(3))
def test_the_base_stops_at_what_it_meets_and_can_back_away(seed):
    world = world_of(seed)
    triangles = drawn_triangles(world.scene)
    for heading in np.arange(10) * math.tau / 10:
        world.posture = Posture(*world.scene.start)
        goal = planar_pose(20 * math.cos(heading), 20 * math.sin(heading), 0)
        assert run(world, Navigate(goal)) is Outcome.BLOCKED
        assert RADIUS_M - 1e-5 <= triangle_clearance(world, triangles) < RADIUS_M + 0.04
        assert run(world, Drive(-0.2, 0, 1)) is Outcome.DONE
    assert world.collisions == 10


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


def test_the_head_keeps_its_angles_while_the_base_moves(world):
    run(world, LookAt(vector(transform(world.posture.world_from_base, np.array([1, 1, 0.5])))))
    before = world.posture
    run(world, Navigate(before.world_from_base @ planar_pose(0.2, 0.2, 2)))
    run(world, Drive(0.1, 0.5, 1))
    assert (world.posture.pan, world.posture.tilt) == (before.pan, before.tilt)
    assert before.pan == pytest.approx(math.pi / 4)


def test_the_pose_error_is_small_slow_and_bounded():
    world, errors = world_of(0), []
    world.begin(Drive(0.2, 1, 1000), 1000)
    for _ in range(2000):
        world.step(0.5)
        true = world.posture.world_from_base
        reported = world.reported_from_world @ true
        errors.append([*(reported - true)[:2, 3], math.asin((invert(true) @ reported)[1, 0])])
    metres, degrees = np.hypot(*np.array(errors).T[:2]), np.degrees(np.array(errors)[:, 2])
    assert np.sqrt([np.mean(metres**2), np.mean(degrees**2)]) == pytest.approx(
        [0.01, 0.3], rel=0.25
    )
    assert metres.max() < 0.025
    assert abs(degrees).max() < 0.75
    assert abs(np.diff(errors, axis=0)).max() < 0.003


def test_goals_are_taken_in_the_reported_frame():
    world = world_of(0)
    goal = world.posture.world_from_base @ planar_pose(0.3, -0.3, 2)
    assert run(world, Navigate(goal)) is Outcome.DONE
    true = world.posture.world_from_base
    assert world.reported_from_world @ true == pytest.approx(goal, abs=1e-6)
    assert true != pytest.approx(goal, abs=1e-3)


def test_passing_time_stops_the_robot(world):
    motion = world.begin(Drive(0, 1, 5), 10)
    world.pass_time(60)
    assert motion.outcome is Outcome.CANCELLED


@pytest.mark.parametrize("seconds", [0.0, 0.05, 0.4, 6.0])
def test_an_eased_stroke_goes_as_far_without_jumps_in_speed(seconds):
    strokes = eased([Stroke(seconds, forward=0.5)])
    assert sum(each.seconds * each.forward for each in strokes) == pytest.approx(seconds / 2)
    assert np.abs(np.diff([0, *(each.forward for each in strokes), 0])).max() < 0.11
