import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from robomem.cli import options, output


def train(
    data: Annotated[
        Path,
        typer.Argument(
            metavar="DATA", help="A folder from collect, LeRobot data, a Zarr store, or bags."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the policy is written.")] = Path(
        "robomem-policy"
    ),
    start_from: Annotated[
        str | None, typer.Option("--from", metavar="POLICY", help="Start from its weights.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Replace what --out holds.")] = False,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Train the action head on demonstrations. An interrupted run resumes when run again."""
    from robomem.config_text import parse_overrides
    from robomem.policy.formats import open_demonstrations
    from robomem.policy.recipe import load_recipe

    recipe = load_recipe(config, parse_overrides(overrides or ()))
    demonstrations = open_demonstrations(data, recipe.data)
    from robomem.policy import training

    tell = partial(print, file=sys.stderr, flush=True)
    with redirect_stdout(sys.stderr):
        result = training.train(
            demonstrations, recipe, out.expanduser(), fresh=fresh, start_from=start_from, tell=tell
        )
    if result and as_json:
        output.print_json(result)
    elif result:
        print(
            f"Trained {result.parameters:,} weights for {result.steps} steps in "
            f"{result.seconds / 60:.1f} minutes, to a loss of {result.loss:.4f}. "
            f"The policy and its loss curve are in {result.policy}."
        )
