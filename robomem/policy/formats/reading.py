"""Telling why a data set's file cannot be read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from robomem.errors import InputError, RobomemError

COPY_AGAIN = "Copy or download the data set again."
_LFS_POINTER = b"version https://git-lfs"


def require_file(path: Path) -> None:
    try:
        with path.open("rb") as file:
            start = file.read(len(_LFS_POINTER))
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"{path} cannot be opened: {reason}.", COPY_AGAIN) from error
    if start == _LFS_POINTER:
        raise InputError(
            f"{path} is a Git LFS pointer, not the file itself.",
            "In the data set's folder, run: git lfs pull",
        )


@contextmanager
def reading(path: Path, kind: str, fix: str = COPY_AGAIN) -> Iterator[None]:
    """Check that the file is there, and turn a failure to read it as `kind` into a refusal."""
    try:
        require_file(path)
        yield
    except RobomemError:
        raise
    except Exception as error:  # Arrow, FFmpeg and Pillow raise many kinds
        raise InputError(f"{path} cannot be read as {kind}: {_reason(error)}.", fix) from error


def _reason(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"it lacks {error}"
    if not isinstance(error, ValidationError):
        return " ".join(str(error).split()).rstrip(".")
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc']))}: {first['msg']}".removeprefix(": ")
