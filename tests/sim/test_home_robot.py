"""The home's robot through its public interface, with real rendering."""

from contextlib import ExitStack
from importlib.metadata import entry_points

import numpy as np
import pytest
from pydantic import ValidationError

from conftest import unavailable
from robomem.errors import RobotError, SetupError
from robomem.geometry import invert, transform
from robomem.robot import Drive, LookAt
from robomem.world import SimulatedRobot
from robomem_sim import home
from robomem_sim.home.body import Posture
from robot_contract import RobotContract, carry_out, main_frame, world_points


def connect_or_skip(**options):
    try:
        return home.connect(**{"width": 320, "height": 240, **options})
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
    position_tolerance_m = 1e-6
    angle_tolerance_rad = 1e-6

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
    "options", [{"sede": 1}, {"seed": -1}, {"width": 0}, {"start": np.nan}, {"depth_noise": -1}]
)
def test_refuses_bad_options(options):
    with pytest.raises(ValidationError):
        home.connect(**options)


def test_each_observation_is_one_step(connect):
    robot = connect(start=0, width=640, height=480)
    assert isinstance(robot, SimulatedRobot)
    assert robot.now() == 0
    observation = robot.observe()
    assert observation.time == robot.now() == 0.5
    assert set(observation.joints) == {"head_pan", "head_tilt"}
    assert observation.frames["head"].color.shape == (480, 640, 3)


@pytest.mark.parametrize(("width", "height"), [(320, 240), (151, 203)])
def test_depth_lands_on_the_true_floor_and_walls(connect, width, height):
    """Half a pixel of error in the intrinsics would be several millimetres here."""
    robot = connect(depth_noise=0, width=width, height=height)
    robot.send(Drive(0, 1, 6), timeout=10)
    points = np.concatenate([world_points(main_frame(robot.observe())) for _ in range(12)])
    walls = robot.world.scene.shell.vertices
    x, y = np.abs(walls[walls[:, 2] < 0, :2]).min(axis=0)
    for heights in (points[:, 2], x - points[:, 0], x + points[:, 0], y - points[:, 1]):
        assert heights.min() > -1e-3
        assert np.quantile(np.abs(heights[heights < 0.005]), 0.75) < 3e-4


def test_pictures_show_objects_where_the_truth_says(connect):
    robot = connect(seed=1, depth_noise=0)

    def pixels_on(thing):
        bearing = transform(invert(robot.observe().world_from_base), np.array(thing.position))
        if bearing[0] < 0:
            carry_out(robot, Drive(0, 1, np.pi))
        points = world_points(main_frame(carry_out(robot, LookAt(thing.position))))
        inside = np.abs(points - thing.position) < np.array(thing.size) / 2 + (1e-3, 1e-3, -3e-3)
        return inside.all(axis=1).sum()

    before = set(robot.world.truth())
    assert all(pixels_on(thing) > 10 for thing in before if thing.on)
    robot.world.pass_time(60)
    after = set(robot.world.truth())
    (old,), (new,) = before - after, after - before
    assert pixels_on(old) == 0
    assert pixels_on(new) > 10


def test_depth_noise_grows_with_range_and_drops_edges(connect):
    exact = main_frame(connect(depth_noise=0).observe()).depth
    noisy = main_frame(connect().observe()).depth
    assert exact.all()
    near, far = np.quantile(exact, [0.2, 0.8])
    error = noisy - exact
    near_error, far_error = (
        error[part & (noisy > 0)].std() for part in (exact < near, exact > far)
    )
    assert 0.001 < near_error < far_error < 0.03
    step = np.hypot(*np.gradient(exact))
    assert (noisy[step > 0.2] == 0).mean() > 0.3
    assert (noisy[step < 0.01] == 0).mean() < 0.005


def test_a_seed_decides_every_pixel(connect):
    def pictures(robot):
        robot.send(Drive(0.1, 1, 1), timeout=5)
        frames = [main_frame(robot.observe()) for _ in range(2)]
        return [(frame.time, frame.color.tobytes(), frame.depth.tobytes()) for frame in frames]

    robot, other = connect(seed=3), connect(seed=4)
    expected = pictures(robot)
    assert pictures(other) != expected
    robot.close()  # must leave the other robot's OpenGL context alone
    other.world.reset(3)
    assert pictures(other) == expected


def test_a_closed_robot_says_so(connect):
    robot = connect()
    robot.close()
    with pytest.raises(RobotError, match="closed"):
        robot.observe()
    with pytest.raises(RobotError, match="closed"):
        robot.send(Drive(0, 1, 1), timeout=5)
