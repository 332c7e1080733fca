"""The optional dependencies, and what to say when one is missing."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from robomem.errors import SetupError


@dataclass(frozen=True)
class Extra:
    """`also` is what the install line needs after pip has installed the extra."""

    name: str
    purpose: str
    modules: tuple[str, ...]
    also: str = ""

    @property
    def fix(self) -> str:
        return f"In your clone of robomem, run: pip install '.[{self.name}]'{self.also}"


_LIBUSB = "\nOn Debian or Ubuntu it also needs: apt install libusb-1.0-0"
EXTRAS = {
    extra.name: extra
    for extra in (
        Extra("view", "the Rerun viewer", ("rerun",)),
        Extra("serve", "the MCP server", ("mcp",)),
        Extra("open3d", "meshes and --align", ("open3d",), _LIBUSB),
        Extra("datasets", "LeRobot and Zarr data sets", ("av", "pyarrow", "zarr")),
        Extra("ray", "episodes on many machines", ("ray",)),
        Extra("thor", "AI2-THOR", ("ai2thor",)),
        Extra("pusht", "the PushT suite", ("gym_pusht",), " && pip install --no-deps gym-pusht"),
    )
}


def import_extra(module: str, purpose: str) -> Any:
    """`purpose` begins the error's sentence, such as "A mesh"."""
    package = module.partition(".")[0]
    extra = next(extra for extra in EXTRAS.values() if package in extra.modules)
    try:
        return import_module(module)
    except (ImportError, OSError) as error:
        absent = isinstance(error, ModuleNotFoundError) and error.name in (package, module)
        why = "is not installed" if absent else f"cannot be imported: {error}"
        raise SetupError(f"{purpose} needs {package}, which {why}.", extra.fix) from error
