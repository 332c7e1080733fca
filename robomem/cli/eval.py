import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from robomem.cli import options, output
from robomem.errors import InputError


def evaluate(
    suite: Annotated[
        str, typer.Argument(metavar="SUITE", help="Such as explore, or module:Class.")
    ],
    seed: Annotated[
        int, typer.Option(min=0, metavar="FIRST", help="Seeds below 1000 are for development.")
    ] = 1000,
    episodes: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="How many seeds. Default: the suite's.")
    ] = None,
    variants: Annotated[
        str | None, typer.Option(metavar="A,B", help="Only these of the suite's variants.")
    ] = None,
    added: Annotated[
        list[str] | None,
        typer.Option(
            "--variant", metavar="NAME=CONFIG", help="Add one from a preset or a YAML file."
        ),
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="Give ablations every seed, not a quarter.")
    ] = False,
    robot: Annotated[
        str | None, typer.Option(metavar="R", help="A simulator. Default: the suite's.")
    ] = None,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where each episode's result is kept.")
    ] = Path("robomem-eval"),
    fresh: Annotated[bool, typer.Option("--fresh", help="Play finished episodes again.")] = False,
    no_cache: Annotated[
        bool, typer.Option("--no-cache", help="Share no frames or model outputs, to measure time.")
    ] = False,
    cache_size: Annotated[
        float, typer.Option(min=0, metavar="GB", help="The cache is trimmed to this.")
    ] = 10.0,
    threads: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="For each episode. Default: OMP_NUM_THREADS, or 2."),
    ] = None,
    ray: options.Ray = None,
    workers: options.Workers = None,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a benchmark with its baselines. An interrupted run resumes when run again."""
    from robomem.evaluation import runner
    from robomem.evaluation.request import Request
    from robomem.evaluation.table import print_summary

    request = Request(
        suite=suite,
        seed=seed,
        episodes=episodes,
        variants=None if variants is None else tuple(variants.replace(",", " ").split()),
        added=_named_configs(added or []),
        full=full,
        robot=robot,
        config=options.settings(config, overrides),
        out=out,
        fresh=fresh,
        cache_gigabytes=0 if no_cache else cache_size,
        threads=threads,
        ray=ray,
        workers=workers,
    )
    with redirect_stdout(sys.stderr):  # what a suite or Ray prints must not spoil the JSON
        summary = runner.evaluate(request, partial(print, file=sys.stderr, flush=True))
    (output.print_json if as_json else print_summary)(summary)
    for failure in summary["failures"]:
        what = "seed {seed}, {variant}: {error}\n{fix}".format(**failure).strip()
        output.report("error", f"{what}\nThe details are in {failure['file']}.")
    raise typer.Exit(1 if summary["failures"] else 0)


def _named_configs(assignments: list[str]) -> dict[str, str]:
    configs: dict[str, str] = {}
    for assignment in assignments:
        name, _, config = assignment.partition("=")
        if not config or name in configs:
            raise InputError(
                f"--variant cannot be '{assignment}'.",
                "Give each a name of its own and a preset or YAML file, as in quick=fast.",
            )
        configs[name] = config
    return configs
