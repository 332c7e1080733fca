import os
import signal
from functools import partial
from typing import Annotated

import typer

from robomem.cli import options
from robomem.extras import import_extra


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
    import_extra("mcp", "Serving")
    from robomem.memory.memory import Memory
    from robomem.serving import server

    # An exception would wait for the thread that reads standard input. Nothing is left to write.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(128 + signal.SIGINT))
    settings = options.settings(config, overrides)
    opener = partial(Memory, memory_file, settings, timezone=timezone, read_only=True)
    server.serve(opener, send_images)
