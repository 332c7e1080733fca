"""An MCAP file, by the specification at mcap.dev."""

import io
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
from mcap.opcode import Opcode

from robomem.logs.bags.chunked_file import ChunkedFile, Index, Message, take, take_sized
from robomem.logs.bags.chunks import Chunk, Cut

MAGIC = b"\x89MCAP0\r\n"
_HEAD = struct.Struct("<BQ")  # of any record: its kind and length
_MESSAGE = struct.Struct("<HIQQ")  # channel, sequence, when received, when sent
_FOOTER = struct.Struct("<BQQQI8s")


class McapFile(ChunkedFile):
    """
    Attributes:
        attachments: The position and length of each, by name.
    """

    format, ros1 = "mcap", False

    def __init__(self, path: Path) -> None:
        self.attachments: dict[str, tuple[int, int]] = {}
        self._schemas: dict[int, str] = {}
        self._closed = False
        super().__init__(path)

    def _read_summary(self, file: IO[bytes]) -> bool:
        file.seek(max(0, self.size - _FOOTER.size))
        kind, _, start, _, _, magic = _FOOTER.unpack(take(file, _FOOTER.size))
        if (kind, magic) != (Opcode.FOOTER, MAGIC) or not 0 < start < self.size:
            return False
        for _ in self._records(file, start, self.size - _FOOTER.size):
            pass
        return bool(self.channels) and all(channel.kind for channel in self.channels.values())

    def _records(
        self, file: IO[bytes], start: int | None, end: int
    ) -> Iterator[Chunk | Message | Index]:
        position = len(MAGIC) if start is None else start
        while position < end:
            if start is None:
                self._reached = position
            file.seek(position)
            kind, length = _HEAD.unpack(take(file, _HEAD.size))
            if not kind or (after := position + _HEAD.size + length) > end:
                raise Cut
            if kind == Opcode.FOOTER and start is None:
                self._closed = True
                return
            if kind == Opcode.MESSAGE:
                channel, _, time, _ = _MESSAGE.unpack(take(file, _MESSAGE.size))
                yield Message(channel, time, position, after)
            elif kind == Opcode.CHUNK:
                yield _chunk(file, after)
            elif kind == Opcode.MESSAGE_INDEX:
                body = io.BytesIO(take(file, length))
                channel, pairs = _id(body), np.frombuffer(take_sized(body), "<u8").reshape(-1, 2)
                yield Index(channel, pairs[:, 0], pairs[:, 1])
            elif kind in (Opcode.SCHEMA, Opcode.CHANNEL):
                self._name(kind, io.BytesIO(take(file, length)))
            elif kind == Opcode.ATTACHMENT:
                take(file, 16)
                name, _, size = _text(file), _text(file), int.from_bytes(take(file, 8), "little")
                self.attachments[name] = file.tell(), min(size, after - file.tell())
            position = after

    def _name(self, kind: int, body: IO[bytes]) -> None:
        number = _id(body)
        if kind == Opcode.SCHEMA:
            self._schemas[number] = _text(body)
            return
        channel, schema = self.channels[number], self._schemas.get(_id(body), "")
        channel.topic, encoding = _text(body), _text(body)
        channel.kind = schema if encoding in ("cdr", "ros1") else f"{schema} in {encoding}"
        self.ros1 |= encoding == "ros1"

    def _extent(self, head: bytes) -> tuple[int, int]:
        kind, length = _HEAD.unpack_from(head)
        if kind != Opcode.MESSAGE:
            raise Cut
        return _HEAD.size + _MESSAGE.size, length - _MESSAGE.size

    def _is_closed(self) -> bool:
        return self._closed


def _chunk(file: IO[bytes], after: int) -> Chunk:
    _, _, size, crc = struct.unpack("<QQQI", take(file, 28))
    compression, length = _text(file), int.from_bytes(take(file, 8), "little")
    if file.tell() + length > after:
        raise Cut
    return Chunk(file.tell(), length, size, compression, crc)


def _id(file: IO[bytes]) -> int:
    return int.from_bytes(take(file, 2), "little")


def _text(file: IO[bytes]) -> str:
    return take_sized(file).decode(errors="replace")
