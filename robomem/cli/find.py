from typing import Annotated

import typer

from robomem.cli import options, output


def find(
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help='Such as "blue mug".')],
    memory_file: options.MemoryFile = options.DEFAULT_MEMORY,
    at: options.At = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The most to list.")] = 50,
    timezone: options.Timezone = None,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Find the objects that fit a description, best first."""
    with options.open_memory(memory_file, config, overrides, timezone) as memory:
        matches = memory.find(" ".join(text), at, limit=limit)
    if as_json:
        output.print_json({"objects": matches})
    elif matches:
        output.print_objects(matches, [match.score for match in matches])
    else:
        print("Nothing in the memory fits.")
