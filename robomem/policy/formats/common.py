"""What the readers of other projects' formats share."""

import hashlib
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

from robomem.errors import SetupError
from robomem.frame import Frame, Intrinsics
from robomem.geometry import Array


def import_reader(module: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise SetupError(
            f"{purpose} needs {module.partition('.')[0]}, which is not installed.",
            "In your clone of robomem, run: pip install '.[datasets]'",
        ) from error


def plain_frame(time: float, color: Array, camera: str) -> Frame:
    """A picture with no depth or pose. Nothing reads its intrinsics, which are nominal."""
    height, width = color.shape[:2]
    return Frame(time, color, None, Intrinsics(width, width, width / 2, height / 2), None, camera)


def stamp_of(files: Iterable[Path]) -> str:
    """Changes when one of the files is moved, written or resized."""
    stats = [(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in sorted(files)]
    return hashlib.sha256(repr(stats).encode()).hexdigest()
