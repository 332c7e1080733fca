import sys
from collections.abc import Callable
from contextlib import nullcontext, suppress
from importlib import import_module
from typing import TYPE_CHECKING, Annotated

import typer

from robomem.cli import options, output
from robomem.errors import InputError, RobomemError

if TYPE_CHECKING:
    from robomem.planning.recall import Answer


def ask(
    question: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[QUESTION]", help='Such as "Where is the mug?". With none, a prompt opens.'
        ),
    ] = None,
    memory_file: options.MemoryFile = options.DEFAULT_MEMORY,
    now: Annotated[
        str | None, typer.Option(metavar="TIME", help="Answer from memory, as of this time.")
    ] = None,
    robot_name: Annotated[
        str | None,
        typer.Option("--robot", metavar="NAME_OR_FILE", help="A robot that may go and look."),
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="List each action with its cost and value.")
    ] = False,
    allow_motion: options.AllowMotion = False,
    seed: options.Seed = None,
    record: options.Record = None,
    view: options.View = False,
    save_view: options.SaveView = None,
    timezone: options.Timezone = None,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Ask where things are or were, what they are like, or what has changed."""
    from robomem.agent import Agent

    if not question and as_json:
        raise InputError("--json prints one answer, so it opens no prompt.", "Give the question.")
    if record and not robot_name:
        raise InputError("--record records a robot.", "Give --robot too.")
    with (
        options.open_memory(memory_file, config, overrides, timezone, robot=robot_name) as memory,
        options.viewer(memory, view, save_view) as viewer,
        options.connect(robot_name, seed, record, overrides, allow_motion)
        if robot_name
        else nullcontext() as robot,
    ):
        agent = Agent(memory, robot, listener=viewer)
        if not question:
            memory.seconds(now)  # a bad time would fail each question
            _converse(lambda line: _print(agent.ask(line, now), explain))
        elif as_json:
            output.print_json(agent.ask(" ".join(question), now))
        else:
            _print(agent.ask(" ".join(question), now), explain)


def _converse(answer: Callable[[str], None]) -> None:
    """A question a line. The models stay loaded, and "it" keeps its meaning."""
    if typed := sys.stdin.isatty():
        with suppress(ImportError):
            import_module("readline")  # gives `input` a history and editing keys
        print("Ask about the place. Ctrl-D or 'quit' ends.", file=sys.stderr)
    with suppress(EOFError):
        while (line := input("? " if typed else "").strip()).lower() not in ("quit", "exit"):
            try:
                if line:
                    answer(line)
            except RobomemError as error:
                if not typed:
                    raise
                output.report("error", str(error))


def _print(answer: "Answer", explain: bool) -> None:
    if explain:
        _explain(answer)
    print(*answer.steps, answer.answer, sep="\n", flush=True)


def _explain(answer: "Answer") -> None:
    for number, weighed in enumerate(answer.decisions, start=1):
        rows = ((o.action, f"{o.cost:.1f}", f"{o.value:.1f}") for o in weighed)
        output.print_table((f"decision {number}, best first", "cost, m", "value, m"), rows)
        print()
    print(f"Stopped because: {answer.stopped_because}. Confidence: {answer.confidence:.2f}.")
    for item in answer.evidence:
        print(f"Evidence: keyframe {item.keyframe} of {item.time:%Y-%m-%d %H:%M:%S}.")
