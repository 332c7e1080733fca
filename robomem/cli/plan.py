from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from robomem.cli import options, output

if TYPE_CHECKING:
    from robomem.planning.tasks import Plan


def plan(
    instruction: options.Instruction,
    memory_file: Annotated[
        Path | None,
        typer.Option("--memory", metavar="FILE", help="Also say which objects are meant."),
    ] = None,
    robot_name: Annotated[
        str | None,
        typer.Option("--robot", metavar="NAME_OR_FILE", help="Also check that it has the skills."),
    ] = None,
    allow_motion: options.AllowMotion = False,
    seed: options.Seed = None,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Show an instruction's goals and steps. Nothing moves."""
    made = _plan(
        " ".join(instruction), memory_file, robot_name, allow_motion, seed, config, overrides
    )
    if as_json:
        steps = [str(step) for step in made.steps]
        output.print_json({"goals": made.goals, "steps": steps, "objects": made.objects})
        return
    print("Goals", *(f"  {goal}" for goal in made.goals), "Steps", sep="\n")
    for number, step in enumerate(made.steps, start=1):
        print(f"{number:4}. {step}")
    for phrase, thing in made.objects.items():
        holder, room = thing.inside or thing.on, thing.room
        place = f" {'in' if thing.inside else 'on'} the {holder.label}" if holder else ""
        place += f" in the {room.name}" if room else ""
        print(f'"{phrase}" is taken for the {thing.label}{place} ({thing.id}).')


def _plan(
    instruction: str,
    memory_file: Path | None,
    robot_name: str | None,
    allow_motion: bool,
    seed: int | None,
    config: str | None,
    overrides: list[str] | None,
) -> "Plan":
    from robomem.agent import Agent
    from robomem.instructing import plan_without_memory

    with (
        options.connect(robot_name, seed, None, overrides, allow_motion)
        if robot_name
        else nullcontext() as robot
    ):
        if memory_file is None:
            return plan_without_memory(
                instruction, options.settings(config, overrides, robot_name), robot
            )
        with options.open_memory(memory_file, config, overrides, None, robot=robot_name) as memory:
            return Agent(memory, robot).plan(instruction)
