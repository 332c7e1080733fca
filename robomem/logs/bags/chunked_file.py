"""What MCAP and ROS 1 files share: chunks of records, each chunk followed by its index."""

import io
import struct
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from robomem.geometry import Array
from robomem.logs.bags.chunks import Chunk, Chunks, Cut
from robomem.logs.bags.volume import Channel
from robomem.logs.limits import MAX_MESSAGE, check_bytes

DAMAGE = (Cut, ValueError, KeyError, struct.error)


class Message(NamedTuple):
    channel: int
    time: int
    start: int
    end: int


class Index(NamedTuple):
    """Of one channel's messages in the chunk before it."""

    channel: int
    times: Array
    offsets: Array


@dataclass
class _Pending:
    chunk: Chunk
    place: int
    indexes: list[Index]


class ChunkedFile(ABC):
    """A `Volume`. Of a whole file only the indexes are read, and of any other, every chunk."""

    format: str
    ros1: bool

    def __init__(self, path: Path) -> None:
        self.path, self.size, self.losses = path, path.stat().st_size, list[str]()
        self.channels: dict[int, Channel] = defaultdict(Channel)
        self._chunks, self._spoilt, self._reached = Chunks(path), 0, 0
        with path.open("rb") as file:
            whole = False
            with suppress(*DAMAGE):
                whole = self._read_summary(file)
            self._walk(file, whole)
        self.unpacked = self._chunks.size
        if self._spoilt:
            self.losses.append(f"has {self._spoilt} damaged chunk(s), whose messages are lost")

    def read(self, place: int, most: int | None = None) -> bytes:
        try:
            skip, size = self._extent(self._chunks.read(place, 256))
        except DAMAGE as error:
            raise ValueError(str(error) or "its record is damaged") from error
        check_bytes("the message", size, MAX_MESSAGE)
        size = min(size, most or size)
        if len(data := self._chunks.read(place + skip, size, checked=most is None)) < size:
            raise ValueError("it runs beyond its chunk")
        return data

    @abstractmethod
    def _read_summary(self, file: IO[bytes]) -> bool:
        """Name the channels from the file's end. False if that is not there."""

    @abstractmethod
    def _records(
        self, file: IO[bytes], start: int | None, end: int
    ) -> Iterator[Chunk | Message | Index]:
        """Names channels on the way, and sets `_reached`. No `start` means the file's own."""

    @abstractmethod
    def _extent(self, head: bytes) -> tuple[int, int]:
        """Where in a message's record its data starts, and how long that is."""

    @abstractmethod
    def _is_closed(self) -> bool:
        """Whether the walk has met the sign that the writer finished."""

    def _walk(self, file: IO[bytes], whole: bool) -> None:
        pending: _Pending | None = None
        try:
            for record in self._records(file, None, self.size):
                if isinstance(record, Index):
                    if pending and whole:
                        pending.indexes.append(record)
                    continue
                self._list(pending)
                pending = None
                if isinstance(record, Chunk):
                    pending = _Pending(record, self._chunks.add(record), [])
                else:
                    place = self._chunks.add_bare(record.start, record.end - record.start)
                    self.channels[record.channel].add(record.time, place)
        except DAMAGE as error:
            why = f"cannot be read on ({error})" if str(error) else "is cut short or damaged"
            left = self.size - self._reached
            self.losses.append(f"{why} at byte {self._reached:,}, so its last {left:,} are lost")
            if pending:
                pending.indexes.clear()  # some may be lost
        else:
            if not self._is_closed():
                self.losses.append("was not closed, so whatever came after its end is lost")
        self._list(pending)

    def _list(self, pending: _Pending | None) -> None:
        if pending is None:
            return
        chunk, place = pending.chunk, pending.place
        if pending.indexes and all((each.offsets < chunk.size).all() for each in pending.indexes):
            for index in pending.indexes:
                self.channels[index.channel].times.extend(index.times.tolist())
                self.channels[index.channel].places.extend(
                    (index.offsets.astype(np.int64) + place).tolist()
                )
            return
        try:
            for record in self._records(io.BytesIO(self._chunks.whole(chunk)), 0, chunk.size):
                if isinstance(record, Message):
                    self.channels[record.channel].add(record.time, place + record.start)
        except DAMAGE:
            self._spoilt += 1


def take(file: IO[bytes], count: int) -> bytes:
    check_bytes("a record", count, MAX_MESSAGE)
    if len(data := file.read(count)) < count:
        raise Cut
    return data


def take_sized(file: IO[bytes]) -> bytes:
    """Bytes that follow their length."""
    return take(file, int.from_bytes(take(file, 4), "little"))
