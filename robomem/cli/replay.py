from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from robomem.cli import options, output
from robomem.errors import InputError


def replay(
    logs: Annotated[list[Path], typer.Argument(metavar="LOG...", help="Folders of posed RGB-D.")],
    memory_file: options.MemoryFile = options.DEFAULT_MEMORY,
    intrinsics: Annotated[
        str | None, typer.Option(metavar="fx,fy,cx,cy", help="In pixels, if the log does not say.")
    ] = None,
    depth_scale: Annotated[
        float | None, typer.Option(metavar="UNITS_PER_METRE", help="1000 for millimetres.")
    ] = None,
    up: Annotated[
        str | None, typer.Option(metavar="AXIS", help="Such as --up=+y. Default: estimated.")
    ] = None,
    start: Annotated[str | None, typer.Option(metavar="TIME", help="When the log began.")] = None,
    fps: Annotated[
        float | None, typer.Option(metavar="N", help="For a log without stamps.")
    ] = None,
    align: Annotated[
        bool, typer.Option("--align", help="Register a log whose origin has moved to the map.")
    ] = False,
    timezone: options.Timezone = None,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Fold recordings into a memory. An interrupted replay resumes when run again."""
    from robomem import playback

    with (
        options.open_memory(memory_file, config, overrides, timezone, create=True) as memory,
        _progress_bar() as on_progress,
    ):
        result = playback.replay(
            logs,
            memory,
            intrinsics=None if intrinsics is None else _four_numbers(intrinsics),
            depth_scale=depth_scale,
            up=up,
            start=start,
            fps=fps,
            align=align,
            on_progress=on_progress,
            on_warning=lambda warning: output.report("warning", warning),
        )
    if as_json:
        output.print_json(result)
        return
    for name in result.aligned:
        print(f"{name} was aligned with the map; --json gives the transform.")
    skipped = f", {sum(result.dropped.values())} skipped" if result.dropped else ""
    print(
        f"{result.frames} frames ({result.keyframes} keyframes{skipped}) "
        f"in {result.seconds:.0f} s. Objects in {memory_file}: {result.objects}."
    )


def _four_numbers(text: str) -> tuple[float, float, float, float]:
    try:
        fx, fy, cx, cy = map(float, text.replace(",", " ").split())
    except ValueError as error:
        raise InputError(
            f"--intrinsics cannot be '{text}'.",
            "Give four numbers in pixels, as in --intrinsics 525,525,319.5,239.5.",
        ) from error
    return fx, fy, cx, cy


@contextmanager
def _progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Each log's bar starts with its first frame, after the downloads have drawn theirs."""
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        MofNCompleteColumn,
        Progress,
        TaskID,
        TextColumn,
        TimeRemainingColumn,
    )

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    progress = Progress(*columns, TimeRemainingColumn(), console=Console(stderr=True))
    tasks: dict[str, TaskID] = {}

    def advance(name: str, done: int, total: int) -> None:
        if name not in tasks:
            progress.start()
            tasks[name] = progress.add_task(name)
        progress.update(tasks[name], completed=done, total=total)

    try:
        yield advance
    finally:
        if tasks:
            progress.stop()
