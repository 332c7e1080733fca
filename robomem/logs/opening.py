"""From a path to a log, or to the reason that it is none."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from robomem.errors import InputError
from robomem.logs.bags.bag import bag_files
from robomem.logs.bags.reading import read_bag
from robomem.logs.files import children
from robomem.logs.folders.folder import read_folder
from robomem.logs.folders.layouts import holds_frames, pictures
from robomem.logs.log import Log
from robomem.logs.options import LogOptions
from robomem.logs.problems import Findings, Unusable

SEARCH_DEPTH = 2  # levels of folders in which to look for sequences
SEARCH_WIDTH = 50  # folders looked at on each level
NAMED = 8  # sequences named in a message

_EXPECTED = (
    "Give a ROS bag; a TUM, 7-Scenes, Replica, ScanNet or Open3D folder; "
    "or one with color/, depth/, poses.txt and intrinsics.txt."
)


def open_log(
    path: str | Path,
    options: LogOptions | None = None,
    findings: Findings | None = None,
    *,
    quick: bool = False,
) -> Log:
    """Open a recording, with its format told from its files. Loads no model.

    Args:
        findings: Hears what is found, and so keeps it even if the log is refused.
        quick: Of a large bag, read only enough for the checks.
    """
    path = Path(path).expanduser()
    options, findings = options or LogOptions(), findings or Findings()
    with readable(path):
        if not path.exists():
            raise Unusable("not_found", f"{path} does not exist.", f"Check the path. {_EXPECTED}")
        if path.is_dir() and holds_frames(path):
            return Log(read_folder(path, options, findings), options, findings)
        if bag_files(path):
            return Log(read_bag(path, options, findings, quick), options, findings)
        raise _not_a_log(path)


@contextmanager
def readable(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unusable(
            "unreadable",
            f"{error.filename or path} cannot be read: {error.strerror}.",
            "Check the path and its permissions.",
        ) from error


def _not_a_log(path: Path) -> Unusable:
    if not path.is_dir():
        fix = f"Give its folder, {path.parent}." if path.name == "metadata.yaml" else _EXPECTED
        return Unusable("unknown_format", f"{path} is a file, and no bag.", fix)
    if sequences := list(_sequences(path, SEARCH_DEPTH)):
        names = [str(each.relative_to(path)) for each in sequences[:NAMED]]
        more = ", and more" * (len(sequences) > NAMED)
        return Unusable(
            "several_logs",
            f"{path} is not a sequence itself, but holds these: {', '.join(names)}{more}.",
            f"Give the path of a sequence, such as {sequences[0]}.",
        )
    colors, depths = pictures(children(path))
    if colors:
        return Unusable(
            "no_depth",
            f"{path} has colour pictures but no depth images.",
            "Put them in depth/, as 16-bit PNG, or as floats in .npy or .tiff files.",
        )
    if depths:
        return Unusable(
            "no_color",
            f"{path} has depth images but no colour pictures.",
            "Put them in color/, as PNG or JPEG.",
        )
    return Unusable("unknown_format", f"{path} holds no recording in a known layout.", _EXPECTED)


def _sequences(folder: Path, depth: int) -> Iterator[Path]:
    for path in [path for path in children(folder) if path.is_dir()][:SEARCH_WIDTH]:
        with suppress(InputError, OSError):  # a folder that cannot be read is no suggestion
            if holds_frames(path) or bag_files(path):
                yield path
            elif depth > 1:
                yield from _sequences(path, depth - 1)
