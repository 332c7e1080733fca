"""What the readers of all formats share."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

DEFAULT_RATE = 10.0  # steps a second, of data that names none


def stamp_of(files: Iterable[Path]) -> str:
    """Changes when one of the files is moved, written or resized."""
    stats = [(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in sorted(files)]
    return hashlib.sha256(repr(stats).encode()).hexdigest()
