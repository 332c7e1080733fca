from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from robomem.cli import options, output
from robomem.cli.log_flags import with_log_flags

if TYPE_CHECKING:
    from robomem.logs.inspection import Inspection


@with_log_flags
def inspect(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A bag, or a folder of posed RGB-D.")],
    thorough: Annotated[
        bool, typer.Option("--thorough", help="Read all of it, and decode every frame.")
    ] = False,
    as_json: options.AsJson = False,
    **flags: Any,
) -> None:
    """Say whether a log can be replayed, and if not, why and how to mend it. Loads no model."""
    from robomem.logs import inspection
    from robomem.times import parse_time, zone

    if flags["start"] is not None:
        flags["start"] = parse_time(flags["start"], zone(None))
    report = inspection.inspect(log, thorough=thorough, **flags)
    if as_json:
        output.print_json(report)
    elif report.usable:
        _describe(log, report)
    else:
        print(f"{log} cannot be replayed as it is.", flush=True)
    for problem in report.problems:
        if problem.fatal or not as_json:
            output.report("error" if problem.fatal else "warning", problem.message)
    raise typer.Exit(0 if report.usable else 2)


def _describe(log: Path, report: "Inspection") -> None:
    from robomem.logs.options import flag
    from robomem.logs.rig import as_flag, pixels

    assert report.size and report.intrinsics
    print(
        f"{log} is usable: {report.frames} frames of {pixels(report.size)} over "
        f"{report.duration:.1f} s, read as {report.layout}."
    )
    read = report.choices | {"intrinsics": as_flag(report.intrinsics)}
    print(*(f"  {flag(name)} {value}" for name, value in read.items()), *report.notes, sep="\n")
    if report.decoded < report.frames:
        print(
            f"Stamps and poses were checked for {report.paired} frames, and {report.decoded} "
            "were decoded. --thorough does all."
        )
    print(end="", flush=True)
