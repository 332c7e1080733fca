"""The base of every component's settings, and the loading of parts that a config names."""

from importlib import import_module
from typing import Any

from pydantic import BaseModel, ConfigDict

from robomem.errors import InputError


class Settings(BaseModel):
    """Immutable, with unknown keys and non-finite numbers refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def is_class_path(name: str) -> bool:
    """Whether `name` has the form `package.module:Class`."""
    module, _, attribute = name.partition(":")
    return all(part.isidentifier() for part in (*module.split("."), attribute))


def load_class(path: str) -> Any:
    """Import what `package.module:Class` names."""
    module, _, attribute = path.partition(":")
    try:
        return getattr(import_module(module), attribute)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"'{path}' cannot be imported: {error}.",
            "Write it as module:Class, and install the module or put its folder on PYTHONPATH.",
        ) from error
