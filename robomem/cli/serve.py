from functools import partial
from typing import Annotated

import typer

from robomem.cli import options


def serve(
    memory_file: options.MemoryFile = options.DEFAULT_MEMORY,
    send_images: Annotated[
        bool, typer.Option("--send-images", help="Let the client have the keyframes' pictures.")
    ] = False,
    timezone: options.Timezone = None,
    config: options.ConfigName = None,
    overrides: options.Overrides = None,
) -> None:
    """Offer find, ask, history, changes and keyframes as read-only MCP tools, over stdio."""
    from robomem import serving
    from robomem.memory.memory import Memory

    settings = options.settings(config, overrides)
    opener = partial(Memory, memory_file, settings, timezone=timezone, read_only=True)
    serving.serve(opener, send_images)
