from typing import Annotated

import typer

from robomem.cli import options, output
from robomem.errors import InputError, suggest


def files(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Print only this one's path.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Show where the robots' YAML files, the launch files and the RViz config are."""
    from robomem.resources import LAUNCH, ROBOTS

    paths = {path.stem: path for path in sorted(ROBOTS.glob("*.yaml"))}
    paths |= {path.name: path for path in sorted(LAUNCH.iterdir()) if path.is_file()}
    if name is not None:
        if (key := name.removesuffix(".yaml")) not in paths:
            raise InputError(f"No file is called '{name}'.", suggest(name, paths))
        paths = {key: paths[key]}
    if as_json:
        output.print_json({"files": paths})
    elif name:
        print(*paths.values())
    else:
        output.print_table(("name", "path"), ((key, str(path)) for key, path in paths.items()))
