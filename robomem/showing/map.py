"""A picture of a memory from above: surfaces, rooms, paths and objects."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ImageDraw, ImageFont

from robomem.detection import Box, box_overlap
from robomem.errors import InputError
from robomem.geometry import Array
from robomem.memory.keyframes import Keyframes
from robomem.memory.memory import Memory, When
from robomem.memory.objects import Object
from robomem.showing.floor import paint_floor
from robomem.showing.words import title

_INK, _MISSING = (25, 25, 30), (200, 40, 40)
_HALO: dict[str, Any] = {"stroke_width": 2, "stroke_fill": "white"}
_PATHS = ((20, 100, 220), (235, 120, 10), (20, 150, 90), (150, 70, 190))


def draw_map(memory: Memory, path: Path, at: When = None) -> None:
    """Save the map as a picture. Each visit's path has its own colour."""
    floor, objects, rooms = paint_floor(memory), memory.objects(at), memory.rooms.all()
    pen = ImageDraw.Draw(floor.picture)
    for i, trail in enumerate(Keyframes(memory.store, np.eye(4)).paths()):
        color = _PATHS[i % len(_PATHS)]
        pen.line(floor.pixels(trail).ravel().tolist(), color, width=3, joint="curve")
    for thing in objects:
        places = floor.pixels(memory.places(thing.id, at))
        if len(places) > 1:
            pen.line(places.ravel().tolist(), _MISSING)
            x, y = places[-2].tolist()
            pen.ellipse((x - 6, y - 6, x + 6, y + 6), None, _MISSING, width=2)
            pen.text((x, y + 9), f"{thing.label} was here", _MISSING, _font(), "mt", **_HALO)
    dots = floor.pixels([thing.position for thing in objects])
    middles = floor.pixels([room.position for room in rooms])
    _mark(pen, objects, dots, _name_rooms(pen, [room.name for room in rooms], middles, dots))
    bottom = floor.picture.height - 16
    pen.line((16, bottom, 16 + floor.scale, bottom), _INK, width=3)
    pen.text((16, bottom - 6), "1 m", _INK, _font(), anchor="lb")
    try:
        floor.picture.save(path)
    except (OSError, ValueError) as error:
        raise InputError(
            f"The map cannot be saved as {path}: {error}.",
            "Name a .png file in a folder that exists and can be written to.",
        ) from error


@cache
def _font(size: int = 15) -> Any:
    """Pillow's own has only ASCII."""
    for name in ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf"):
        with suppress(OSError):
            return ImageFont.truetype(name, size - 1)
    return ImageFont.load_default(size)


def _name_rooms(
    pen: ImageDraw.ImageDraw, names: list[str], middles: Array, dots: Array
) -> list[Box]:
    """Write each room's name near its middle, clear of the objects' dots. Returns their boxes."""
    font, boxes = _font(24), list[Box]()
    taken: list[Box] = [(x - 12, y - 12, x + 12, y + 12) for x, y in dots.tolist()]
    for name, (x, y) in zip(names, middles.tolist(), strict=True):
        spots = [(x, y + shift) for shift in (0, -30, 30, -60, 60)]
        around = [pen.textbbox(spot, name, font, "mm") for spot in spots]
        best = _clearest(around, taken + boxes)
        boxes.append(around[best])
        pen.text(spots[best], name, _INK, font, "mm", **_HALO)
    return boxes


def _clearest(boxes: Sequence[Box], taken: Sequence[Box]) -> int:
    return int(np.argmin([sum(box_overlap(box, other) for other in taken) for box in boxes]))


def _mark(
    pen: ImageDraw.ImageDraw, objects: list[Object], pixels: Array, titles: Sequence[Box]
) -> None:
    """A dot for each object, with its label on whichever side covers least."""
    font = _font()
    taken = [*titles, *((x - 5, y - 5, x + 5, y + 5) for x, y in pixels.tolist())]
    for thing, (x, y) in zip(objects, pixels.tolist(), strict=True):
        missing = thing.status == "missing"
        color, text = (_MISSING, f"{title(thing)} (missing)") if missing else (_INK, title(thing))
        pen.ellipse((x - 5, y - 5, x + 5, y + 5), color, "white", width=2)
        spots = [((x + 8, y), "lm"), ((x - 8, y), "rm"), ((x, y - 8), "mb"), ((x, y + 8), "mt")]
        boxes = [pen.textbbox(xy, text, font, anchor) for xy, anchor in spots]
        best = _clearest(boxes, taken)
        taken.append(boxes[best])
        xy, anchor = spots[best]
        pen.text(xy, text, color, font, anchor, **_HALO)
