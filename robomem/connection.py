"""Connecting to a robot by name. Simulators and third parties register under `robomem.robots`."""

import os
from contextlib import suppress
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from robomem.config_text import explain, read_yaml
from robomem.errors import InputError, suggest
from robomem.robot import Robot
from robomem.settings import is_class_path, make_part


def connect(robot: str | os.PathLike[str], **options: Any) -> Robot:
    """A robot, ready to use in a `with` block.

    Args:
        robot: A registered name such as "home", `module:Class`, or a YAML file that gives one of
            these as `robot:` beside its options.
        options: That robot's own, such as `seed`. They override a file's.
    """
    name = str(robot)
    if Path(name).suffix.lower() in (".yaml", ".yml"):
        options = read_yaml(Path(name)) | options
        if "robot" not in options:
            raise InputError(f"{name} names no robot.", "Add a line such as 'robot: home'.")
        name = str(options.pop("robot"))
    registered = entry_points(group="robomem.robots")
    if not is_class_path(name) and name not in registered.names:
        raise InputError(f"There is no robot called '{name}'.", suggest(name, registered.names))
    _import_triton()
    path = name if is_class_path(name) else registered[name].value
    try:
        connected: Robot = make_part(path, Robot, **options)
    except ValidationError as error:
        raise explain(error) from error
    return connected


def _import_triton() -> None:
    """PyPI's torch imports triton, whose LLVM crashes if Mesa has loaded its own first."""
    with suppress(ImportError, OSError):
        import_module("triton")
