"""The options that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from robomem.errors import RobomemError

if TYPE_CHECKING:
    from robomem.config import Config
    from robomem.memory.memory import Memory
    from robomem.memory.query_config import QueryConfig
    from robomem.robot import Robot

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
Instruction = Annotated[
    list[str], typer.Argument(metavar="INSTRUCTION", help='Such as "Put the mug in the sink".')
]
RobotName = Annotated[
    str, typer.Option("--robot", metavar="NAME_OR_FILE", help="Such as home, or a YAML file.")
]
Seed = Annotated[int | None, typer.Option(min=0, help="Chooses a simulated robot's home.")]
Record = Annotated[
    Path | None, typer.Option(metavar="FILE.mcap", help="Record the episode into a new file.")
]
Ray = Annotated[
    str | None, typer.Option(metavar="local|ADDRESS", help="Spread the episodes over Ray.")
]
Workers = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="For --ray local. Default: as fit, at least 2."),
]
At = Annotated[
    str | None, typer.Option(metavar="TIME", help="As of this time, such as 2026-03-02T09:30.")
]


def settings(config: str | None, overrides: list[str] | None) -> "Config":
    from robomem.config import load_config
    from robomem.config_text import parse_overrides

    return load_config(config, parse_overrides(overrides or ()))


def least_settings(config: str | None, overrides: list[str] | None) -> "QueryConfig":
    """To check a writer's setting takes the writer's code, which is slow to import."""
    from robomem.config_text import parse_overrides, read_values, validated
    from robomem.memory.query_config import QueryConfig

    values = read_values(config, parse_overrides(overrides or ()))
    if values.keys() <= QueryConfig.model_fields.keys():
        return validated(QueryConfig, values)
    from robomem.config import Config

    return validated(Config, values)


@contextmanager
def connect(robot: str, seed: int | None, record: Path | None = None) -> Iterator["Robot"]:
    from robomem import connection

    with connection.connect(robot, **({} if seed is None else {"seed": seed})) as connected:
        if record is None:
            yield connected
            return
        from robomem.logs.episodes import recorder

        with recorder.record(connected, record) as recorded:
            yield recorded


@contextmanager
def open_memory(
    path: Path,
    config: str | None,
    overrides: list[str] | None,
    timezone: str | None,
    *,
    create: bool = False,
) -> Iterator["Memory"]:
    """A command that fails before it has stored a frame leaves no new file behind."""
    from robomem.memory.memory import Memory
    from robomem.memory.visits import latest_time

    new = not path.expanduser().exists()
    given = least_settings(config, overrides)
    with Memory(path, given, timezone=timezone, create=create) as memory:
        try:
            with memory.store.diagnosed():
                yield memory
        except RobomemError:
            with suppress(RobomemError), memory.store.writing():  # it may be another writer's
                if new and latest_time(memory.store) is None:
                    memory.close()
                    memory.path.unlink()
            raise
