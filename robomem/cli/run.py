import sys
from functools import partial

import typer

from robomem.cli import options, output


def run(
    instruction: options.Instruction,
    robot_name: options.RobotName,
    memory_file: options.MemoryFile = options.DEFAULT_MEMORY,
    allow_motion: options.AllowMotion = False,
    seed: options.Seed = None,
    record: options.Record = None,
    view: options.View = False,
    save_view: options.SaveView = None,
    timezone: options.Timezone = None,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Have a robot carry out an instruction, and say what was and was not done."""
    from robomem.agent import Agent

    with (
        options.open_memory(
            memory_file, config, overrides, timezone, create=True, robot=robot_name
        ) as memory,
        options.viewer(memory, view, save_view) as viewer,
        options.connect(robot_name, seed, record, overrides, allow_motion) as robot,
    ):
        tell = partial(print, file=sys.stderr if as_json else sys.stdout, flush=True)
        report = Agent(memory, robot, listener=viewer).do(" ".join(instruction), on_step=tell)
    if as_json:
        output.print_json(report)
    else:
        print(report.summary)
    raise typer.Exit(0 if report.success else 1)
