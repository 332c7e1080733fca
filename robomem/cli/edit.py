"""`robomem edit`: one subcommand for each method of `memory.edit`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from robomem.cli import options, output
from robomem.errors import InputError

if TYPE_CHECKING:
    from robomem.memory.forgetting import Removed
    from robomem.memory.objects import Object

app = typer.Typer(help="Correct a memory, or make it forget.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(metavar="ID", help="Any id that the object has had.")]
Clear = Annotated[bool, typer.Option("--clear", help="Take back the one that was given.")]


@app.command()
def relabel(
    object_id: Id,
    label: Annotated[str | None, typer.Argument(help="Such as vase.")] = None,
    clear: Clear = False,
    memory_file: options.MemoryFile = options.DEFAULT_MEMORY,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Say what kind of thing an object is."""
    _one_of(label is not None, clear, "a label or --clear")
    with options.open_memory(memory_file, config, overrides, None) as memory:
        _show(memory.edit.relabel(object_id, label), as_json)


@app.command()
def name(
    object_id: Id,
    name: Annotated[str | None, typer.Argument(help="""Such as "Dad's mug".""")] = None,
    clear: Clear = False,
    memory_file: options.MemoryFile = options.DEFAULT_MEMORY,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Give an object a name of its own."""
    _one_of(name is not None, clear, "a name or --clear")
    with options.open_memory(memory_file, config, overrides, None) as memory:
        _show(memory.edit.name(object_id, name), as_json)


@app.command()
def merge(
    first: Id,
    second: Id,
    memory_file: options.MemoryFile = options.DEFAULT_MEMORY,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Make two objects one: pieces in one place, or one thing in two places."""
    with options.open_memory(memory_file, config, overrides, None) as memory:
        _show(memory.edit.merge(first, second), as_json)


@app.command()
def room(
    room: Annotated[str, typer.Argument(help="Its id, or its present name.")],
    name: Annotated[str, typer.Argument(help="Such as study.")],
    memory_file: options.MemoryFile = options.DEFAULT_MEMORY,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Rename a room."""
    with options.open_memory(memory_file, config, overrides, None) as memory:
        renamed = memory.edit.rename_room(room, name)
    if as_json:
        output.print_json({"room": renamed.ref})
    else:
        print(f"The room {renamed.id} is now called {renamed.name}.")


@app.command()
def forget(
    object_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="An object.")] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="All from then on.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="All up to then.")] = None,
    memory_file: options.MemoryFile = options.DEFAULT_MEMORY,
    timezone: options.Timezone = None,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Remove an object or a time range from the file. This cannot be undone."""
    timed = since is not None or until is not None
    _one_of(object_id is not None, timed, "an id or a time range (--since, --until)")
    with options.open_memory(memory_file, config, overrides, timezone) as memory:
        edit = memory.edit
        removed = edit.forget_between(since, until) if object_id is None else edit.forget(object_id)
    if as_json:
        output.print_json({"removed": removed})
    else:
        _print_removed(removed)


@app.command()
def privacy(
    pictures: Annotated[
        str | None, typer.Option(metavar="full|crops|none", help="Which pictures are kept.")
    ] = None,
    keep_days: Annotated[
        str | None, typer.Option(metavar="DAYS|forever", help="For how long.")
    ] = None,
    memory_file: options.MemoryFile = options.DEFAULT_MEMORY,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Show or set the privacy settings. What they no longer allow is deleted at once."""
    from robomem.memory.pictures import stored_privacy

    with options.open_memory(memory_file, config, overrides, None) as memory:
        changes: dict[str, Any] = memory.config.privacy.model_dump(exclude_unset=True)
        if pictures is not None:
            changes["pictures"] = pictures
        if keep_days is not None:
            changes["keep_days"] = None if keep_days == "forever" else keep_days
        removed, now = memory.edit.privacy(**changes), stored_privacy(memory.store)
    if as_json:
        output.print_json({"privacy": now.model_dump(), "removed": removed})
        return
    print(f"pictures: {now.pictures}\nkeep_days: {now.keep_days or 'forever'}")
    if changes:
        _print_removed(removed)


@app.command()
def embed(
    model: Annotated[str, typer.Argument(help="A hub name, a folder or module:Class.")],
    by_label: Annotated[
        bool, typer.Option("--by-label", help="Keep objects that have no crop by their labels.")
    ] = False,
    memory_file: options.MemoryFile = options.DEFAULT_MEMORY,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Embed the kept crops with another model, and vote on the labels again."""
    with options.open_memory(memory_file, config, overrides, None) as memory:
        done = memory.edit.embed(model, by_label=by_label)
    if as_json:
        output.print_json(done)
        return
    print(f"Crops embedded with {done.model}: {done.crops}. Old vectors removed: {done.removed}.")
    if done.by_label:
        print(f"Kept by their labels alone: {', '.join(done.by_label)}.")
    if done.relabelled:
        rows = ((old or "-", new or "-", thing) for thing, (old, new) in done.relabelled.items())
        output.print_table(("was", "is", "id"), rows)


def _one_of(first: bool, second: bool, choice: str) -> None:
    if first == second:
        cause = "Both were given, where one is needed." if first else "An argument is missing."
        raise InputError(cause, f"Give either {choice}.")


def _show(thing: "Object", as_json: bool) -> None:
    if as_json:
        output.print_json({"object": thing})
    else:
        output.print_objects([thing])


def _print_removed(removed: "Removed") -> None:
    counts = asdict(removed)
    objects, painted, veils = (counts.pop(key) for key in ("objects", "painted", "veils"))
    rows = ", ".join(f"{what}: {count}" for what, count in counts.items() if count)
    print(f"Removed {rows}." if rows else "Nothing was there to remove.")
    if objects:
        print(f"Forgotten objects: {', '.join(objects)}.")
    if painted:
        print(f"Pictures and crops that it was painted out of: {painted}.")
    if veils:
        print("Its place stays marked until it is seen empty, so that it is not learned again.")
