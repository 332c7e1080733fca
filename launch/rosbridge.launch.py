"""rosbridge and rosapi, with the parameters that robomem needs. Run it where ROS is.

rosbridge asks for no password, so whoever can reach its port can drive the robot. It listens on
loopback unless `address` says otherwise. From another machine: ssh -L 9090:127.0.0.1:9090 ROBOT
"""

from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription

ARGUMENTS = {
    "address": ("127.0.0.1", "The interface to listen on"),
    "port": ("9090", "The port to listen on"),
    "certfile": ("", "With keyfile, for wss"),
    "keyfile": ("", "With certfile, for wss"),
}
NEEDED = {
    # Without these, a goal or a slow call holds up all else from that client, a cancel too.
    "send_action_goals_in_new_thread": True,
    "call_services_in_new_thread": True,
    # Bytes. A larger message is sent in pieces, and a raw 1080p picture is near the default.
    "max_message_size": 50_000_000,
}


def generate_launch_description():
    given = {
        name: ParameterValue(LaunchConfiguration(name), value_type=int if name == "port" else str)
        for name in ARGUMENTS
    }
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(name, default_value=default, description=meaning)
                for name, (default, meaning) in ARGUMENTS.items()
            ),
            Node(
                package="rosbridge_server",
                executable="rosbridge_websocket",
                name="rosbridge_websocket",
                parameters=[{**given, **NEEDED}],
                output="screen",
            ),
            Node(package="rosapi", executable="rosapi_node", name="rosapi"),
        ]
    )
