"""A virtual environment for each peer, made once in robomem's cache folder."""

import hashlib
import sqlite3
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from robomem.errors import SetupError
from robomem.resources import cache_folder

RELEASES = {"dimos": "0.0.15", "emem": "0.3.0", "lerobot": "0.4.4", "rtsm": "0.3.1"}
_REQUIREMENTS = Path(__file__).with_name("requirements")


def python_with(peer: str) -> Path:
    """The peer comes without its own dependencies. Those of the compared part are pinned apart."""
    pins, release = _REQUIREMENTS / f"{peer}.txt", RELEASES[peer]
    digest = hashlib.sha256(pins.read_bytes() + sys.version.encode()).hexdigest()[:8]
    folder = cache_folder() / "peers" / f"{peer}-{release}-{digest}"
    python, complete = folder / "bin" / "python", folder / "complete"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / f"{peer}.lock"):
        if not complete.exists():
            install = python, "-m", "pip", "install", "--quiet", "--no-compile"
            _run(peer, _base_python(peer), "-m", "venv", folder)
            _run(peer, *install, "--requirement", pins)
            _run(peer, *install, "--no-deps", f"{peer}=={release}")
            complete.touch()
    return python


def _base_python(peer: str) -> str:
    """dimos loads an SQLite extension, which a Python from pyenv cannot and a system's own can."""
    able = peer != "dimos" or hasattr(sqlite3.Connection, "enable_load_extension")
    return sys.executable if able else "/usr/bin/python3"


def _run(peer: str, *command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SetupError(
            f"The environment for {peer} cannot be made: {done.stderr[-1000:].strip()}",
            "It needs Python 3.11 or 3.12, access to PyPI, and for eMEM a C++ compiler.",
        )
