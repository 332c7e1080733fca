"""The base of every component's settings, and the loading of parts that a config names."""

from importlib import import_module
from inspect import isabstract, isfunction, signature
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


def make_part(path: str, protocol: type, /, **options: Any) -> Any:
    """An instance of what `package.module:Class` names, which has all that `protocol` lists."""
    factory, kind = load_class(path), protocol.__name__
    members = {*vars(protocol), *getattr(protocol, "__annotations__", ())}
    needed = sorted(name for name in members if not name.startswith("_"))
    fix = f"Name a class with the members of the protocol {kind}: {', '.join(needed)}."
    if not callable(factory) or isabstract(factory) or getattr(factory, "_is_protocol", False):
        raise InputError(f"'{path}' is not a class that can be made.", fix)
    if why := _refusal(factory, **options):
        given = f"the options {', '.join(options)}" if options else "no arguments"
        raise InputError(
            f"'{path}' cannot be made with {given}: {why}.",
            "Match its __init__ to that, or name a function that makes it.",
        )
    part = factory(**options)
    # Asking the class first leaves a property unread, which may be slow or need a connection.
    if lacking := [n for n in needed if not (hasattr(type(part), n) or hasattr(part, n))]:
        raise InputError(f"'{path}' is no {kind}: it lacks {', '.join(lacking)}.", fix)
    for name in needed:
        if isfunction(model := vars(protocol).get(name)):
            _, *parameters = signature(model).parameters.values()
            by_name = {p.name: None for p in parameters if p.kind is p.KEYWORD_ONLY}
            by_place = [None] * (len(parameters) - len(by_name))
            if why := _refusal(getattr(part, name), *by_place, **by_name):
                takes = ", ".join(["self", *(p.name for p in parameters)])
                raise InputError(
                    f"'{path}' is no {kind}: its {name} cannot be called as one's is: {why}.",
                    f"Define it as {name}({takes}).",
                )
    return part


def _refusal(function: Any, /, *arguments: Any, **named: Any) -> str | None:
    """Why it cannot be called with these, without calling it."""
    try:
        signature(function).bind(*arguments, **named)
    except TypeError as error:
        return str(error)
    except ValueError:  # compiled code need not say what it takes
        pass
    return None
