import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import shorten
from typing import Annotated, Any, NoReturn

import typer

from robomem.cli import options, output
from robomem.cli.log_flags import with_log_flags
from robomem.errors import InputError

_SHOWN = 600  # characters of a decision


@with_log_flags
def replay(
    logs: Annotated[
        list[Path],
        typer.Argument(metavar="LOG...", help="Bags, episodes or folders of posed RGB-D."),
    ],
    memory_file: Annotated[
        Path | None, typer.Option("--memory", metavar="FILE", help="Default: memory.db.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Run the agent again on an episode, and compare.")
    ] = False,
    align: Annotated[
        bool, typer.Option("--align", help="Register a log whose origin has moved to the map.")
    ] = False,
    view: options.View = False,
    save_view: options.SaveView = None,
    timezone: options.Timezone = None,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
    **flags: Any,
) -> None:
    """Fold recordings into a memory. An interrupted replay resumes when run again."""
    if check:
        if len(logs) > 1 or align or view or save_view or timezone or any(flags.values()):
            raise InputError(
                "--check takes one episode, and reads it exactly as it was recorded.",
                "Give it no flags but --memory, --config, --set and --json.",
            )
        _check(logs[0], memory_file, config, overrides, as_json)
    from robomem import playback

    memory_file = memory_file or options.DEFAULT_MEMORY
    with (
        options.open_memory(memory_file, config, overrides, timezone, create=True) as memory,
        options.viewer(memory, view, save_view) as viewer,
        _progress_bar() as bar,
    ):

        def on_progress(name: str, done: int, total: int) -> None:
            bar(name, done, total)
            if viewer:
                viewer.catch_up(spare=True)

        result = playback.replay(
            logs,
            memory,
            align=align,
            on_progress=on_progress,
            on_warning=lambda warning: output.report("warning", warning),
            **flags,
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


def _check(
    episode: Path, memory: Path | None, config: str | None, sets: list[str] | None, as_json: bool
) -> NoReturn:
    from robomem import checking
    from robomem.config_text import parse_overrides

    if memory and memory.exists():
        output.report("warning", f"{memory} is left as it is: an episode brings its own memory.")
        memory = None
    overrides = parse_overrides(sets or ())
    with _progress_bar() as bar:
        result = checking.check(
            episode, memory=memory, config=config, overrides=overrides, on_progress=bar
        )
    for warning in result.warnings:
        output.report("warning", warning)
    if as_json:
        output.print_json(result)
    elif found := result.difference:
        print(f"After {result.decisions} equal decisions, one differs in '{found.field}'", end="")
        print(f", at {found.time:.2f} on the robot's clock.")
        for name, decision in (("recorded", found.recorded), ("replayed", found.replayed)):
            text = shorten(json.dumps(decision), _SHOWN, placeholder=" ... (--json has all)")
            print(f"  {name}: {text}")
    else:
        upto = "" if result.complete else ", up to where the recording breaks off"
        print(f"All {result.decisions} decisions are the same{upto}.")
    raise typer.Exit(0 if result.same else 1)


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
