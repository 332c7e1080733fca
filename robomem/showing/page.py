"""One page that needs no network: a floor plan, a time slider, search, and each thing's history."""

import base64
import hashlib
import io
import json
import math
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from PIL import Image

from robomem.memory import visits
from robomem.memory.changes import Period
from robomem.memory.memory import Memory, When
from robomem.memory.objects import Object
from robomem.memory.pictures import best_crop, decode_picture
from robomem.memory.waypoints import Waypoints
from robomem.resources import ASSETS
from robomem.showing.floor import Floor, paint_floor
from robomem.showing.words import situation, title
from robomem.times import to_datetime

_THUMBNAIL = 128  # pixels a side, at most


def write_page(memory: Memory, path: Path, at: When) -> None:
    """It holds every time, and opens at `at`. Its policy lets nothing run or load but itself."""
    html, style, script = (
        (ASSETS / "page" / f"page.{kind}").read_text(encoding="utf-8")
        for kind in ("html", "css", "js")
    )
    # Escaped so, no name can end the element that holds the data.
    data = json.dumps(_data(memory, at), separators=(",", ":")).replace("<", "\\u003c")
    hashes = {"style_hash": _digest(style), "script_hash": _digest(script)}
    page = Template(html).substitute(hashes, style=style, script=script, data=data)
    path.write_text(page, encoding="utf-8", newline="\n")


def _data(memory: Memory, at: When) -> dict[str, Any]:
    floor, time = paint_floor(memory), memory.seconds(at)
    lives = [(thing, memory.history(thing.id)) for thing in memory.objects()]
    ends = {to_datetime(end, memory.timezone) for _, end in visits.spans(memory.store)}
    starts = {period.since for _, periods in lives for period in periods}
    by_seconds = {moment.timestamp(): moment for moment in ends | starts}
    moments = [by_seconds[seconds] for seconds in sorted(by_seconds)]
    return {
        "title": memory.path.name,
        "timezone": memory.timezone.key,
        "floor": {"url": _url(floor.picture), "size": floor.picture.size, "scale": floor.scale},
        "moments": [{"time": moment.timestamp(), "text": _dated(moment)} for moment in moments],
        "start": max(sum(moment.timestamp() <= time for moment in moments) - 1, 0),
        "rooms": [
            {"name": room.name, "at": _pixel(floor, room.position)} for room in memory.rooms.all()
        ],
        "paths": _paths(memory, floor),
        "things": [_thing(memory, floor, thing, periods) for thing, periods in lives],
    }


def _thing(memory: Memory, floor: Floor, thing: Object, periods: list[Period]) -> dict[str, Any]:
    entry, picture = memory.vocabulary[thing.label], None
    if jpeg := best_crop(memory.store, thing.id):
        picture = Image.fromarray(decode_picture(jpeg))
        picture.thumbnail((_THUMBNAIL, _THUMBNAIL))
    entries = (
        {
            "since": period.since.timestamp(),
            "when": _dated(period.since),
            "at": _pixel(floor, period.object.position),
            "missing": period.object.status == "missing",
            "text": situation(period.object),
        }
        for period in periods
    )
    return {
        "id": thing.id,
        "title": title(thing),
        "words": " ".join(sorted(entry.words)),
        "furniture": entry.role == "furniture",
        "picture": picture and _url(picture),
        "periods": [next(alike) for _, alike in groupby(entries, itemgetter("at", "text"))],
    }


def _paths(memory: Memory, floor: Floor) -> list[list[list[float]]]:
    """Each visit's x, y and time."""
    paths: dict[str, list[list[float]]] = {}
    for point in Waypoints(memory.store, np.eye(4)).between(0, math.inf):
        paths.setdefault(point.visit, []).append([*_pixel(floor, point.eye), point.first])
    return list(paths.values())


def _pixel(floor: Floor, position: object) -> list[float]:
    return [round(float(value), 1) for value in floor.pixels(position)[0]]


def _dated(time: datetime) -> str:
    return f"{time:%a %Y-%m-%d %H:%M:%S}"


def _url(picture: Image.Image) -> str:
    picture.save(file := io.BytesIO(), "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
