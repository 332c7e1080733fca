"""Finding a log's files, and reading the numbers in their names."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from robomem.logs.problems import Unusable

_NUMBER = re.compile(r"(\d+(?:\.\d+)?)")


def children(folder: Path | None) -> list[Path]:
    """What a folder holds, with 2 before 10. Hidden files, such as `._1.png`, are left out."""
    if folder is None:
        return []
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith((".", "__"))]
    except OSError as error:
        raise Unusable(
            "unreadable",
            f"{folder} cannot be read: {error.strerror}.",
            "Check the folder's permissions.",
        ) from error
    return sorted(paths, key=_natural_order)


def named(paths: Iterable[Path], *patterns: str) -> list[Path]:
    """The paths whose whole name matches a pattern, in any case; earlier patterns come first."""
    paths = list(paths)
    found = (p for text in patterns for p in paths if re.fullmatch(text, p.name, re.IGNORECASE))
    return list(dict.fromkeys(found))


def subfolder(paths: Iterable[Path], *patterns: str) -> Path | None:
    """The first folder whose name matches."""
    return next((path for path in named(paths, *patterns) if path.is_dir()), None)


def one_per_stem(paths: Iterable[Path], suffixes: Sequence[str]) -> list[Path]:
    """The files with these suffixes. Of a frame saved in two formats, the earlier suffix wins."""
    by_stem: dict[str, Path] = {}
    paths = list(paths)
    for suffix in suffixes:
        for path in paths:
            if path.suffix.lower() == suffix:
                by_stem.setdefault(path.stem, path)
    return sorted(by_stem.values(), key=_natural_order)


def numbers_in(name: str) -> list[float]:
    """Each number in a file's name."""
    return [float(digits) for digits in _NUMBER.findall(name)]


def frame_numbers(paths: Collection[Path]) -> list[float] | None:
    """The number that counts up through these sorted files' names, if there is one."""
    fields = [numbers_in(path.stem) for path in paths]
    if len(fields) == 1:
        return fields[0][-1:] or None
    for column in zip(*fields, strict=False):
        if all(earlier < later for earlier, later in pairwise(column)):
            return list(column)
    return None


def _natural_order(path: Path) -> tuple[list[str | float], str]:
    parts = _NUMBER.split(path.stem.lower())
    return [float(part) if index % 2 else part for index, part in enumerate(parts)], path.name
