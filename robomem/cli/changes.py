from typing import TYPE_CHECKING, Annotated

import typer

from robomem.cli import options, output

if TYPE_CHECKING:
    from robomem.memory.changes import Change


def changes(
    memory_file: options.MemoryFile = options.DEFAULT_MEMORY,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="Noticed from then on.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Noticed by then.")] = None,
    room: Annotated[str | None, typer.Option(help="Only those into, out of or in a room.")] = None,
    label: Annotated[str | None, typer.Option(help="Only those of one kind of thing.")] = None,
    timezone: options.Timezone = None,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """List what appeared, moved, disappeared or changed its state."""
    with options.open_memory(memory_file, config, overrides, timezone) as memory:
        noticed = memory.changes(since, until, room=room, label=label)
        unchecked = memory.unchecked(since, until)
        several = len(memory.rooms.all()) > 1
        if label and not noticed and not memory.vocabulary.knows(label):
            output.report("warning", f"The vocabulary has no label '{label}'.")
        if room is not None:
            unchecked = [other for other in unchecked if other.id == memory.rooms.named(room).id]
    if as_json:
        output.print_json({"changes": noticed, "unchecked": unchecked})
        return
    if noticed:
        output.print_table(
            ("after", "before", "what", "kind", "", "id"),
            (_row(change, several) for change in noticed),
        )
    else:
        print("No change was noticed.")
    if unchecked:
        print(f"Not seen in that time: {', '.join(other.name for other in unchecked)}.")


def _row(change: "Change", rooms: bool) -> list[str]:
    from robomem.showing.words import how

    times = (f"{time:%Y-%m-%d %H:%M}" for time in (change.after, change.before))
    thing = change.object
    return [*times, thing.name or thing.label, change.kind, how(change, rooms), thing.id]
