"""The arm in the robot's own pictures."""

import numpy as np
import pytest

from conftest import unavailable
from robomem.errors import SetupError
from robomem.geometry import invert, transform
from robomem.robot import FollowChunk, LookAt
from robomem_sim import home
from robot_contract import carry_out, world_points


@pytest.fixture
def robot():
    options = {"width": 320, "height": 240, "depth_noise": 0, "pose_noise": 0}
    try:
        robot = home.connect(rooms=1, cameras=("head", "wrist"), **options)
    except SetupError as error:
        unavailable(str(error))
    with robot:
        yield robot


def test_both_cameras_see_the_fingers_where_the_robot_says_they_are(robot):
    start = robot.observe()
    pose = start.base_from_gripper.copy()
    pose[:3, 3] = 0.35, 0, 0.7
    world_from_gripper = start.world_from_base @ pose

    def on_the_fingertips(frame):
        x, y, z = np.abs(transform(invert(world_from_gripper), world_points(frame))).T
        near = (x < 0.06) & (y < 0.03) & (z < 0.009)
        assert ((np.abs(x - 0.034) < 0.006) & (y < 0.012))[near].all()
        return near.sum()

    stowed = carry_out(robot, LookAt(tuple(world_from_gripper[:3, 3])))
    assert on_the_fingertips(stowed.frames["head"]) == 0
    out = carry_out(robot, FollowChunk(pose[None], np.array([0.06]), 1.0))
    assert on_the_fingertips(out.frames["head"]) > 5
    assert on_the_fingertips(out.frames["wrist"]) > 100
