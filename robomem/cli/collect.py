import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from robomem.cli import options, output


def collect(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the demonstrations are kept.")
    ] = Path("robomem-demonstrations"),
    robot: Annotated[
        str, typer.Option(metavar="R", help="A simulator with an expert, or module:Class.")
    ] = "home",
    tasks: Annotated[
        str | None, typer.Option(metavar="A,B", help="Default: all that the expert knows.")
    ] = None,
    episodes: Annotated[int, typer.Option(min=1, metavar="N", help="For each task.")] = 20,
    seed: Annotated[
        int, typer.Option(min=0, metavar="FIRST", help="Benchmarks start at 1000: stay below.")
    ] = 100,
    policy: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Let it drive, and keep the expert's corrections."),
    ] = None,
    ray: options.Ray = None,
    workers: options.Workers = None,
    as_json: options.AsJson = False,
) -> None:
    """Record a scripted expert's demonstrations. An interrupted run resumes when run again."""
    from robomem.evaluation import collecting

    with redirect_stdout(sys.stderr):
        result = collecting.collect(
            out.expanduser(),
            robot=robot,
            tasks=None if tasks is None else tasks.replace(",", " ").split(),
            episodes=episodes,
            seed=seed,
            policy=policy,
            ray=ray,
            workers=workers,
            tell=partial(print, file=sys.stderr, flush=True),
        )
    if as_json:
        output.print_json(result)
        return
    counts = ", ".join(f"{count} {task}" for task, count in result.episodes.items())
    print(f"The demonstrations are in {result.folder}: {counts}.")
    if result.impossible:
        print(f"The expert could not do {result.impossible} more in their worlds.")
