"""The command line. Commands import the library when they run, so that `--help` is instant."""

import os
import signal
import sys
from typing import Annotated

import typer

from robomem.cli import (
    ask,
    changes,
    collect,
    demo,
    doctor,
    edit,
    export,
    files,
    find,
    inspect,
    objects,
    output,
    patrol,
    plan,
    plugins,
    replay,
    run,
    serve,
    train,
    view,
)
from robomem.cli.eval import evaluate
from robomem.errors import RobomemError

app = typer.Typer(
    help="A memory for robots: posed RGB-D in, objects and answers out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    inspect.inspect,
    replay.replay,
    patrol.patrol,
    objects.objects,
    find.find,
    changes.changes,
    ask.ask,
    plan.plan,
    run.run,
    view.view,
    export.export,
    serve.serve,
    collect.collect,
    train.train,
    doctor.doctor,
    files.files,
):
    app.command()(command)
app.command("eval")(evaluate)
app.add_typer(edit.app, name="edit")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"robomem {version('robomem')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    _: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print it and exit."
        ),
    ] = False,
) -> None:
    pass


def main() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # Commands let go of a robot as an exception passes, which these signals would not raise.
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        plugins.add_commands(app, next(iter(sys.argv[1:]), None))
        app()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except RobomemError as error:
        output.report("error", str(error))
        sys.exit(error.exit_status)
