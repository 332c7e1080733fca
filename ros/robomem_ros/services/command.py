"""`robomem node`."""

import sys
from contextlib import closing, suppress
from functools import partial
from typing import Annotated

import typer

from robomem.cli import options
from robomem.errors import InputError


def node(
    robot_name: options.RobotName,
    memory_file: options.MemoryFile = options.DEFAULT_MEMORY,
    allow_motion: options.AllowMotion = False,
    name: Annotated[str, typer.Option(help="What its topics' names begin with.")] = "/robomem",
    timezone: options.Timezone = None,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
) -> None:
    """Watch through a ROS 2 robot, and take other nodes' questions and instructions."""
    from robomem.connection import describe
    from robomem_ros.robot.robot import RosRobot, open_node
    from robomem_ros.services.server import Server

    if (kind := describe(robot_name)[0]) != "ros":
        raise InputError(
            f"The robot '{kind}' is no ROS 2 robot.",
            "Give a file with 'robot: ros'. For the built-in home, run `robomem sim-robot` and "
            "give --robot sim.",
        )
    with (
        options.open_memory(
            memory_file, config, overrides, timezone, create=True, robot=robot_name
        ) as memory,
        options.connect(robot_name, None, None, overrides, allow_motion) as robot,
    ):
        assert isinstance(robot, RosRobot)
        own, tell = open_node("robomem_services", robot.settings), partial(print, file=sys.stderr)
        with (
            closing(Server(memory, robot, own, name, robot.settings.world_frame, tell)) as server,
            suppress(KeyboardInterrupt),
        ):
            moves = "" if robot.capabilities else ", and moves nothing"
            tell(f"It listens under {name}{moves}. Ctrl-C ends it.")
            server.run()
