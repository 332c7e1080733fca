from robomem.cli import options, output


def view(
    memory_file: options.MemoryFile = options.DEFAULT_MEMORY,
    save_view: options.SaveView = None,
    timezone: options.Timezone = None,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Open a memory in Rerun, on a timeline that can be scrubbed through the days."""
    from robomem.showing.floor import require_frames

    with options.open_memory(memory_file, config, overrides, timezone) as memory:
        require_frames(memory)
        with options.viewer(memory, True, save_view):
            objects = len(memory.objects())
    if as_json:
        output.print_json({"objects": objects, "file": save_view})
    else:
        print(f"{objects} objects are in {save_view or 'the viewer, which stays open'}.")
