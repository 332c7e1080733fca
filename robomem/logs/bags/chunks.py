"""The chunks of a bag's file, addressed as if they lay unpacked one after the other."""

import zlib
from bisect import bisect_right
from collections import deque
from pathlib import Path
from typing import NamedTuple

from robomem.logs.bags.unpacking import unpack
from robomem.logs.limits import MAX_CHUNK, check_bytes

_KEPT = 3  # chunks: a frame's colour and depth often lie in neighbours


class Chunk(NamedTuple):
    """`length` bytes at `position` in the file, which unpack to `size`. A `crc` of 0 is none."""

    position: int
    length: int
    size: int
    compression: str = ""
    crc: int = 0


class Cut(Exception):
    """A record runs beyond the end of its file or chunk, or is no record."""


class Chunks:
    def __init__(self, path: Path) -> None:
        self._path, self.size = path, 0
        self._starts: list[int] = []
        self._chunks: list[Chunk] = []
        self._kept: deque[tuple[Chunk, bytes]] = deque(maxlen=_KEPT)

    def add(self, chunk: Chunk) -> int:
        """Gives the place of its first byte."""
        check_bytes("a chunk", max(chunk.size, chunk.length), MAX_CHUNK)
        self._starts.append(self.size)
        self._chunks.append(chunk)
        self.size += chunk.size
        return self._starts[-1]

    def add_bare(self, position: int, length: int) -> int:
        """The same for a record outside any chunk. A run of those counts as one chunk."""
        last = self._chunks[-1] if self._chunks else None
        if last is None or last.compression or last.crc or last.position + last.size != position:
            return self.add(Chunk(position, length, length))
        self._chunks[-1] = Chunk(last.position, last.size + length, last.size + length)
        self.size += length
        return self.size - length

    def read(self, place: int, count: int, *, checked: bool = False) -> bytes:
        """Up to `count` bytes. Unless `checked`, the CRC is passed over if that saves reading."""
        index = bisect_right(self._starts, place) - 1
        chunk, offset = self._chunks[index], place - self._starts[index]
        if chunk.compression or (checked and chunk.crc):
            return self.whole(chunk)[offset : offset + count]
        return self._stored(chunk.position + offset, max(0, min(count, chunk.size - offset)))

    def whole(self, chunk: Chunk) -> bytes:
        for kept, data in tuple(self._kept):
            if kept is chunk:
                return data
        data = self._stored(chunk.position, chunk.length)
        if chunk.compression:
            data = unpack(data, chunk.compression, chunk.size)
        if len(data) != chunk.size or (chunk.crc and zlib.crc32(data) != chunk.crc):
            raise ValueError("its chunk does not have the length or the checksum that it states")
        self._kept.append((chunk, data))
        return data

    def _stored(self, position: int, count: int) -> bytes:
        with self._path.open("rb", buffering=0) as file:
            file.seek(position)
            return file.read(count)
