import os
from collections.abc import Iterator
from textwrap import indent
from typing import TYPE_CHECKING, Annotated, Any

import typer

from robomem.cli import options, output
from robomem.diagnosis import Check, failed, passed
from robomem.errors import RobotError, SetupError

if TYPE_CHECKING:
    from robomem.geometry import Array
    from robomem.models import ModelConfig


def doctor(
    robot_name: Annotated[
        str | None,
        typer.Option(
            "--robot", metavar="NAME_OR_FILE", help="Check this robot, and not the machine."
        ),
    ] = None,
    _: Annotated[
        bool, typer.Option("--allow-motion", help="Is ignored: no real robot moves.")
    ] = False,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Check the set-up, and say how to fix each fault. A real robot is never moved."""
    os.environ["HF_HUB_OFFLINE"] = "1"  # or a model that is half downloaded would be resumed
    models = options.settings(config, overrides, robot_name).models
    checks = []
    for check in _checks(robot_name, options.robot_options(overrides), models):
        checks.append(check)
        if not as_json:
            print(f"{check.status:8} {check.name}: {check.message}", flush=True)
            if check.fix:
                print(indent(check.fix, " " * 9))
    failures = sum(check.status == "failed" for check in checks)
    if as_json:
        output.print_json({"success": not failures, "checks": checks})
    else:
        print(f"{failures} of {len(checks)} checks failed." if failures else "No check failed.")
    raise typer.Exit(1 if failures else 0)


def _checks(robot: str | None, given: dict[str, Any], models: "ModelConfig") -> Iterator[Check]:
    from importlib.metadata import entry_points

    from robomem import checkup
    from robomem.connection import describe
    from robomem.settings import load_class

    described = describe(robot, **given) if robot else None
    yield checkup.cache()
    if described:
        name, values = described
        doctors = entry_points(group="robomem.doctors")
        if name in doctors.names:
            yield from load_class(doctors[name].value)(**values)
        else:
            yield _senses(name, values)
    else:
        yield from checkup.models(models)
        yield checkup.rendering(_first_picture)
        yield from checkup.extras()


def _first_picture() -> "Array":
    from robomem.connection import connect

    with connect("home", rooms=1) as robot:
        return robot.observe().mappable[0].color


def _senses(name: str, values: dict[str, Any]) -> Check:
    """For a robot without a doctor of its own."""
    from robomem.connection import connect

    try:
        with connect(name, **values | {"allow_motion": False}) as robot:
            cameras = [frame.camera for frame in robot.observe().mappable]
    except (RobotError, SetupError) as error:
        return failed("robot", error.cause, error.fix)
    if not cameras:
        found = "Its first observation has no picture with depth and a pose."
        return failed("robot", found, "Start its depth camera and its localisation.")
    return passed("robot", f"It gives posed depth from: {', '.join(cameras)}.")
