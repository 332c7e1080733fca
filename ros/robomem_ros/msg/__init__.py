"""Message, service and action types, made and read as rclpy's are.

Any standard type is imported by its short name: `from robomem_ros.msg import Twist, Trigger,
NavigateToPose`. Where packages share a name, `type_named("std_srvs/srv/Empty")` gives the other.
"""

from typing import Any

from robomem_ros.msg.catalogue import define, full_name, type_named
from robomem_ros.msg.conversion import from_dict, to_dict

__all__ = ["define", "from_dict", "to_dict", "type_named"]


def __getattr__(name: str) -> Any:
    if full := full_name(name):
        return type_named(full)
    raise AttributeError(f"There is no standard ROS 2 type named {name!r}.")
