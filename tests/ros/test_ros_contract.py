"""The Robot contract, through rclpy, DDS and a real bridge; and for the other kinds of command."""

import pytest

import robots
from rig import Rig
from robot_contract import RobotContract
from sims import Sim

pytestmark = pytest.mark.ros
BRISK = {"speed": 2, "acceleration": 5, "turn_acceleration": 10}


class OverRos(RobotContract):
    """A command takes a step or two of the simulator's to arrive, and poses have its noise."""

    position_tolerance_m = 0.08
    angle_tolerance_rad = 0.1
    depth_tolerance_m = 0.08
    deadline_tolerance_s = 1.0
    changes = ()

    def assert_still(self, robot):
        """Once the stop has had time to arrive. benchmarks/live.py measures how long that is."""
        told = robot.now()
        while robot.observe().time < told + self.deadline_tolerance_s:
            pass
        super().assert_still(robot)

    @pytest.fixture
    def robot(self, sim):
        sim.reset()
        with robots.connect(sim, guard={"acceleration": 5}, **dict(self.changes)) as robot:
            assert len(robot.capabilities) == 4
            yield robot


class TestWithNav2AndJointTrajectories(OverRos):
    changes = (("base", {"near": 0}),)

    @pytest.fixture(scope="class")
    @classmethod
    def sim(cls, tmp_path_factory):
        folder = tmp_path_factory.mktemp("rig")
        with Rig(folder) as rig, Sim("on_free_floor", rig=rig, **BRISK) as sim:
            yield sim


class TestWithTwistsAndACartesianTopic(OverRos):
    changes = (
        ("base", {"stamped": False}),
        ("arm", {"pose_topic": "/arm_controller/target_pose"}),
        ("without", ("base.navigate", "arm.action")),
    )

    @pytest.fixture(scope="class")
    @classmethod
    def sim(cls):
        with Sim("on_free_floor", stamped_twist=False, **BRISK) as sim:
            yield sim
