"""Commands of other packages, which register them under `robomem.commands`."""

from collections.abc import Callable

import typer

from robomem.errors import SetupError


def add_commands(app: typer.Typer, asked: str | None) -> None:
    """None is loaded if one of our own is `asked` for, and none replaces one of our own."""
    ours = {c.name or getattr(c.callback, "__name__", None) for c in app.registered_commands}
    ours |= {group.name for group in app.registered_groups}
    if asked in ours:
        return
    from importlib.metadata import entry_points

    found = entry_points(group="robomem.commands")
    for name in [asked] if asked and asked in found.names else sorted(found.names - ours):
        try:
            command, alone = found[name].load(), typer.Typer(add_completion=False)
            alone.command()(command)
            typer.main.get_command(alone)  # raises for a parameter that Typer cannot take
        except Exception as error:
            lenient = {"allow_extra_args": True, "ignore_unknown_options": True}
            broken = _failing(name, found[name].value, error)
            app.command(
                name, help="Cannot be loaded. Run it to see why.", context_settings=lenient
            )(broken)
        else:
            app.command(name)(command)


def _failing(name: str, path: str, error: Exception) -> Callable[[], None]:
    def fail() -> None:
        raise SetupError(
            f"The command '{name}' cannot be loaded from {path}: {error}.",
            f"Install the package that holds {path.partition(':')[0]} again, with what it needs.",
        ) from error

    return fail
