"""The Habitat robot's senses and motion, against the fake."""

import math

import numpy as np
import pytest
from flats import BARE, FLOOR, FURNISHED, options, robot_in, write

from robomem.geometry import planar_pose, rigid
from robomem.robot import Drive, Navigate, Outcome
from robomem_sim.habitat import examine
from robomem_sim.strokes import Stance
from robot_contract import TIMEOUT_S, RobotContract, carry_out, finish, main_frame, world_points

pytestmark = pytest.mark.habitat


@pytest.fixture
def robot(tmp_path):
    with robot_in(tmp_path) as robot:
        yield robot


class TestContract(RobotContract):
    pass


def test_the_camera_is_as_set_and_the_base_is_on_the_floor(tmp_path):
    with robot_in(tmp_path, BARE, camera_height=0.9, hfov=110, yaw=90) as robot:
        seen = robot.observe()
    frame, points = main_frame(seen), world_points(main_frame(seen))
    assert frame.color.shape == (72, 96, 3)
    assert seen.world_from_base[:3, 3] == pytest.approx((0, 0, FLOOR), abs=1e-5)
    assert frame.world_from_camera[:3, 3] == pytest.approx((0, 0, FLOOR + 0.9), abs=1e-5)
    # To the left is Habitat's wall at x = -2, and ahead its wall at z = -2.5.
    assert points.max(axis=0) == pytest.approx((2.5, 2, FLOOR + 2.5), abs=1e-3)
    assert points[:, 2].min() == pytest.approx(FLOOR, abs=1e-3)


@pytest.mark.parametrize("radius", [0.2, 0.4])
def test_furniture_stops_the_base_a_radius_away_without_sliding(tmp_path, radius):
    with robot_in(tmp_path, radius=radius, yaw=20) as robot:
        action = robot.send(Drive(0.5, 0, 5), timeout=TIMEOUT_S)
        x, y = finish(robot, action).world_from_base[:2, 3]
        assert (action.outcome, robot.world.collisions) == (Outcome.BLOCKED, 1)
        assert x == pytest.approx(0.9 - radius, abs=0.02)
        assert math.degrees(math.atan2(y, x)) == pytest.approx(20, abs=0.1)
        carry_out(robot, Drive(-0.2, 0, 1))


def test_the_reachable_floor_is_the_navmesh_round_the_furniture(robot):
    cells = robot.world.reachable_floor()
    assert cells.min(axis=0) == pytest.approx((-1.25, -2.75))
    assert cells.max(axis=0) == pytest.approx((2.25, 1.75))
    assert len(np.unique(cells.round(2), axis=0)) == len(cells) > 1000
    for taken in (1.2, 0), (2.2, -1.5), (1.2, 1.7):  # the table, the fridge and the counter
        assert np.linalg.norm(cells - taken, axis=1).min() > 0.4


def test_the_seed_chooses_a_start_on_open_floor_indoors(tmp_path):
    with robot_in(tmp_path, position=None, yaw=None) as robot:
        starts = []
        for seed in 0, 1, 2, 0:
            robot.world.reset(seed)
            starts.append(robot.observe().world_from_base)
            carry_out(robot, Drive(0.5, 0, 0.8))
    assert [start[2, 3] for start in starts] == pytest.approx([FLOOR] * 4)
    assert np.array_equal(starts[0], starts[3])
    assert not np.allclose(starts[0], starts[1])


def test_a_navmesh_file_is_used_though_it_floats(tmp_path):
    navmesh = write(tmp_path / "flat.navmesh", [FLOOR + 0.2, -1, -0.5, 1, 0.5])
    with robot_in(tmp_path, navmesh=navmesh) as robot:
        assert len(robot.world.reachable_floor()) == 200
        action = robot.send(Drive(-0.5, 0, 5), timeout=TIMEOUT_S)
        base = finish(robot, action).world_from_base
    assert base[:3, 3] == pytest.approx((-0.5, 0, FLOOR), abs=0.01)


def test_a_scene_of_a_data_set(tmp_path):
    dataset = write(tmp_path / "all.scene_dataset_config.json", {"apt_0": "flat.glb"})
    with robot_in(tmp_path, dataset=dataset, scene="apt_0") as robot:
        assert "fridge" in {thing.label for thing in robot.world.truth()}


def test_without_bullet_a_scene_with_nothing_portable_works(tmp_path, monkeypatch):
    monkeypatch.setenv("FAKE_HABITAT_BUILD", "no-bullet")
    with robot_in(tmp_path, BARE) as robot:
        goal = rigid(np.eye(3), (0, 0, FLOOR)) @ planar_pose(1, -1, 1)
        assert carry_out(robot, Navigate(goal)).world_from_base == pytest.approx(goal, abs=0.03)
        robot.world.pass_time(86400)
        assert robot.world.truth() == robot.world.rooms() == []


def test_a_teleport_gives_the_same_picture_again(robot):
    before = main_frame(robot.observe())
    carry_out(robot, Drive(0.4, 0.7, 1))
    robot.world.engine.teleport(Stance(0, 0, 0))
    assert main_frame(robot.observe()).depth == pytest.approx(before.depth, abs=1e-4)


def failures(folder, fault):
    checks = examine(**options(folder, FURNISHED | {"fault": fault}))
    return {check.name: check.status for check in checks if check.status != "ok"}


def test_the_doctor_passes_a_sound_simulator(tmp_path):
    checks = list(examine(**options(tmp_path, position=None, yaw=None)))
    assert {check.status for check in checks} == {"ok"}
    assert {"handedness", "field of view", "depth", "poses"} <= {check.name for check in checks}


@pytest.mark.parametrize(
    ("fault", "name"),
    [
        ("mirrored", "handedness"),
        ("vertical field of view", "field of view"),
        ("radial depth", "depth"),
    ],
)
def test_the_doctor_names_a_planted_fault(tmp_path, fault, name):
    found = failures(tmp_path, fault)
    assert found.pop(name) == "failed"
    assert found.keys() <= {"poses"}


def test_the_doctor_gives_the_install_line(robomem_cli):
    done = robomem_cli("doctor", "--robot", "habitat")
    assert done.returncode == 1
    assert "-c conda-forge -c aihabitat" in " ".join(done.stdout.split())
