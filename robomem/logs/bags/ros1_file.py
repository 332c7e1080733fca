"""A ROS 1 bag, in format 2.0."""

import io
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np

from robomem.logs.bags.chunked_file import ChunkedFile, Index, Message, take, take_sized
from robomem.logs.bags.chunks import Chunk, Cut
from robomem.logs.problems import Unusable

MAGIC = b"#ROSBAG V2.0\n"
_MESSAGE, _INDEX, _CHUNK, _CONNECTION = 2, 4, 5, 7


class Ros1File(ChunkedFile):
    format, ros1 = "ros1", True

    def __init__(self, path: Path) -> None:
        self._closed = self._encrypted = False
        super().__init__(path)
        if self._encrypted:
            raise Unusable("unreadable", f"{path} is encrypted.", "Decrypt it: rosbag decrypt.")

    def _read_summary(self, file: IO[bytes]) -> bool:
        file.seek(len(MAGIC))
        header = _fields(take_sized(file))
        self._encrypted = b"NoEncryptor" not in (header.get(b"encryptor") or b"NoEncryptor")
        self._closed = 0 < (start := _number(header[b"index_pos"])) <= self.size
        for _ in self._records(file, start, self.size) if self._closed else ():
            pass
        return self._closed and len(self.channels) == _number(header[b"conn_count"])

    def _records(
        self, file: IO[bytes], start: int | None, end: int
    ) -> Iterator[Chunk | Message | Index]:
        position = len(MAGIC) if start is None else start
        while position < end:
            if start is None:
                self._reached = position
            file.seek(position)
            header, length = _fields(take_sized(file)), _number(take(file, 4))
            if (after := file.tell() + length) > end or b"op" not in header:
                raise Cut
            kind, channel = _number(header[b"op"]), _number(header.get(b"conn", b""))
            if kind == _MESSAGE:
                seconds, nanoseconds = struct.unpack("<II", header[b"time"])
                yield Message(channel, seconds * 10**9 + nanoseconds, position, after)
            elif kind == _CHUNK and length:  # the length of an unfinished one is still 0
                compression = header[b"compression"].decode().replace("none", "")
                yield Chunk(file.tell(), length, _number(header[b"size"]), compression)
            elif kind == _INDEX:
                rows = np.frombuffer(take(file, length), "<u4").reshape(-1, 3).astype(np.int64)
                yield Index(channel, rows[:, 0] * 10**9 + rows[:, 1], rows[:, 2])
            elif kind == _CONNECTION:
                kind_name = _fields(take(file, length))[b"type"].decode(errors="replace")
                self.channels[channel].topic = header[b"topic"].decode(errors="replace")
                self.channels[channel].kind = kind_name
            position = after

    def _extent(self, head: bytes) -> tuple[int, int]:
        file = io.BytesIO(head)
        if _number(_fields(take_sized(file)).get(b"op", b"")) != _MESSAGE:
            raise Cut
        length = _number(take(file, 4))
        return file.tell(), length

    def _is_closed(self) -> bool:
        return self._closed


def _fields(header: bytes) -> dict[bytes, bytes]:
    fields, file = {}, io.BytesIO(header)
    while file.tell() < len(header):
        name, _, value = take_sized(file).partition(b"=")
        fields[name] = value
    return fields


def _number(data: bytes) -> int:
    return int.from_bytes(data[:8], "little")
