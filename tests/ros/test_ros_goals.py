"""The last goal is the one that counts, in whatever order a bridge hands goals on."""

import pytest

from mock_bridge import ABORTED, CANCELED, SUCCEEDED, until
from mock_fixtures import bridge, join  # noqa: F401
from robomem.robot import Outcome
from robomem_ros.msg import GripperCommand
from robomem_ros.robot.moves import goals as module
from robomem_ros.robot.moves.goals import Server

pytestmark = pytest.mark.ros


@pytest.fixture
def arrived(bridge):
    return bridge.action("/grip", GripperCommand)


@pytest.fixture
def server(bridge, join, arrived, monkeypatch):
    monkeypatch.setattr(module, "_ON_THE_WAY_S", 600)
    monkeypatch.setattr(module, "_CROSSING_S", 600)
    return Server(join(bridge), GripperCommand, "/grip")


def send(server, arrived, *positions):
    for position in positions:
        goal, count = GripperCommand.Goal(), len(arrived)
        goal.command.position = position
        server.send(goal)
        until(lambda count=count: len(arrived) > count)


def positions(arrived):
    return [goal.request.command.position for goal in arrived]


def await_repeat(server, arrived, count):
    until(lambda: server.poll() or len(arrived) == count)
    assert server.outcome is None


@pytest.mark.parametrize("ending", [ABORTED, CANCELED, SUCCEEDED])
def test_a_goal_that_an_older_one_outlives_is_sent_again(server, arrived, ending):
    send(server, arrived, 0.01, 0.04)
    arrived[1].finish(ending)
    await_repeat(server, arrived, 3)
    assert positions(arrived) == [0.01, 0.04, 0.04]
    assert arrived[0].status == CANCELED
    arrived[2].finish()
    assert until(server.poll) is Outcome.DONE


def test_so_is_one_that_a_cancelled_goal_replaced_on_its_way(server, arrived, bridge):
    bridge._on_cancel_action_goal = lambda *_: None  # the cancel comes before its goal
    send(server, arrived, 0.01)
    server.cancel()
    send(server, arrived, 0.04)
    arrived[0].finish(CANCELED)
    arrived[1].finish(ABORTED)
    await_repeat(server, arrived, 3)
    assert positions(arrived) == [0.01, 0.04, 0.04]


def test_a_goal_that_replaced_the_one_before_is_sent_once(server, arrived):
    send(server, arrived, 0.01, 0.04)
    arrived[0].finish(ABORTED)
    arrived[1].finish()
    assert until(server.poll) is Outcome.DONE
    assert len(arrived) == 2


def test_a_server_that_aborts_every_time_is_believed(server, arrived):
    send(server, arrived, 0.01, 0.04)
    arrived[1].finish(ABORTED)
    await_repeat(server, arrived, 3)
    arrived[2].finish(ABORTED)
    assert until(server.poll) is Outcome.BLOCKED
    assert len(arrived) == 3


def test_nothing_is_sent_again_after_a_stop(server, arrived):
    send(server, arrived, 0.01, 0.04)
    arrived[1].finish(ABORTED)
    until(lambda: server.result)
    server.cancel()
    assert server.poll() is None
    until(lambda: arrived[0].status == CANCELED)
    assert len(arrived) == 2
