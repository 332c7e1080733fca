import re
import sys
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from robomem.cli import options, output
from robomem.errors import InputError

if TYPE_CHECKING:
    from robomem.agent import Agent
    from robomem.robot import Robot


def patrol(
    robot_name: options.RobotName,
    memory_file: options.MemoryFile = options.DEFAULT_MEMORY,
    allow_motion: options.AllowMotion = False,
    waypoints: Annotated[
        list[str] | None,
        typer.Option("--waypoint", metavar="X,Y", help="Look round here; may be repeated."),
    ] = None,
    explore: Annotated[
        bool, typer.Option("--explore", help="Explore, even if the settings have waypoints.")
    ] = False,
    keep_out: Annotated[
        list[str] | None,
        typer.Option(metavar='"X,Y X,Y X,Y"', help="A polygon to stay out of; may be repeated."),
    ] = None,
    max_seconds: Annotated[
        float | None, typer.Option(metavar="N", help="Stop after this long on the robot's clock.")
    ] = None,
    return_to_start: Annotated[
        bool | None,
        typer.Option("--return/--no-return", help="Drive back to the start at the end."),
    ] = None,
    seed: options.Seed = None,
    record: options.Record = None,
    view: options.View = False,
    save_view: options.SaveView = None,
    timezone: options.Timezone = None,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Map an unknown place with a robot, or go round a known one. One that cannot move watches."""
    from robomem.agent import Agent
    from robomem.robot import Navigate

    if explore and waypoints:
        raise InputError("--explore follows no waypoints.", "Give it, or --waypoint.")
    spots = [] if explore else [*map(_spot, waypoints)] if waypoints else None
    zones = [[*map(_spot, re.sub(r"\s*,\s*", ",", zone).split())] for zone in keep_out or ()]
    max_seconds = (
        options.settings(config, overrides, robot_name).patrol.max_seconds
        if max_seconds is None
        else max_seconds
    )
    with (
        options.open_memory(
            memory_file, config, overrides, timezone, create=True, robot=robot_name
        ) as memory,
        options.viewer(memory, view, save_view) as viewer,
        options.connect(robot_name, seed, record, overrides, allow_motion) as robot,
    ):
        agent = Agent(memory, robot, listener=viewer)
        if Navigate in robot.capabilities:
            patrolled = agent.patrol(
                waypoints=spots,
                keep_out=zones,
                max_seconds=max_seconds,
                return_to_start=return_to_start,
                on_step=partial(print, file=sys.stderr, flush=True),
            )
            result = asdict(patrolled) | {"watched": False}
            summary = (
                f"{'Done' if patrolled.success else 'Stopped early'} after {patrolled.distance:.0f}"
                f" m, with {patrolled.area:.0f} square metres of floor mapped."
            )
        else:
            result = _watch(agent, robot, max_seconds, allow_motion)
            summary = f"Watched for {result['duration']:.0f} s."
        objects = len(memory.objects())
    if as_json:
        output.print_json(result | {"objects": objects})
    else:
        print(f"{summary} Objects in {memory_file}: {objects}.")
    raise typer.Exit(0 if result["success"] else 1)


def _watch(agent: "Agent", robot: "Robot", seconds: float | None, allowed: bool) -> dict[str, Any]:
    why = "has no base to drive" if allowed else "does not move without --allow-motion and a base"
    end = "until Ctrl-C" if seconds is None else f"for {seconds:g} s"
    began, ending = robot.now(), "interrupted"
    with suppress(KeyboardInterrupt):
        output.report("notice", f"The robot '{robot.name}' {why}. It watches and remembers {end}.")
        agent.watch(seconds)
        ending = "finished"
    return {
        "success": True,
        "steps": [],
        "distance": 0.0,
        "duration": robot.now() - began,
        "area": 0.0,
        "stopped_because": ending,
        "returned": None,
        "watched": True,
    }


def _spot(text: str) -> tuple[float, ...]:
    with suppress(ValueError):
        if len(numbers := tuple(map(float, text.split(",")))) in (2, 3):
            return numbers
    raise InputError(f"'{text}' is no place.", "Give X,Y in metres in the world frame, as 1.5,-2.")
