"""The guard, with a real rclpy robot behind a real bridge."""

import math
import signal
import time
from contextlib import contextmanager

import numpy as np
import pytest

import robomem
import robots
from rig import Rig
from robomem import RobotError
from robomem.geometry import planar_pose
from robomem.robot import Drive, LookAt, Navigate, Outcome
from robomem_ros.msg import Bool
from robomem_ros.node import Node
from robot_contract import finish, rise
from robots import eventually, is_moving, stops_sent, takes, velocities
from sims import Sim
from stage import open_memory

pytestmark = pytest.mark.ros
TURN = Drive(0, 0.5, 600)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("rig")) as rig, Sim("on_free_floor", rig=rig, speed=2) as sim:
        yield sim


@pytest.fixture
def sim(running):
    running.reset()
    return running


@contextmanager
def turning(sim, **changes):
    with robots.connect(sim, **changes) as robot:
        action = robot.send(TURN, timeout=600)
        sim.until(is_moving)
        yield robot, action


def assert_stopped(sim):
    """By us: the robot's own timeout would stop it too, but sends no zero."""
    eventually(lambda: stops_sent(sim))
    assert not is_moving(sim.after(0.6))


def goals(sim, part):
    return [c["message"] for c in sim.commands() if c["kind"] == "goal" and part in c["name"]]


def test_nothing_moves_without_leave(sim):
    with robots.connect(sim, allow_motion=False) as robot:
        assert robot.observe().mappable and not robot.capabilities
        with pytest.raises(RobotError, match="--allow-motion"):
            robot.send(TURN, timeout=5)
    sim.after(0.3)
    assert sim.commands() == []


@pytest.mark.parametrize(
    ("part", "limit", "words"),
    [("_camera/", "camera_age", "newest picture"), ("/tf", "tf_age", "pose in tf")],
)
def test_a_stale_stream_stops_it_until_that_is_back(sim, part, limit, words):
    with turning(sim, guard={limit: 2.5}) as (robot, action):
        sim.freeze(part)
        assert_stopped(sim)
        assert action.outcome is Outcome.CANCELLED
        with pytest.raises(RobotError, match=f"was stopped.*{words}"):
            robot.observe()
        with pytest.raises(RobotError, match=f"may not move.*{words}"):
            robot.send(TURN, timeout=5)
        sim.thaw()
        thawed = robot.now()
        eventually(lambda: robot.observe().time > thawed)
        robot.send(TURN, timeout=600)
        sim.until(is_moving)


def test_the_estop_holds_until_it_is_released(sim):
    button = Node("button", url=sim.url)
    press = button.create_publisher(Bool, "/emergency_stop", 1).publish
    with turning(sim) as (robot, action):
        eventually(lambda: press(Bool(data=True)) and action.outcome)
        assert_stopped(sim)
        for words in ("was stopped", "may not move"):
            with pytest.raises(RobotError, match=f"{words}.*emergency stop"):
                robot.send(TURN, timeout=5)
        press(Bool(data=False))
        eventually(lambda: takes(robot, TURN))
        sim.until(is_moving)
    button.destroy_node()


def test_an_exception_in_a_with_block_stops_it(sim):
    with pytest.raises(ZeroDivisionError), turning(sim):
        raise ZeroDivisionError
    assert_stopped(sim)


def test_a_program_that_is_leaving_stays_until_well_after_its_stop(sim):
    with turning(sim, guard={"linger": 4}):
        pass
    assert stops_sent(sim)[0] < time.time() - 1


def test_an_uncaught_exception_stops_it(sim):
    with robots.stuck_driver(sim, "raise") as driver:
        assert "a fault in the user's program" in driver.communicate("\n")[1]
        assert_stopped(sim)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_while_the_main_thread_is_stuck(sim, number):
    with robots.stuck_driver(sim, "hang") as driver:
        driver.send_signal(number)
        assert_stopped(sim)
        assert driver.poll() is None


def test_it_waits_for_an_agent_that_has_stopped_looking(sim):
    with turning(sim, guard={"unwatched": 1.5}) as (robot, action):
        assert_stopped(sim)
        eventually(lambda: robot.observe() and is_moving(sim.truth()))
        assert action.outcome is None


