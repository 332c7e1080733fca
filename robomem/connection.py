"""Connecting to a robot by name. Simulators and third parties register under `robomem.robots`."""

import os
from contextlib import suppress
from importlib import import_module
from importlib.metadata import entry_points
from inspect import signature
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from robomem.config_text import dotted, explain, overlaid, read_yaml
from robomem.errors import InputError, suggest
from robomem.resources import ROBOTS
from robomem.robot import Robot
from robomem.settings import is_class_path, load_class, make_part


def connect(robot: str | os.PathLike[str], **options: Any) -> Robot:
    """A robot, ready to use in a `with` block.

    Args:
        robot: A registered name such as "home", `module:Class`, a YAML file that gives one of
            these as `robot:` beside its options, or such a file of ours, as "turtlebot4".
        options: That robot's own, such as `seed`. They override a file's. `allow_motion` goes
            only to a robot whose factory has a parameter of that name.
    """
    name, options = describe(robot, **options)
    _import_triton()
    path = name if is_class_path(name) else entry_points(group="robomem.robots")[name].value
    if "allow_motion" in options and not _asks_leave(load_class(path)):
        del options["allow_motion"]
    try:
        connected: Robot = make_part(path, Robot, **options)
    except ValidationError as error:
        raise explain(error) from error
    return connected


def describe(robot: str | os.PathLike[str], /, **options: Any) -> tuple[str, dict[str, Any]]:
    """The registered name or the class that `connect` would use, and its options.

    An option such as `guard.max_speed` changes one value in a section.
    """
    name, registered = str(robot), entry_points(group="robomem.robots").names
    values: dict[str, Any] = {}
    if file := file_of(robot):
        values = read_yaml(file)
        if "robot" not in values:
            fix = "Add a line such as 'robot: ros' or 'robot: home'."
            raise InputError(f"{name} names no robot.", fix)
        name = str(values.pop("robot"))
        values.pop("settings", None)
    if not is_class_path(name) and name not in registered:
        known = {*registered, *(() if file else presets())}
        raise InputError(f"There is no robot called '{name}'.", suggest(name, known))
    return name, overlaid(values, options)


def settings_of(robot: str | os.PathLike[str]) -> dict[str, Any]:
    """The section `settings:` of a robot's file, as overrides for `load_config`."""
    settings = read_yaml(file).get("settings") if (file := file_of(robot)) else None
    if not isinstance(settings, dict | None):
        raise InputError(
            f"The section 'settings' of {file} holds no settings.",
            "Write them as indented 'key: value' lines.",
        )
    return dotted(settings or {})


def file_of(robot: str | os.PathLike[str]) -> Path | None:
    if Path(robot).suffix.lower() in (".yaml", ".yml"):
        return Path(robot).expanduser()
    return (
        None if robot in entry_points(group="robomem.robots").names else presets().get(str(robot))
    )


def presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(ROBOTS.glob("*.yaml"))}


def _asks_leave(factory: Any) -> bool:
    with suppress(TypeError, ValueError):
        return "allow_motion" in signature(factory).parameters
    return False


def _import_triton() -> None:
    """PyPI's torch imports triton, whose LLVM crashes if Mesa has loaded its own first."""
    with suppress(ImportError, OSError):
        import_module("triton")
