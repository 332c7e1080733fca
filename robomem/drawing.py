"""A picture of a memory from above: surfaces, paths and objects."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import distance_transform_edt

from robomem.detection import Box, box_overlap
from robomem.errors import InputError
from robomem.geometry import Array, level_from_world, transform
from robomem.memory.keyframes import Keyframes
from robomem.memory.memory import Memory, When
from robomem.memory.objects import Object

_SIDE = 1100  # pixels along the map's longer side
_CELL = 4  # pixels a side of one patch of surface
_MARGIN = 0.5  # metres
_RANGE = 4.0  # metres from a camera within which surfaces are drawn
_PAPER, _INK, _MISSING = (250, 250, 248), (25, 25, 30), (200, 40, 40)
_HALO: dict[str, Any] = {"stroke_width": 2, "stroke_fill": "white"}
_PATHS = ((20, 100, 220), (235, 120, 10), (20, 150, 90), (150, 70, 190))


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
    low, high = everything.min(axis=0) - _MARGIN, everything.max(axis=0) + _MARGIN
    scale = _SIDE / (high - low).max()

    def pixels(xyz: Array) -> Array:
        placed: Array = (xyz[:, :2] - (low[0], high[1])) * (scale, -scale)
        return placed

    picture = _paint(pixels(points), colors, (high - low) * scale)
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
    _mark(pen, objects, pixels(centres))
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


def _font() -> Any:
    return ImageFont.load_default(15)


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


def _mark(pen: ImageDraw.ImageDraw, objects: list[Object], pixels: Array) -> None:
    """A dot for each object, with its label on whichever side covers least."""
    font = _font()
    taken: list[Box] = [(x - 5, y - 5, x + 5, y + 5) for x, y in pixels.tolist()]
    for thing, (x, y) in zip(objects, pixels.tolist(), strict=True):
        missing = thing.status == "missing"
        color, text = (_MISSING, f"{thing.label} (missing)") if missing else (_INK, thing.label)
        pen.ellipse((x - 5, y - 5, x + 5, y + 5), color, "white", width=2)
        spots = [((x + 8, y), "lm"), ((x - 8, y), "rm"), ((x, y - 8), "mb"), ((x, y + 8), "mt")]
        boxes = [pen.textbbox(xy, text, font, anchor) for xy, anchor in spots]
        best = int(np.argmin([sum(box_overlap(box, other) for other in taken) for box in boxes]))
        taken.append(boxes[best])
        xy, anchor = spots[best]
        pen.text(xy, text, color, font, anchor, **_HALO)
