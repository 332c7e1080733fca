"""Rerun's own program: on loopback, and with its analytics off."""

import os
import socket
import subprocess
import sys
import tempfile
import time

from robomem.errors import SetupError

_PATIENCE = 30.0  # seconds for it to start listening
_SETTLING = 1.0  # seconds
_QUOTED = 400  # characters of its last words
_INSTEAD = "Save a recording with --save-view FILE.rrd, and open it elsewhere with: rerun FILE.rrd"


def open_window() -> str:
    """Start a viewer that outlives this program, and give the address at which it takes data."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
        raise SetupError("The viewer needs a display, and this terminal has none.", _INSTEAD)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = "--bind", "127.0.0.1", "--port", str(port), "--hide-welcome-screen"
    # Rerun sends no analytics when CI is set. Its other switch changes the user's settings.
    environment = {"RUST_LOG": "error", "NO_COLOR": "1"} | dict(os.environ) | {"CI": "1"}
    # A pipe of ours would keep whoever reads it waiting until the window is closed.
    with tempfile.TemporaryFile() as said:
        process = subprocess.Popen(
            [sys.executable, "-m", "rerun_cli", *flags],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=said,
            stderr=said,
            start_new_session=True,  # so that Ctrl-C ends the run, and leaves it to be looked at
        )
        if _comes_up(process, port):
            return f"rerun+http://127.0.0.1:{port}/relay"
        process.terminate()
        said.seek(0)
        why = " ".join(said.read().decode(errors="replace").split())[-_QUOTED:]
    raise SetupError(f"Rerun's viewer did not start: {why or 'it gave no reason.'}", _INSTEAD)


def _comes_up(process: subprocess.Popen[bytes], port: int) -> bool:
    """It listens before it opens its window, and ends if it then cannot."""
    deadline = time.monotonic() + _PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            listens = probe.connect_ex(("127.0.0.1", port)) == 0
        time.sleep(_SETTLING if listens else 0.1)
        if listens:
            return process.poll() is None
    return False
