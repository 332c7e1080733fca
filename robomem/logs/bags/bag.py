"""A bag's topics, whatever its format and however many files it has."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from robomem.errors import InputError
from robomem.geometry import Array
from robomem.logs.bags import mcap_file, ros1_file, sqlite_file
from robomem.logs.bags.unpacking import ZSTD_MAGIC, unpack, unpacked_copy
from robomem.logs.bags.volume import PLACE_BITS, Volume
from robomem.logs.files import children, named
from robomem.logs.limits import MAX_MESSAGE
from robomem.logs.problems import Findings, Unusable
from robomem.logs.ros import messages
from robomem.logs.tables import read_text

_NAME = r".*\.(bag(\.active)?|(mcap|db3)(\.zstd?)?)"
_PIECE = re.compile(r"(.*?)(_?\d{4}(-\d\d){5})?_\d+\..*")  # as recorders name a split bag's files
_FORMATS = {
    mcap_file.MAGIC: mcap_file.McapFile,
    ros1_file.MAGIC: ros1_file.Ros1File,
    sqlite_file.MAGIC: sqlite_file.SqliteFile,
}
_PAUSE_NS = 30 * 10**9  # between two files of one bag, at most


@dataclass(frozen=True, eq=False)
class Topic:
    """
    Attributes:
        kind: Such as "sensor_msgs/msg/Image".
        received: Seconds, for each message in the order of the files.
        places: What a `Bag` reads each by. They keep that order across topics.
    """

    name: str
    kind: str
    received: Array
    places: Array

    def __len__(self) -> int:
        return len(self.places)


def bag_files(path: Path) -> list[Path]:
    """The files that are named like a bag's, or the one that begins like it."""
    if not path.is_dir():
        return [path] if named([path], _NAME) or _format(path) else []
    files = [each for each in named(children(path), _NAME) if each.is_file()]
    return [each for each in files if each.with_suffix("") not in files]  # unpacked beside it


def earlier_pieces(path: Path) -> list[Path]:
    """The files before this one, if it is part of a split bag."""
    files = [each for each in bag_files(path.parent) if _series(each) == _series(path)]
    return files[: files.index(path)] if path in files else []


def is_one_bag(files: Sequence[Path]) -> bool:
    return len(set(map(_series, files))) == 1


class Bag:
    """Only the indexes are held in memory. `topics` has those with at least one message."""

    def __init__(self, path: Path, findings: Findings) -> None:
        self.path, files = path, bag_files(path)
        if not is_one_bag(files):
            raise _several(path, files)
        self.volumes: list[Volume] = []
        self.damaged: dict[int, str] = {}
        """What was wrong with each message that could not be read so far, by its place."""
        for file in files:
            try:
                self.volumes.append(self._open(file, findings))
            except Unusable as error:
                if not self.volumes and file == files[-1]:
                    raise
                findings.warn("cut_short", f"{error.cause} Its messages are lost.")
        if not (path / "metadata.yaml").exists() and _lie_apart(self.volumes):
            raise _several(path, files)
        _check_complete(path, files, findings)
        self.format, self.topics = self.volumes[0].format, _topics(self.volumes)
        self.size = sum(volume.unpacked for volume in self.volumes)

    def of_kind(self, *kinds: str) -> list[Topic]:
        return [topic for topic in self.topics.values() if topic.kind in kinds]

    def data(self, place: int, most: int | None = None) -> bytes:
        """A message's bytes, or at least the first `most`. Raises ValueError if it is damaged."""
        volume, within = self._volume(place), place & (1 << PLACE_BITS) - 1
        data = volume.read(within, most)
        if data.startswith(ZSTD_MAGIC) and not volume.ros1:  # rosbag2 may pack each message
            return unpack(volume.read(within) if most else data, "zstd", MAX_MESSAGE)
        return data

    def message(self, topic: Topic, place: int) -> Any:
        """Raises ValueError if it is damaged."""
        with self._counted(place):
            return messages.parse(self.data(place), topic.kind, self._volume(place).ros1)

    def stamp(self, place: int) -> float:
        """That of the header with which a message begins, with nothing else decoded."""
        with self._counted(place):
            return messages.peek_stamp(self.data(place, 12), self._volume(place).ros1)

    def whole(self, topic: Topic, rows: Sequence[int] | None = None) -> Iterator[tuple[int, Any]]:
        """Those of a topic's messages that are not damaged, each with its row."""
        for row in range(len(topic)) if rows is None else rows:
            try:
                message = self.message(topic, int(topic.places[row]))
            except ValueError:
                continue
            yield row, message

    @contextmanager
    def _counted(self, place: int) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self.damaged[place] = str(error)
            raise

    def _volume(self, place: int) -> Volume:
        return self.volumes[place >> PLACE_BITS]

    def _open(self, path: Path, findings: Findings) -> Volume:
        packed = _start(path).startswith(ZSTD_MAGIC)
        readable = unpacked_copy(path, self) if packed else path
        if (kind := _format(readable)) is None:
            raise _no_bag(path)
        volume: Volume = kind(readable)
        times = [each.times for each in volume.channels.values() if each.times]
        lasts = (max(map(max, times)) - min(map(min, times))) / 1e9 if times else 0
        for loss in volume.losses:
            findings.warn(
                "cut_short",
                f"{path} {loss}. {sum(map(len, times))} messages over {lasts:.1f} s are left. "
                "If it is a copy, copy it again.",
            )
        return volume


