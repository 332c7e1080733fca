"""A picture of a memory from above: surfaces, rooms, paths and objects."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import binary_fill_holes, distance_transform_edt

from robomem.detection import Box, box_overlap
from robomem.errors import InputError
from robomem.geometry import Array, level_from_world, transform
from robomem.memory.keyframes import Keyframes
from robomem.memory.memory import Memory, When
from robomem.memory.objects import Object
from robomem.memory.rooms import Rooms

_SIDE = 1100  # pixels along the map's longer side
_CELL = 4  # pixels a side of one patch of surface
_MARGIN = 0.5  # metres
_RANGE = 4.0  # metres from a camera within which surfaces are drawn
_PAPER, _INK, _MISSING = (250, 250, 248), (25, 25, 30), (200, 40, 40)
_HALO: dict[str, Any] = {"stroke_width": 2, "stroke_fill": "white"}
_PATHS = ((20, 100, 220), (235, 120, 10), (20, 150, 90), (150, 70, 190))
_TINTS = (
    *((70, 130, 220), (240, 150, 40), (60, 170, 100), (200, 80, 150)),
    *((130, 100, 210), (40, 175, 185), (190, 175, 30), (215, 85, 70)),
)
_TINT = 0.2  # how much of a room's colour is mixed into the map
_BORDER = 0.3  # metres round a room's seen space that are tinted with it


def draw_map(memory: Memory, path: Path, at: When = None) -> None:
    """Save the map as a picture. Each visit's path has its own colour."""
    if memory.up is None:
        raise InputError(f"{memory.path} is empty.", "Replay a log into it before drawing it.")
    level = level_from_world(memory.up)
    keyframes = Keyframes(memory.store, level)
    points, colors = _surfaces(keyframes)
    paths, objects = keyframes.paths(), memory.objects(at)
    centres = transform(level, np.reshape([thing.position for thing in objects], (-1, 3)))
    everything = np.concatenate([points, centres, *paths])[:, :2]
    if not len(everything):
        raise InputError(f"{memory.path} holds no map.", "Replay a log into it before drawing it.")
    low, high = everything.min(axis=0) - _MARGIN, everything.max(axis=0) + _MARGIN
    scale = _SIDE / (high - low).max()

    def pixels(xyz: Array) -> Array:
        placed: Array = (xyz[:, :2] - (low[0], high[1])) * (scale, -scale)
        return placed

    picture = _paint(pixels(points), colors, (high - low) * scale)
    rooms = Rooms(memory.store)
    picture = _tint(picture, rooms, np.array((low[0], high[1])), scale)
    pen = ImageDraw.Draw(picture)
    for i, trail in enumerate(paths):
        pen.line(pixels(trail).ravel().tolist(), _PATHS[i % len(_PATHS)], width=3, joint="curve")
    for thing in objects:
        places = pixels(transform(level, np.array(memory.places(thing.id, at))))
        if len(places) > 1:
            pen.line(places.ravel().tolist(), _MISSING)
            x, y = places[-2].tolist()
            pen.ellipse((x - 6, y - 6, x + 6, y + 6), None, _MISSING, width=2)
            pen.text((x, y + 9), f"{thing.label} was here", _MISSING, _font(), "mt", **_HALO)
    middles = transform(level, np.reshape([room.position for room in rooms.all()], (-1, 3)))
    titles = _title(pen, [room.name for room in rooms.all()], pixels(middles), pixels(centres))
    _mark(pen, objects, pixels(centres), titles)
    bottom = picture.height - 16
    pen.line((16, bottom, 16 + scale, bottom), _INK, width=3)
    pen.text((16, bottom - 6), "1 m", _INK, _font(), anchor="lb")
    try:
        picture.save(path)
    except (OSError, ValueError) as error:
        raise InputError(
            f"The map cannot be saved as {path}: {error}.",
            "Name a .png file in a folder that exists and can be written to.",
        ) from error


def _font(size: int = 15) -> Any:
    return ImageFont.load_default(size)


def _surfaces(keyframes: Keyframes) -> tuple[Array, Array]:
    """Coloured points below the cameras' height, lowest first, so that tops are painted last."""
    points, colors = [np.zeros((0, 3))], [np.zeros((0, 3), np.uint8)]
    for keyframe in keyframes:
        surface, near = keyframe.surface(_RANGE)
        below = surface[:, 2] < keyframe.level_from_camera[2, 3] + 0.1
        color = (
            np.full((*near.shape, 3), 150, np.uint8) if keyframe.color is None else keyframe.color
        )
        points.append(surface[below])
        colors.append(color[near][below])
    order = np.argsort(np.concatenate(points)[:, 2].round(1), kind="stable")
    return np.concatenate(points)[order], np.concatenate(colors)[order]


def _paint(pixels: Array, colors: Array, size: Array) -> Image.Image:
    width, height = np.ceil(size / _CELL).astype(int)
    canvas, empty = np.full((height, width, 3), _PAPER, np.uint8), np.ones((height, width), bool)
    columns, rows = (pixels / _CELL).astype(int).T
    canvas[rows, columns], empty[rows, columns] = colors, False
    distance, nearest = distance_transform_edt(empty, return_indices=True)
    filled = np.where((distance < 2)[..., None], canvas[tuple(nearest)], canvas)
    faded = (0.65 * cv2.medianBlur(filled, 3) + 0.35 * np.array(_PAPER)).astype(np.uint8)
    return Image.fromarray(faded).resize((width * _CELL, height * _CELL), Image.Resampling.BICUBIC)


def _tint(picture: Image.Image, rooms: Rooms, top_left: Array, scale: float) -> Image.Image:
    """Mix each room's colour into its floor. An upper storey covers those below it."""
    rows, columns = np.indices((picture.height, picture.width))
    places = top_left + np.stack([columns, -rows], axis=-1) / scale
    colors = {room.id: _TINTS[i % len(_TINTS)] for i, room in enumerate(rooms.all())}
    plain = np.asarray(picture)
    tinted = plain.copy()
    for plan, refs in reversed(rooms.plans()):
        near = distance_transform_edt(~plan.seen) * plan.grid.cell <= _BORDER
        numbers = (plan.rooms * binary_fill_holes(near))[plan.grid.cells(places)]
        for number, room in refs.items():
            inside = numbers == number
            tinted[inside] = (1 - _TINT) * plain[inside] + _TINT * np.array(colors[room.id])
    return Image.fromarray(tinted)


def _title(pen: ImageDraw.ImageDraw, names: list[str], middles: Array, dots: Array) -> list[Box]:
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
        color, text = (_MISSING, f"{thing.label} (missing)") if missing else (_INK, thing.label)
        pen.ellipse((x - 5, y - 5, x + 5, y + 5), color, "white", width=2)
        spots = [((x + 8, y), "lm"), ((x - 8, y), "rm"), ((x, y - 8), "mb"), ((x, y + 8), "mt")]
        boxes = [pen.textbbox(xy, text, font, anchor) for xy, anchor in spots]
        best = _clearest(boxes, taken)
        taken.append(boxes[best])
        xy, anchor = spots[best]
        pen.text(xy, text, color, font, anchor, **_HALO)
