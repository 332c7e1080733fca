"""rosbridge, `robomem node` and RViz, on one machine. The robot's own drivers run already."""

from pathlib import Path

from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    IncludeLaunchDescription,
    OpaqueFunction,
)
from launch.conditions import IfCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchDescription

HERE = Path(__file__).parent
ARGUMENTS = {
    "robot": (None, "A robot's YAML file, or a name from `robomem files`"),
    "memory": ("memory.db", "The memory file"),
    "allow_motion": ("false", "Whether the robot may move"),
    "bridge": ("true", "Whether to start rosbridge"),
    "rviz": ("false", "Whether to start RViz"),
    "robomem": ("robomem", "The program, if its environment is not on the PATH"),
}


def start_robomem(context):
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    command = [given["robomem"], "node", "--robot", given["robot"], "--memory", given["memory"]]
    if given["allow_motion"] == "true":
        command.append("--allow-motion")
    if (
        given["bridge"] == "true"
        and (port := LaunchConfiguration("port").perform(context)) != "9090"
    ):
        command += ["--set", f"robot.url=ws://127.0.0.1:{port}"]
    # It stops the robot at once, but closing the memory can take longer than the usual 5 s.
    return [ExecuteProcess(cmd=command, name="robomem", output="screen", sigterm_timeout="30")]


def generate_launch_description():
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(
                    name,
                    default_value=default,
                    description=meaning,
                    choices=["true", "false"] if default in ("true", "false") else None,
                )
                for name, (default, meaning) in ARGUMENTS.items()
            ),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource(str(HERE / "rosbridge.launch.py")),
                condition=IfCondition(LaunchConfiguration("bridge")),
            ),
            OpaqueFunction(function=start_robomem),
            Node(
                package="rviz2",
                executable="rviz2",
                arguments=["-d", str(HERE / "robomem.rviz")],
                condition=IfCondition(LaunchConfiguration("rviz")),
            ),
        ]
    )
