"""The part of rclpy that a robot's client needs, over rosbridge.

`import robomem_ros.node as rclpy` works. docs/ros-node.md lists the differences.
"""

from robomem_ros.node.actions import ActionClient, ClientGoalHandle
from robomem_ros.node.clock import Clock, Duration, Time
from robomem_ros.node.executor import Future, Timer
from robomem_ros.node.node import Node
from robomem_ros.node.process import (
    create_node,
    init,
    ok,
    shutdown,
    spin,
    spin_once,
    spin_until_future_complete,
)
from robomem_ros.node.qos import (
    DurabilityPolicy,
    HistoryPolicy,
    QoSProfile,
    ReliabilityPolicy,
    qos_profile_sensor_data,
)
from robomem_ros.node.services import Client, Service
from robomem_ros.node.topics import Publisher, Subscription

__all__ = [
    "ActionClient",
    "Client",
    "ClientGoalHandle",
    "Clock",
    "DurabilityPolicy",
    "Duration",
    "Future",
    "HistoryPolicy",
    "Node",
    "Publisher",
    "QoSProfile",
    "ReliabilityPolicy",
    "Service",
    "Subscription",
    "Time",
    "Timer",
    "create_node",
    "init",
    "ok",
    "qos_profile_sensor_data",
    "shutdown",
    "spin",
    "spin_once",
    "spin_until_future_complete",
]
