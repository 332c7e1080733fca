"""Decompression that stops at a limit."""

import bz2
import io
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import IO, Any

import lz4.frame
import zstandard

from robomem.errors import SetupError

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_BLOCK = 1 << 22  # bytes


def unpack(data: bytes, compression: str, most: int) -> bytes:
    """Raises ValueError if the data is damaged, or holds more than `most` bytes."""
    blocks, size = [], 0
    try:
        with _reader(io.BytesIO(data), compression) as stream:
            while size <= most and (block := stream.read(_BLOCK)):
                blocks.append(block)
                size += len(block)
    except (OSError, EOFError, RuntimeError, zstandard.ZstdError) as error:
        raise ValueError(f"its {compression} data is damaged") from error
    if size > most:
        raise ValueError(f"it unpacks to more than the {most} bytes that it may have")
    return b"".join(blocks)


def unpacked_copy(path: Path, owner: object) -> Path:
    """A temporary copy of a zstd file, as far as it is whole. It lasts as long as `owner`."""
    folder = Path(tempfile.mkdtemp(prefix="robomem-"))
    weakref.finalize(owner, shutil.rmtree, folder, ignore_errors=True)
    copy = folder / path.stem
    with _reader(path.open("rb"), "zstd") as stream:
        try:
            with copy.open("wb") as target:
                shutil.copyfileobj(stream, target, 1 << 16)
        except zstandard.ZstdError:
            pass  # the copy's reader tells where it ends
        except OSError as error:
            raise SetupError(
                f"{path} cannot be unpacked into {folder.parent}: {error.strerror}.",
                "Set TMPDIR to a folder with room for it, or unpack it with zstd -d.",
            ) from error
    return copy


def _reader(file: IO[bytes], compression: str) -> Any:
    if compression == "zstd":
        return zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
    if compression == "lz4":
        return lz4.frame.open(file)
    if compression == "bz2":
        return bz2.open(file)
    raise ValueError(f"its compression {compression[:20]!r} is none of zstd, lz4 and bz2")
