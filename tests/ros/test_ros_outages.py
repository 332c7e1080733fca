"""A link that goes silent without closing, on the wall clock; and a gripper that fails."""

import threading
import time
from contextlib import contextmanager

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import robots
from mock_bridge import until
from mock_camera import connect, rigged
from robomem import RobotError
from robomem.geometry import invert, planar_pose
from robomem.robot import Drive, Navigate, Outcome
from robomem_ros.msg import Bool, NavigateToPose
from robomem_ros.robot.moves.arm import Course, Leading
from robomem_ros.robot.moves.joints import Timeline
from robot_contract import finish, rise
from sims import Sim
from stage import ROOM, shoot

pytestmark = pytest.mark.ros
TURN = Drive(0, 0.3, 600)


@contextmanager
def wheeled(rig, base=(("velocity", "/cmd_vel"), ("stamped", False)), **guard):
    level = invert(shoot(ROOM, 0).world_from_camera)
    turn = Rotation.from_matrix(level[:3, :3]).as_quat()
    mount = {"parent": "eye", "child": "base", "pose": (*level[:3, 3], *turn)}
    guard = robots.PATIENT | {"camera_age": 30, "tf_age": 30} | guard
    options = {"base_frame": "base", "static_links": [mount], "base": dict(base), "guard": guard}
    with connect(rig, allow_motion=True, **options) as robot:
        yield robot


def turns(rig):
    return [twist.angular.z for twist in rig.bridge.received["/cmd_vel"]]


def test_a_stalled_tunnel_is_not_filled_with_velocities():
    with rigged() as rig, wheeled(rig, link_lag=0.35) as robot:
        robot.send(TURN, timeout=600)
        until(lambda: any(turns(rig)))
        rig.bridge.go_silent()
        heard = len(turns(rig))
        until(lambda: robot.node.silence > 2.5)
        robot.stop("Enough.")
        rig.bridge.resume()
        until(lambda: turns(rig)[heard:][-2:] == [0, 0])
        assert sum(map(bool, turns(rig)[heard:])) < 15


def test_a_zero_that_went_into_a_dead_link_is_sent_again():
    with rigged() as rig, wheeled(rig, link_silence=2) as robot:
        robot.send(TURN, timeout=600)
        until(lambda: any(turns(rig)))
        rig.bridge.go_silent()
        robot.stop("Enough.")
        until(lambda: not robot.node.connected)
        rig.bridge.drop()
        heard = len(turns(rig))
        rig.bridge.resume()
        until(lambda: turns(rig)[heard:] and turns(rig)[-1] == 0)


def test_leaving_waits_for_the_link_to_cancel_a_goal():
    with rigged() as rig:
        goals = rig.bridge.action("/go", NavigateToPose)
        with wheeled(rig, {"navigate": "/go"}) as robot:
            ahead = robot.observe().world_from_base @ planar_pose(1, 0, 0)
            action = robot.send(Navigate(ahead), timeout=600)
            until(lambda: goals)
            rig.bridge.stop()
            until(lambda: action.outcome)
            threading.Timer(1, rig.bridge.start).start()
        assert goals[0].ended.is_set()


def test_an_estop_that_must_be_heard_stops_the_robot_by_its_silence():
    with rigged() as rig, wheeled(rig, estop_age=1.5) as robot:
        with pytest.raises(RobotError, match="emergency stop has been silent"):
            robot.send(TURN, timeout=600)

        def sent():
            rig.bridge.publish("/emergency_stop", Bool(data=False))
            time.sleep(0.05)
            return robots.takes(robot, TURN)

        action = until(sent)
        assert until(lambda: action.outcome) is Outcome.CANCELLED


@pytest.mark.parametrize(("fresh", "last"), [(True, 0), (False, 0.05)])
def test_a_cartesian_target_goes_back_only_to_a_pose_that_is_up_to_date(fresh, last):
    poses, sent = np.array([np.eye(4), planar_pose(1, 0, 0)]), []
    course = Course(Timeline(np.array([0, 10]), np.zeros((2, 1))), poses, np.zeros(1), True)
    move = Leading(sent.append, lambda: poses[0], lambda: fresh, course)
    assert [move.step(seconds, True) for seconds in (0.5, 2)] == [None, Outcome.BLOCKED]
    move.halt()
    assert sent[-1][0, 3] == pytest.approx(last)


def test_a_stop_halts_the_fingers_and_a_refused_grip_fails_the_chunk():
    with Sim(speed=0.5) as sim:
        with robots.connect(sim) as robot:
            robot.send(rise(robot.observe(), 0, steps=1, opening=0.1), timeout=60)
            sim.until(lambda truth: truth["joints"]["gripper_opening"] > 0.005)
            robot.stop("Enough.")
            assert sim.after(0.8)["joints"]["gripper_opening"] < 0.09
        with robots.connect(sim, gripper={"open": 5}) as robot:
            action = robot.send(rise(robot.observe(), 0, steps=1, opening=0.1), timeout=60)
            finish(robot, action)
            assert action.outcome is Outcome.UNREACHABLE
