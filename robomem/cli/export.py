from pathlib import Path
from typing import Annotated

import typer

from robomem.cli import options, output
from robomem.errors import InputError


def export(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="Each a .html, .json, .graphml, .ply or .png."),
    ] = None,
    memory_file: options.MemoryFile = options.DEFAULT_MEMORY,
    html: Annotated[bool, typer.Option("--html", help="Write the offline page.")] = False,
    graphml: Annotated[bool, typer.Option("--graphml", help="Write the scene graph.")] = False,
    mesh: Annotated[bool, typer.Option("--mesh", help="Write a coloured .ply mesh.")] = False,
    at: options.At = None,
    timezone: options.Timezone = None,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the files' names or, with no file, the contents.")
    ] = False,
) -> None:
    """Take a memory out. A flag with no FILE of its kind writes one beside the memory."""
    from robomem.showing import exports
    from robomem.showing.contents import contents

    files = list(files or ())
    for suffix, wanted in ((".html", html), (".graphml", graphml), (".ply", mesh)):
        if wanted and all(file.suffix.lower() != suffix for file in files):
            files.append(memory_file.with_suffix(suffix))
    if not (files or as_json):
        raise InputError("Nothing is to be exported.", "Give --html, --json, --graphml or --mesh.")
    with options.open_memory(memory_file, config, overrides, timezone) as memory:
        if not files:
            output.print_json(contents(memory, at))
            return
        targets = [exports.check_target(memory, file) for file in files]
        for target in targets:
            exports.export(memory, target, at)
            if not as_json:
                print(f"Wrote {target}.", flush=True)
    if as_json:
        output.print_json({"files": targets})
