from typing import Annotated

import typer

from robomem.cli import options, output


def plan(
    instruction: Annotated[
        list[str], typer.Argument(metavar="INSTRUCTION", help='Such as "Put the mug in the sink".')
    ],
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Show an instruction's goals and steps. Nothing moves."""
    from robomem.perception.vocabulary import load_vocabulary
    from robomem.planning.tasks import make_plan

    vocabulary = load_vocabulary(options.least_settings(config, overrides).vocabulary)
    made = make_plan(" ".join(instruction), vocabulary)
    if as_json:
        output.print_json({"goals": made.goals, "steps": [str(step) for step in made.steps]})
        return
    print("Goals", *(f"  {goal}" for goal in made.goals), "Steps", sep="\n")
    for number, step in enumerate(made.steps, start=1):
        print(f"{number:4}. {step}")
