"""The options that several commands share."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from robomem.errors import RobomemError

if TYPE_CHECKING:
    from robomem.config import Config
    from robomem.memory.memory import Memory
    from robomem.memory.query_config import QueryConfig
    from robomem.robot import Robot
    from robomem.showing.viewer import Viewer

DEFAULT_MEMORY = Path("memory.db")
_ROBOTS = "robot."  # the start of a key that is an option of the robot, not a setting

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
AllowMotion = Annotated[
    bool, typer.Option("--allow-motion", help="Let a real robot move. Without it, it only watches.")
]
Seed = Annotated[int | None, typer.Option(min=0, help="Chooses a simulated robot's home.")]
Record = Annotated[
    Path | None, typer.Option(metavar="FILE.mcap", help="Record the episode into a new file.")
]
View = Annotated[bool, typer.Option("--view", help="Show the run in Rerun as it goes.")]
SaveView = Annotated[
    Path | None, typer.Option(metavar="FILE.rrd", help="Write the view to a file, with no window.")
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


def settings(config: str | None, overrides: list[str] | None, robot: str | None = None) -> "Config":
    from robomem.config import Config
    from robomem.config_text import validated

    return validated(Config, _values(config, overrides, robot))


def least_settings(
    config: str | None, overrides: list[str] | None, robot: str | None = None
) -> "QueryConfig":
    """To check a writer's setting takes the writer's code, which is slow to import."""
    from robomem.config_text import validated
    from robomem.memory.query_config import QueryConfig

    values = _values(config, overrides, robot)
    if values.keys() <= QueryConfig.model_fields.keys():
        return validated(QueryConfig, values)
    from robomem.config import Config

    return validated(Config, values)


def _values(config: str | None, overrides: list[str] | None, robot: str | None) -> dict[str, Any]:
    """--set lies over --config, and that over the settings in the robot's file."""
    from robomem.config_text import dotted, overlaid, parse_overrides, read_values

    given = parse_overrides(overrides or ())
    if robot is None:
        return read_values(config, given)
    from robomem.connection import settings_of

    values = read_values(config, {k: v for k, v in given.items() if not k.startswith(_ROBOTS)})
    return overlaid(overlaid({}, settings_of(robot)), dotted(values))


def robot_options(overrides: list[str] | None) -> dict[str, Any]:
    """Those given as `--set robot.KEY=VALUE`."""
    from robomem.config_text import parse_overrides

    given = parse_overrides(overrides or ())
    return {k.removeprefix(_ROBOTS): v for k, v in given.items() if k.startswith(_ROBOTS)}


@contextmanager
def connect(
    robot: str,
    seed: int | None,
    record: Path | None = None,
    overrides: list[str] | None = None,
    allow_motion: bool = False,
) -> Iterator["Robot"]:
    """Only the flag allows motion: a robot's file cannot."""
    from robomem import connection

    given = robot_options(overrides) | ({} if seed is None else {"seed": seed})
    with connection.connect(robot, **given | {"allow_motion": allow_motion}) as connected:
        if record is None:
            yield connected
            return
        from robomem.logs.episodes import recorder

        with recorder.record(connected, record) as recorded:
            yield recorded


def viewer(
    memory: "Memory", view: bool, save: Path | None
) -> AbstractContextManager["Viewer | None"]:
    if not (view or save):
        return nullcontext()
    from robomem.showing.viewer import Viewer

    return Viewer(memory, save)


@contextmanager
def open_memory(
    path: Path,
    config: str | None,
    overrides: list[str] | None,
    timezone: str | None,
    *,
    create: bool = False,
    robot: str | None = None,
) -> Iterator["Memory"]:
    """A command that fails before it has stored a frame leaves no new file behind."""
    from robomem.memory.memory import Memory
    from robomem.memory.visits import latest_time

    new = not path.expanduser().exists()
    given = least_settings(config, overrides, robot)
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
