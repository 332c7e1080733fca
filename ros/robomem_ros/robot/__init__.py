"""A ROS 2 robot behind a rosbridge server."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from robomem_ros.robot.robot import RosRobot


def connect(*, allow_motion: bool = False, **options: Any) -> "RosRobot":
    """The options are the fields of `RosSettings`."""
    from robomem.config_text import validated
    from robomem_ros.robot.robot import RosRobot
    from robomem_ros.robot.settings import RosSettings

    return RosRobot(validated(RosSettings, options | {"allow_motion": allow_motion}))
