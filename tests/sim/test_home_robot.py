"""The home's robot through its public interface, with real rendering."""

from contextlib import ExitStack
from importlib.metadata import entry_points

import numpy as np
import pytest
from homes import DAY

import robomem
from conftest import unavailable
from robomem.errors import InputError, RobotError, SetupError
from robomem.geometry import invert
from robomem.robot import Drive
from robomem.world import SimulatedRobot
from robomem_sim import home
from robomem_sim.home.body import Posture
from robot_contract import RobotContract, main_frame, world_points


def connect_or_skip(**options):
    try:
        return robomem.connect("home", **{"rooms": 1, "width": 320, "height": 240, **options})
    except SetupError as error:
        return unavailable(str(error))


@pytest.fixture
def connect():
    with ExitStack() as robots:
        yield lambda **options: robots.enter_context(connect_or_skip(**options))


@pytest.fixture(scope="module")
def shared_robot():
    """Loading a room into OpenGL takes longer than most of the tests."""
    with connect_or_skip() as robot:
        yield robot


class TestHomeContract(RobotContract):
    position_tolerance_m = 0.01
    angle_tolerance_rad = 0.01

    @pytest.fixture
    def robot(self, shared_robot):
        world = shared_robot.world
        world.halt()
        world.posture = Posture(*world.scene.start)
        return shared_robot

    def test_close_ends_the_command_and_can_be_repeated(self, connect):
        super().test_close_ends_the_command_and_can_be_repeated(connect())


def test_is_found_through_its_entry_point():
    assert entry_points(group="robomem.robots")["home"].load() is home.connect


@pytest.mark.parametrize(
    "option",
    [
        ("sede", 1),
        ("seed", -1),
        ("rooms", 7),
        ("step", 0),
        ("cameras", ["chin"]),
        ("cameras", []),
        ("width", 0),
        ("start", np.nan),
        ("depth_noise", -1),
        ("pose_noise", np.inf),
    ],
)
def test_refuses_bad_options(option):
    with pytest.raises(InputError, match=option[0]):
        robomem.connect("home", **dict([option]))


def test_each_observation_is_one_step(connect):
    robot = connect(start=0, step=0.1, width=640, height=480)
    assert isinstance(robot, SimulatedRobot)
    assert robot.now() == 0
    observation = robot.observe()
    assert observation.time == robot.now() == 0.1
    assert set(observation.joints) >= {"head_pan", "head_tilt"}
    assert observation.frames["head"].color.shape == (480, 640, 3)


def test_resuming_gives_the_home_as_it_is_then(connect):
    robot = connect()
    later = robot.now() + 2.1 * DAY
    before = robot.world.truth()
    robot.resume(later)
    robot.resume(0)
    assert robot.now() == later
    assert before != robot.world.truth() == connect(start=later).world.truth()


@pytest.mark.parametrize(("width", "height"), [(320, 240), (151, 203)])
def test_depth_lands_on_the_true_floor_and_walls(connect, width, height):
    """Half a pixel of error in the intrinsics would be several millimetres here."""
    robot = connect(depth_noise=0, pose_noise=0, width=width, height=height)
    robot.send(Drive(0, 1, 6), timeout=10)
    points = np.concatenate([world_points(main_frame(robot.observe())) for _ in range(12)])
    x, y = robot.world.rooms()[0].outline[2]
    for heights in (points[:, 2], x - points[:, 0], x + points[:, 0], y - points[:, 1]):
        assert heights.min() > -1e-3
        assert np.quantile(np.abs(heights[heights < 0.005]), 0.75) < 3e-4


def test_the_base_and_the_camera_share_one_pose_error(shared_robot):
    observation, true = shared_robot.observe(), shared_robot.world.posture
    error = observation.world_from_base @ invert(true.world_from_base)
    assert 1e-3 < np.abs(error - np.eye(4)).max() < 0.05
    assert main_frame(observation).world_from_camera == pytest.approx(
        error @ true.world_from_camera
    )


def test_depth_noise_grows_with_range_and_drops_edges(connect):
    def sweep(robot):
        robot.send(Drive(0, 1, 6), timeout=10)
        return np.array([main_frame(robot.observe()).depth for _ in range(10)])

    exact, noisy = sweep(connect(depth_noise=0)), sweep(connect())
    assert exact.all()
    near, far = np.quantile(exact, [0.2, 0.8])
    error = noisy - exact
    near_error, far_error = (
        error[part & (noisy > 0)].std() for part in (exact < near, exact > far)
    )
    assert 0.001 < near_error < far_error < 0.03
    step = np.hypot(*np.gradient(exact, axis=(1, 2)))
    assert (noisy[step > 0.2] == 0).mean() > 0.3
    assert (noisy[step < 0.01] == 0).mean() < 0.005


def pictures(robot):
    robot.world.pass_time(0.45 * DAY)
    robot.send(Drive(0.1, 1, 6), timeout=10)
    frames = [main_frame(robot.observe()) for _ in range(8)]
    return [
        (f.time, f.color.tobytes(), f.depth.tobytes(), f.world_from_camera.tobytes())
        for f in frames
    ]


def test_scrambled_names_change_nothing_else(connect):
    def names(robot):
        found = {name for t in robot.world.truth() for name in (t.id, t.label, t.room)}
        model = robot._renderer._stage.model
        return found, {model.body(index).name for index in range(model.nbody)}

    plain, scrambled = connect(), connect(scramble_names=True)
    assert pictures(plain) == pictures(scrambled)
    (words, bodies), (nonsense, other_bodies) = names(plain), names(scrambled)
    assert len(words) == len(nonsense)
    assert not words & nonsense
    assert words & {word for name in bodies for word in name.split("/")}
    assert not words & {word for name in other_bodies for word in name.split("/")}
    assert [t.position for t in plain.world.truth()] == [
        t.position for t in scrambled.world.truth()
    ]


def test_a_seed_decides_every_pixel(connect):
    robot, other = connect(seed=0), connect(seed=2)
    expected = pictures(robot)
    assert pictures(other) != expected
    robot.close()  # must leave the other robot's OpenGL context alone
    other.world.reset(0)
    assert pictures(other) == expected


def test_a_closed_robot_says_so(connect):
    robot = connect()
    robot.close()
    with pytest.raises(RobotError, match="closed"):
        robot.observe()
    with pytest.raises(RobotError, match="closed"):
        robot.send(Drive(0, 1, 1), timeout=5)
