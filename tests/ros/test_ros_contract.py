"""The Robot contract, over ROS."""

import pytest

import robots
from robot_contract import RobotContract
from sims import Sim

pytestmark = pytest.mark.ros


@pytest.fixture(scope="module")
def sim():
    with Sim("on_free_floor", speed=3, acceleration=5, turn_acceleration=10) as sim:
        yield sim


class TestContract(RobotContract):
    position_tolerance_m = 0.08
    angle_tolerance_rad = 0.1
    depth_tolerance_m = 0.08

    @pytest.fixture
    def robot(self, sim):
        sim.reset()
        with robots.connect(sim, guard={"acceleration": 5}) as robot:
            assert len(robot.capabilities) == 4
            yield robot
