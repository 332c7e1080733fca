"""Fixtures and short cuts for tests of the node."""

import pytest

import robomem_ros.node as rclpy
from mock_bridge import MockBridge, until

LATCHED = rclpy.QoSProfile(depth=1, durability=rclpy.DurabilityPolicy.TRANSIENT_LOCAL)


@pytest.fixture
def bridge():
    with MockBridge() as bridge:
        yield bridge


@pytest.fixture
def join():
    """Makes nodes that are destroyed after the test."""
    made = []

    def make(server, **options):
        made.append(rclpy.Node("test", url=server.url, **{"link_timeout": 20} | options))
        return made[-1]

    yield make
    for node in made:
        node.destroy_node()


def spin_until(node, condition, each=lambda: None):
    def step():
        each()
        rclpy.spin_once(node, timeout_sec=0.05)

    return until(condition, step=step)


def listen(node, kind, topic, qos=10, **options):
    heard = []
    node.create_subscription(kind, topic, heard.append, qos, **options)
    return heard


def outcome(future):
    assert future.wait(30)
    return future.result()
