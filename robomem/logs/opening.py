"""From a path to a log, or to the reason that it is none."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from robomem.errors import InputError
from robomem.logs.files import children, named
from robomem.logs.folder import FolderLog
from robomem.logs.layouts import holds_frames, pictures
from robomem.logs.log import Log, LogOptions

SEARCH_DEPTH = 2  # levels of folders in which to look for sequences
SEARCH_WIDTH = 50  # folders looked at on each level
NAMED = 8  # sequences named in a message

_BAG = r".*\.(bag|mcap|db3)"
_EXPECTED = (
    "Give a TUM, 7-Scenes, Replica, ScanNet or Open3D folder, "
    "or one with color/, depth/, poses.txt and intrinsics.txt."
)


def open_log(path: str | Path, options: LogOptions | None = None) -> Log:
    """Open a recording, with its format told from its files. Loads no model."""
    path = Path(path).expanduser()
    try:
        if not path.exists():
            raise InputError(f"{path} does not exist.", f"Check the path. {_EXPECTED}")
        if not path.is_dir():
            raise _bag(path) if named([path], _BAG) else InputError(f"{path} is a file.", _EXPECTED)
        if not holds_frames(path):
            raise _not_a_sequence(path)
        return FolderLog(path, options or LogOptions())
    except OSError as error:
        raise InputError(
            f"{error.filename or path} cannot be read: {error.strerror}.",
            "Check the path and its permissions.",
        ) from error


def _bag(path: Path) -> InputError:
    return InputError(
        f"{path} is a ROS bag, and only folders are read.",
        "Export its frames to a folder with color/, depth/, poses.txt and intrinsics.txt.",
    )


def _not_a_sequence(folder: Path) -> InputError:
    paths = children(folder)
    if sequences := list(_sequences(folder, SEARCH_DEPTH)):
        names = [str(path.relative_to(folder)) for path in sequences[:NAMED]]
        more = ", and more" * (len(sequences) > NAMED)
        return InputError(
            f"{folder} is not a sequence itself, but holds these: {', '.join(names)}{more}.",
            f"Give the path of a sequence, such as {sequences[0]}.",
        )
    if bags := named(paths, _BAG):
        return _bag(bags[0])
    colors, depths = pictures(paths)
    if colors:
        return InputError(
            f"{folder} has colour pictures but no depth images.",
            "Put them in depth/, as 16-bit PNG, or as floats in .npy or .tiff files.",
        )
    if depths:
        return InputError(
            f"{folder} has depth images but no colour pictures.",
            "Put them in color/, as PNG or JPEG.",
        )
    return InputError(f"{folder} holds no recording in a known layout.", _EXPECTED)


def _sequences(folder: Path, depth: int) -> Iterator[Path]:
    for path in [path for path in children(folder) if path.is_dir()][:SEARCH_WIDTH]:
        with suppress(InputError, OSError):  # a folder that cannot be read is no suggestion
            if holds_frames(path):
                yield path
            elif depth > 1:
                yield from _sequences(path, depth - 1)
