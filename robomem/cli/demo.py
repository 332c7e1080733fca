import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from robomem.cli import options, output


def demo(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the memory, map, page and film are saved.")
    ] = Path("robomem-demo"),
    seed: Annotated[int, typer.Option(min=0, help="Chooses the room and what is moved.")] = 0,
    record: options.Record = None,
    view: options.View = False,
    save_view: options.SaveView = None,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Watch a simulated robot live in a room for some days, answer questions and fetch a thing."""
    from robomem.evaluation.demo import run_demo

    tell = partial(print, file=sys.stderr if as_json else sys.stdout, flush=True)
    viewer = partial(options.viewer, view=view, save=save_view)
    result = run_demo(out, seed, options.settings(config, overrides), tell, record, viewer)
    tell(f"\nThe map is {result.map}, and the film is {result.film}.")
    tell(f"To go through the days, open {result.page} in a browser.")
    tell(f"Try: robomem changes --memory {result.memory}")
    if as_json:
        output.print_json(result)
    raise typer.Exit(0 if result.success else 1)
