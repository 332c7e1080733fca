import sys
from dataclasses import asdict
from functools import partial
from typing import Annotated

import typer

from robomem.cli import options, output


def patrol(
    robot_name: options.RobotName,
    memory_file: options.MemoryFile = options.DEFAULT_MEMORY,
    seed: options.Seed = None,
    record: options.Record = None,
    max_seconds: Annotated[
        float | None, typer.Option(metavar="N", help="Stop after this long on the robot's clock.")
    ] = None,
    timezone: options.Timezone = None,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Map an unknown place with a robot, or go round a known one again."""
    from robomem.agent import Agent

    with (
        options.open_memory(memory_file, config, overrides, timezone, create=True) as memory,
        options.connect(robot_name, seed, record) as robot,
    ):
        tell = partial(print, file=sys.stderr, flush=True)
        result = Agent(memory, robot).patrol(max_seconds=max_seconds, on_step=tell)
        objects = len(memory.objects())
    if as_json:
        output.print_json(asdict(result) | {"objects": objects})
    else:
        print(
            f"{'Done' if result.success else 'Stopped early'} after {result.distance:.0f} m, with "
            f"{result.area:.0f} square metres of floor mapped. Objects in {memory_file}: {objects}."
        )
    raise typer.Exit(0 if result.success else 1)
