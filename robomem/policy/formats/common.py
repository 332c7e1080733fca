"""What the readers of other projects' formats share."""

import hashlib
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

from robomem.errors import SetupError


def import_reader(module: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise SetupError(
            f"{purpose} needs {module.partition('.')[0]}, which is not installed.",
            "In your clone of robomem, run: pip install '.[datasets]'",
        ) from error


def stamp_of(files: Iterable[Path]) -> str:
    """Changes when one of the files is moved, written or resized."""
    stats = [(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in sorted(files)]
    return hashlib.sha256(repr(stats).encode()).hexdigest()
