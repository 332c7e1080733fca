"""Rerun's own program: on loopback, and with its analytics off."""

import os
import socket
import subprocess
import sys
import time

from robomem.errors import SetupError

_PATIENCE = 30.0  # seconds for it to start listening
_INSTEAD = "Save a recording with --save-view FILE.rrd, and open it elsewhere with: rerun FILE.rrd"


def open_window() -> str:
    """Start a viewer that outlives this program, and give the address at which it takes data."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
        raise SetupError("The viewer needs a display, and this terminal has none.", _INSTEAD)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = "--bind", "127.0.0.1", "--port", str(port), "--hide-welcome-screen"
    # Rerun sends no analytics when CI is set. Its other switch changes the user's settings.
    environment = {"RUST_LOG": "error"} | dict(os.environ) | {"CI": "1"}
    process = subprocess.Popen(
        [sys.executable, "-m", "rerun_cli", *flags],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        start_new_session=True,  # so that Ctrl-C ends the run, and leaves it to be looked at
    )
    deadline = time.monotonic() + _PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return f"rerun+http://127.0.0.1:{port}/relay"
        time.sleep(0.1)
    process.terminate()
    raise SetupError("Rerun's viewer did not start; it may have said why above.", _INSTEAD)
