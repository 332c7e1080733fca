"""Digests of everything that a result depends on: code, data files, models and libraries."""

import hashlib
import json
import platform
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from robomem.config_text import read_yaml
from robomem.errors import InputError, suggest
from robomem.resources import ASSETS
from robomem.settings import is_class_path

# These play no part in an episode.
_BYSTANDERS = {"platformdirs", "rich", "typer", "tzlocal"}


def plain(value: Any) -> Any:
    """`value` as it reads back from JSON. Settings, dataclasses and NumPy's types are taken too."""

    def from_numpy(unknown: Any) -> Any:
        if not isinstance(unknown, np.ndarray | np.generic):
            raise TypeError(f"A {type(unknown).__name__} cannot be written as JSON.")
        return unknown.tolist()

    return json.loads(json.dumps(to_jsonable_python(value, fallback=from_numpy)))


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(plain(values), sort_keys=True).encode()).hexdigest()[:32]


@cache
def module_digest(name: str) -> str:
    """Of a module's file, or of every file in a package. Read once, as Python reads code once."""
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):
        spec = None
    if spec is None:
        raise InputError(
            f"The module '{name}' cannot be found.",
            "Install it, or put its folder on PYTHONPATH.",
        )
    found = spec.submodule_search_locations or [spec.origin or ""]
    places = [*dict.fromkeys(Path(place).resolve() for place in found)]  # a path may list one twice
    # A wheel holds the assets inside the package, and a checkout beside it.
    return digest([_contents(place) for place in places + [ASSETS] * (name == "robomem")])


def package_of(class_path: str) -> str:
    return re.split("[.:]", class_path)[0]


def robot_identity(robot: str | None) -> tuple[str | None, dict[str, Any]]:
    """The package that a robot's code is in, and the options that its name stands for.

    A file that they name, such as a scene, counts by its size and time: it may be gigabytes.
    """
    if robot is None:
        return None, {}
    is_file = Path(robot).suffix.lower() in (".yaml", ".yml")
    options = read_yaml(Path(robot)) if is_file else {"robot": robot}
    if "robot" not in options:
        raise InputError(f"{robot} names no robot.", "Add a line such as 'robot: home'.")
    name, registered = str(options["robot"]), metadata.entry_points(group="robomem.robots")
    if not is_class_path(name) and name not in registered.names:
        raise InputError(f"There is no robot called '{name}'.", suggest(name, registered.names))
    files = {text: stamp for text in map(str, _leaves(options)) if (stamp := _stamp(text))}
    options = options | {"files": files} if files else options
    return package_of(name if is_class_path(name) else registered[name].value), options


def _stamp(name: str) -> tuple[int, int] | None:
    with suppress(OSError, ValueError, RuntimeError):
        if (path := Path(name).expanduser()).is_file():
            return path.stat().st_size, path.stat().st_mtime_ns
    return None


def named_in(settings: Any) -> dict[str, str]:
    """A digest for each `module:Class`, file and model folder that some settings name."""
    found = {}
    for value in _leaves(settings):
        if isinstance(value, Path):
            found[str(value)] = _contents(value.expanduser())
        elif isinstance(value, str) and is_class_path(value) and find_spec(package_of(value)):
            found[package_of(value)] = module_digest(package_of(value))
        elif isinstance(value, str) and (weights := folder_digest(value)):
            found[value] = weights
    return found


def folder_digest(name: str) -> str | None:
    """Of the weights in a folder, if `name` is a folder that has some."""
    try:
        stamps = tuple((path, path.stat().st_mtime_ns) for path in Path(name).glob("*.safetensors"))
    except (OSError, ValueError):
        return None
    return _weights(Path(name), stamps) if name and stamps else None


@cache
def _weights(folder: Path, _stamps: object) -> str:
    """Large, so read again only when their stamps change."""
    return _contents(folder)


@cache
def library_versions() -> dict[str, str]:
    """Python's version, and those of the libraries that robomem requires."""
    versions = {"python": platform.python_version(), "robomem": metadata.version("robomem")}
    for requirement in metadata.requires("robomem") or ():
        name = re.split(r"[^\w.-]", requirement)[0]
        if ";" not in requirement and name not in _BYSTANDERS:
            versions[name] = next((d.version for d in metadata.distributions(name=name)), "absent")
    return versions


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, BaseModel):
        yield from _leaves(value.model_dump())
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


def _contents(place: Path) -> str:
    total = hashlib.sha256()
    for path in _files(place):
        total.update(f"{path.relative_to(place).as_posix()}\0{path.stat().st_size}\0".encode())
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                total.update(block)
    return total.hexdigest()[:32]


def _files(place: Path) -> Iterable[Path]:
    if place.is_file():
        return [place]
    ignored = ("__pycache__", "_data", ".")
    return sorted(
        path
        for path in place.rglob("*")
        if path.is_file() and not any(p.startswith(ignored) for p in path.relative_to(place).parts)
    )
