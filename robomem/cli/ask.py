from contextlib import nullcontext
from typing import Annotated

import typer

from robomem.cli import options, output


def ask(
    question: Annotated[
        list[str], typer.Argument(metavar="QUESTION", help='Such as "Where is the mug?"')
    ],
    memory_file: options.MemoryFile = options.DEFAULT_MEMORY,
    now: Annotated[
        str | None, typer.Option(metavar="TIME", help="Answer from memory, as of this time.")
    ] = None,
    robot_name: Annotated[
        str | None,
        typer.Option("--robot", metavar="NAME_OR_FILE", help="A robot that may go and look."),
    ] = None,
    seed: options.Seed = None,
    timezone: options.Timezone = None,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Ask where something is, how many there are, whether there is one, or what is on it."""
    from robomem.agent import Agent

    with (
        options.open_memory(memory_file, config, overrides, timezone) as memory,
        options.connect(robot_name, seed) if robot_name else nullcontext() as robot,
    ):
        answer = Agent(memory, robot).ask(" ".join(question), now)
    if as_json:
        output.print_json(answer)
    else:
        print(*answer.steps, answer.answer, sep="\n")
