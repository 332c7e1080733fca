"""`robomem sim-robot`. It imports the simulator when it runs, so that `--help` is instant."""

import signal
from contextlib import closing
from typing import Annotated

import typer

DEFAULT_PORT = 9090


def sim_robot(
    seed: Annotated[int | None, typer.Option(min=0, help="Chooses the home.")] = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="On 127.0.0.1; 0 picks a free one. Default: 9090."),
    ] = None,
    speed: Annotated[
        float | None, typer.Option(metavar="X", help="Run X times as fast as the wall clock.")
    ] = None,
    rclpy: Annotated[
        bool, typer.Option("--rclpy", help="Be a real ROS 2 node, with no server of its own.")
    ] = False,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change one setting; may be repeated."),
    ] = None,
) -> None:
    """Run the built-in home as a ROS 2 robot, to rehearse a deployment."""
    from robomem.config_text import parse_overrides, validated
    from robomem.errors import InputError
    from robomem_sim.home.robot import HomeRobot
    from robomem_sim.on_ros.bridge.server import Bridge
    from robomem_sim.on_ros.rclpy_graph import RclpyGraph
    from robomem_sim.on_ros.robot import SimRobot
    from robomem_sim.on_ros.settings import SimRobotSettings

    if rclpy and port is not None:
        raise InputError(
            "With --rclpy there is no server for --port to set.", "Give the port to rosbridge."
        )
    flags = {key: value for key, value in (("seed", seed), ("speed", speed)) if value is not None}
    settings = validated(SimRobotSettings, parse_overrides(overrides or ()) | flags)
    graph = RclpyGraph() if rclpy else Bridge(DEFAULT_PORT if port is None else port)
    with closing(graph), HomeRobot(settings.home()) as home:
        robot = SimRobot(graph, home, settings)
        signals: list[int] = []
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda number, _: signals.append(number))
        if isinstance(graph, Bridge):
            graph.listen()
        print(_greeting(graph.url if isinstance(graph, Bridge) else None), flush=True)
        robot.run(lambda: bool(signals))


def _greeting(url: str | None) -> str:
    if url:
        where, then = f"at {url}", "Try, in another terminal:"
    else:
        where, then = "the ROS 2 node /sim_robot", "Start rosbridge beside it, and try:"
    elsewhere = "" if url in (None, f"ws://127.0.0.1:{DEFAULT_PORT}") else f" --set robot.url={url}"
    return (
        f"The simulated robot is {where}\n{then}\n"
        f"  robomem patrol --robot sim --allow-motion{elsewhere}\n"
        "Ctrl-C ends it."
    )
