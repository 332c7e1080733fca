from pathlib import Path
from typing import Annotated

import typer

from robomem.cli import options, output


def objects(
    memory_file: options.MemoryFile = options.DEFAULT_MEMORY,
    at: options.At = None,
    picture: Annotated[
        Path | None, typer.Option("--map", metavar="FILE.png", help="Also draw them from above.")
    ] = None,
    timezone: options.Timezone = None,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """List everything that a memory knows, missing things too."""
    with options.open_memory(memory_file, config, overrides, timezone) as memory:
        known = memory.objects(at)
        if picture:
            from robomem.showing.map import draw_map

            draw_map(memory, picture, at)
    if as_json:
        output.print_json({"objects": known})
    elif known:
        output.print_objects(known)
    else:
        print("No objects are known.")