def test_a_killed_bridge_passes_on_no_stale_command_and_the_memory_is_whole(sim, tmp_path):
    with open_memory(tmp_path / "m.db") as memory, turning(sim) as (robot, action):
        agent = robomem.Agent(memory, robot)
        agent.watch(60, until=lambda: bool(memory.objects()))  # it may face a bare wall at first
        sim.hang_up()
        eventually(lambda: action.outcome)
        with pytest.raises(RobotError, match="was stopped"):
            agent.watch(1)
        assert not takes(robot, TURN)
        before, heard = memory.objects(), len(velocities(sim))
        sim.listen()
        agent.watch(1)
        assert not is_moving(sim.after(0.6))
        assert not any(forward or turn for _, forward, turn in velocities(sim)[heard:])
        assert memory.store.value("PRAGMA integrity_check") == "ok"
        assert before and all(memory.get(thing.id) for thing in before)


def test_a_goal_that_outlived_the_bridge_is_cancelled(tmp_path):
    slow = {"speed": 0.3, "acceleration": 0.002, "turn_acceleration": 0.002}
    with (
        Rig(tmp_path) as rig,
        Sim("on_free_floor", rig=rig, **slow) as sim,
        robots.connect(sim) as robot,
    ):
        robot.send(Navigate(robot.observe().world_from_base @ planar_pose(-0.6, 0, 0)), timeout=600)
        sim.until(is_moving)
        sim.hang_up()
        assert is_moving(sim.after(0.1))
        sim.listen()
        eventually(lambda: [c for c in sim.commands() if c["kind"] == "cancel"])
        sim.until(lambda truth: not is_moving(truth))


def test_velocities_keep_to_the_limits(sim):
    with robots.connect(sim, guard={"speed": 0.1, "turn_speed": 0.3}) as robot:
        for command in (Drive(5, 0, 1.5), Drive(-5, -50, 1.5)):
            finish(robot, robot.send(command, timeout=30))
    _, forward, turn = np.transpose(velocities(sim))
    assert (forward.max(), turn.min()) == pytest.approx((0.1, -0.3))
    assert 0 < forward[0] < 0.1 and forward.min() == pytest.approx(-0.03)


def test_goals_beyond_the_limits_are_not_sent(sim):
    x, y, _ = sim.truth()["base"]
    limits = {"area": {"x": (x - 1, x + 1), "y": (y - 9, y + 9)}, "goal_distance": 3}
    limits["workspace"] = {
        "x": (-1, 1),
        "y": (-1, 1),
        "z": (0, sim.truth()["gripper"][2][3] + 0.04),
    }
    with robots.connect(sim, guard=limits | {"arm_step": 0.025}) as robot:
        seen = robot.observe()
        for command in (
            Navigate(planar_pose(x + 1.5, y, 0)),
            Navigate(planar_pose(x, y + 4, 0)),
            LookAt((x, y, 30)),
            rise(seen, 0.03, steps=1),
        ):
            assert robot.send(command, timeout=30).outcome is Outcome.UNREACHABLE
        assert sim.commands() == []
        action = robot.send(rise(seen, 0.15), timeout=30)
        risen = finish(robot, action).base_from_gripper[2, 3] - seen.base_from_gripper[2, 3]
        assert (action.outcome, risen) == (Outcome.UNREACHABLE, pytest.approx(0.03, abs=0.008))


def test_leaving_the_area_stops_it(sim):
    x, y, _ = sim.truth()["base"]
    area = {"x": (x - 0.1, x + 0.1), "y": (y - 0.1, y + 0.1)}
    with robots.connect(sim, guard={"area": area}) as robot:
        action = robot.send(Drive(0.1, 0, 600), timeout=600)
        with pytest.raises(RobotError, match=r"outside guard\.area"):
            while True:
                finish(robot, action)
    assert_stopped(sim)
    assert math.dist(sim.truth()["base"][:2], (x, y)) < 0.4


def test_a_fast_chunk_is_slowed_and_sent_a_stretch_at_a_time(sim):
    with robots.connect(sim, guard={"arm_speed": 0.05, "horizon": 1}) as robot:
        began = robot.observe()
        action = robot.send(rise(began, 0.15, steps=3, period=0.01), timeout=60)
        assert finish(robot, action).time - began.time >= 3 and action.outcome is Outcome.DONE
    ends = [goal["trajectory"]["points"][-1]["time_from_start"] for goal in goals(sim, "arm")]
    assert len(ends) >= 3 and max(end["sec"] + end["nanosec"] / 1e9 for end in ends) <= 1 + 1e-6
