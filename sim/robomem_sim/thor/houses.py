"""ProcTHOR's house files."""

import gzip
import io
import json
import zlib
from collections import deque
from collections.abc import Iterator
from itertools import islice
from json import JSONDecodeError
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from robomem.errors import InputError

_FIX = "Give a ProcTHOR house as .json, or one house a line as .jsonl. Either may be gzipped."


class _Point(BaseModel, allow_inf_nan=False):
    x: float
    y: float
    z: float


class _Room(BaseModel):
    id: str
    roomType: str
    floorPolygon: list[_Point] = Field(min_length=3)


class _Start(BaseModel):
    position: _Point
    rotation: _Point
    horizon: float


class _Metadata(BaseModel):
    agent: _Start


class _House(BaseModel):
    """The parts that we read. Unity reads the rest."""

    rooms: list[_Room] = Field(min_length=1)
    metadata: _Metadata


def read_house(path: Path, index: int, *, wraps: bool = False) -> dict[str, Any]:
    """If it `wraps`, counting goes on from the first house after the last."""
    try:
        houses = enumerate(_houses(path.expanduser()))
        number, house = deque(islice(houses, index + 1), 1).pop()
        if wraps and number < index:
            return read_house(path, index % (number + 1))
    except InputError:
        raise
    except IndexError as error:
        raise InputError(f"{path} holds no house.", _FIX) from error
    except (OSError, EOFError, ValueError, RecursionError, zlib.error) as error:
        why = getattr(error, "strerror", None) or error
        raise InputError(f"The house file {path} cannot be read: {why}.", _FIX) from error
    if number < index:
        fix = f"Give a house_index from 0 to {number}."
        raise InputError(f"{path} has no house number {index}.", fix)
    name = f"House {index} of {path}"
    try:
        house = json.loads(house) if isinstance(house, str) else house
    except (ValueError, RecursionError) as error:
        why = (
            f"{error.msg} at column {error.colno}" if isinstance(error, JSONDecodeError) else error
        )
        raise InputError(f"{name} cannot be read: {why}.", _FIX) from error
    try:
        _House.model_validate(house, strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "its top"
        why = "there is no JSON object" if first["type"] == "model_type" else first["msg"].lower()
        cause = f"{name} is not a ProcTHOR house: at {where}, {why}."
        raise InputError(cause, _FIX) from error
    return dict(house)


def _houses(path: Path) -> Iterator[Any]:
    """Lines are left as text: a split of ProcTHOR-10K has thousands."""
    with path.open("rb") as raw:
        packed = raw.peek(2)[:2] == b"\x1f\x8b"
        text = io.TextIOWrapper(gzip.GzipFile(fileobj=raw) if packed else raw, "utf-8-sig")
        if ".jsonl" in map(str.lower, path.suffixes):
            yield from filter(str.strip, text)
        else:
            yield from houses if isinstance(houses := json.load(text), list) else [houses]
