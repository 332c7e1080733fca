"""The options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from robomem.config import Config
    from robomem.memory.memory import Memory

DEFAULT_MEMORY = Path("memory.db")

MemoryFile = Annotated[Path, typer.Option("--memory", metavar="FILE", help="The memory file.")]
ConfigName = Annotated[
    str | None,
    typer.Option("--config", metavar="PRESET_OR_FILE", help="A preset or a YAML file of settings."),
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change one setting; may be repeated."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Timezone = Annotated[
    str | None,
    typer.Option(metavar="ZONE", help="Such as Europe/Berlin. Default: the memory's own."),
]
At = Annotated[
    str | None, typer.Option(metavar="TIME", help="As of this time, such as 2026-03-02T09:30.")
]


def settings(config: str | None, overrides: list[str] | None) -> "Config":
    from robomem.config import load_config, parse_overrides

    return load_config(config, parse_overrides(overrides or ()))


def open_memory(
    path: Path,
    config: str | None,
    overrides: list[str] | None,
    timezone: str | None,
    *,
    create: bool = False,
) -> "Memory":
    from robomem.memory.memory import Memory

    return Memory(path, settings(config, overrides), timezone=timezone, create=create)