def _topics(volumes: Sequence[Volume]) -> dict[str, Topic]:
    kinds, rows = dict[str, str](), defaultdict(list)
    for number, volume in enumerate(volumes):
        for channel in volume.channels.values():
            name, kind = "/" + channel.topic.strip("/"), messages.modern_name(channel.kind)
            if channel.topic and channel.places and kinds.setdefault(name, kind) == kind:
                places = np.array(channel.places, np.int64) | number << PLACE_BITS
                rows[name].append((np.array(channel.times) / 1e9, places))
    topics = {}
    for name in sorted(rows):
        received, places = map(np.concatenate, zip(*rows[name], strict=True))
        order = places.argsort()
        topics[name] = Topic(name, kinds[name], received[order], places[order])
    return topics


def _several(path: Path, files: list[Path]) -> Unusable:
    return Unusable(
        "several_logs",
        f"{path} holds several bags: {', '.join(each.name for each in files[:8])}.",
        f"Give the path of each, such as {files[0]}.",
    )


def _lie_apart(volumes: Sequence[Volume]) -> bool:
    """Whether these are separate runs that are only named like the files of one."""
    times = [[c.times for c in volume.channels.values() if c.times] for volume in volumes]
    spans = [(min(map(min, each)), max(map(max, each))) for each in times if each]
    return any(start - end > _PAUSE_NS for (_, end), (start, _) in pairwise(spans))


def _check_complete(path: Path, files: list[Path], findings: Findings) -> None:
    """metadata.yaml is needed for nothing else, since each file describes itself."""
    with suppress(InputError):
        listed = set(re.findall(r"([^\s/\\'\"]+\.(?:mcap|db3))", read_text(path / "metadata.yaml")))
        if lacking := sorted(listed - {file.name for file in files} - {f.stem for f in files}):
            findings.warn(
                "missing_file",
                f"{path} lacks {', '.join(lacking)}, which its metadata.yaml lists. "
                "Restore it to use its frames.",
            )


def _series(path: Path) -> str:
    return piece[1] if (piece := _PIECE.fullmatch(path.name)) else path.name


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(32)


def _format(path: Path) -> Any:
    start = _start(path) if path.is_file() else b""
    return next((kind for magic, kind in _FORMATS.items() if start.startswith(magic)), None)


def _no_bag(path: Path) -> Unusable:
    start, fix = _start(path), "Copy or record it again."
    if start.startswith(b"version https://git-lfs"):
        cause, fix = "is a Git LFS pointer, not the bag itself", "In its folder, run: git lfs pull"
    elif start.startswith(b"#ROSRECORD") or start.startswith(b"#ROSBAG V1"):
        cause, fix = "is in a format from before 2010", "Convert it with rosbag fix."
    else:
        cause = "does not begin as a ROS 1 bag, MCAP or SQLite file does" if start else "is empty"
    return Unusable("unreadable", f"{path} {cause}.", fix)
