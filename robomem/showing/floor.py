"""What the camera saw, from above, and the rooms' outlines."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image
from scipy.ndimage import binary_fill_holes, distance_transform_edt

from robomem.errors import InputError
from robomem.geometry import Array, Vector, level_from_world, transform
from robomem.memory.keyframes import Keyframe, Keyframes
from robomem.memory.memory import Memory
from robomem.memory.rooms import RoomRef, Rooms
from robomem.memory.rooms.plans import Plan

RANGE = 4.0  # metres from a camera within which surfaces are shown
_TINTS = (
    *((70, 130, 220), (240, 150, 40), (60, 170, 100), (200, 80, 150)),
    *((130, 100, 210), (40, 175, 185), (190, 175, 30), (215, 85, 70)),
)
_SIDE = 1100  # pixels along the picture's longer side
_CELL = 4  # pixels a side of one patch of surface
_MARGIN = 0.5  # metres
_PAPER, _NO_PICTURE = (250, 250, 248), 150
_TINT = 0.2  # how much of a room's colour is mixed into the picture
_BORDER = 0.3  # metres round a room's seen space that count as the room
_LEAST_HELD = 2_000_000  # points, beyond which those that are covered are let go
_GRAIN = 0.02  # metres: of the points in such a square, only the top one can show


@dataclass(frozen=True, eq=False)
class Floor:
    """`corner` is the picture's top left in the level frame, and `scale` is pixels a metre."""

    picture: Image.Image
    level_from_world: Array
    corner: Array
    scale: float

    def pixels(self, positions: object) -> Array:
        """(N, 2) for positions in the world frame."""
        level = transform(self.level_from_world, np.asarray(positions, float).reshape(-1, 3))
        return _pixels(level, self.corner, self.scale)


def require_frames(memory: Memory) -> Vector:
    """Refuses a memory that has nothing to show, and gives its up."""
    if memory.up is None:
        raise InputError(f"{memory.path} is empty.", "Replay a log into it first.")
    return memory.up


def paint_floor(memory: Memory) -> Floor:
    """Each room has its tint. The picture takes in every object and every path."""
    level = level_from_world(require_frames(memory))
    keyframes = Keyframes(memory.store, level)
    points, colors = _tops(keyframes)
    centres = transform(level, np.reshape([thing.position for thing in memory.objects()], (-1, 3)))
    everything = np.concatenate([points, centres, *keyframes.paths()])[:, :2]
    if not len(everything):
        raise InputError(f"{memory.path} holds no map.", "Replay a log into it first.")
    low, high = everything.min(axis=0) - _MARGIN, everything.max(axis=0) + _MARGIN
    corner, scale = np.array((low[0], high[1])), float(_SIDE / (high - low).max())
    plain = _paint(_pixels(points, corner, scale), colors, (high - low) * scale)
    return Floor(Image.fromarray(_tinted(plain, memory.rooms, corner, scale)), level, corner, scale)


def cutaway(keyframe: Keyframe) -> tuple[Array, Array]:
    """Its points and their colours, up to the camera's height: a ceiling would hide the rest."""
    surface, near = keyframe.surface(RANGE)
    below = surface[:, 2] < keyframe.level_from_camera[2, 3] + 0.1
    return surface[below], colors_of(keyframe)[near][below]


def colors_of(keyframe: Keyframe) -> Array:
    """Grey, if its picture is not kept."""
    if keyframe.color is None:
        return np.full((*keyframe.depth.shape, 3), _NO_PICTURE, np.uint8)
    return keyframe.color


def tints(rooms: Rooms) -> dict[str, tuple[int, int, int]]:
    """Each room's colour, by its id."""
    return {room.id: _TINTS[i % len(_TINTS)] for i, room in enumerate(rooms.all())}


def outlines(rooms: Rooms) -> Iterator[tuple[RoomRef, Array]]:
    """Each room's edge as a closed line (N, 3) on its floor, in the level frame."""
    for plan, refs in rooms.plans():
        numbers = _seen_rooms(plan)
        for number, room in refs.items():
            mask = (numbers == number).astype(np.uint8)
            if edges := cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
                columns, rows = cv2.approxPolyDP(max(edges, key=cv2.contourArea), 2, True)[:, 0].T
                corners = plan.grid.centres(rows * plan.grid.shape[1] + columns)
                yield room, np.insert(np.vstack([corners, corners[0]]), 2, plan.floor, axis=1)


def _pixels(level: Array, corner: Array, scale: float) -> Array:
    return np.asarray((level[:, :2] - corner) * (scale, -scale))


def _tops(keyframes: Keyframes) -> tuple[Array, Array]:
    """Coloured points, lowest and oldest first, so that the newest tops are painted last."""
    parts, held, most = [(np.zeros((0, 3)), np.zeros((0, 3), np.uint8))], 0, _LEAST_HELD
    for keyframe in keyframes:
        parts.append(cutaway(keyframe))
        if (held := held + len(parts[-1][0])) > most:
            parts = [_uncovered(parts)]
            held = len(parts[0][0])
            most = max(most, 2 * held)
    return _uncovered(parts)


def _uncovered(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    points, colors = (np.concatenate(each) for each in zip(*parts, strict=True))
    top_first = np.argsort(points[:, 2].round(1), kind="stable")[::-1]
    squares = np.floor(points[top_first, :2] / _GRAIN).astype(np.int64) @ (1 << 32, 1)
    kept = top_first[np.sort(np.unique(squares, return_index=True)[1])][::-1]
    return points[kept], colors[kept]


def _paint(pixels: Array, colors: Array, size: Array) -> Array:
    width, height = np.ceil(size / _CELL).astype(int)
    canvas, empty = np.full((height, width, 3), _PAPER, np.uint8), np.ones((height, width), bool)
    columns, rows = (pixels / _CELL).astype(int).T
    canvas[rows, columns], empty[rows, columns] = colors, False
    distance, nearest = distance_transform_edt(empty, return_indices=True)
    filled = np.where((distance < 2)[..., None], canvas[tuple(nearest)], canvas)
    faded = (0.65 * cv2.medianBlur(filled, 3) + 0.35 * np.array(_PAPER)).astype(np.uint8)
    return np.asarray(cv2.resize(faded, None, fx=_CELL, fy=_CELL, interpolation=cv2.INTER_LINEAR))


def _tinted(plain: Array, rooms: Rooms, corner: Array, scale: float) -> Array:
    """An upper storey covers those below it."""
    rows, columns = np.indices(plain.shape[:2])
    places = corner + np.dstack([columns, -rows]) / scale
    colors, tinted = tints(rooms), plain.copy()
    for plan, refs in reversed(rooms.plans()):
        numbers = _seen_rooms(plan)[plan.grid.cells(places)]
        for number, room in refs.items():
            inside = numbers == number
            tinted[inside] = (1 - _TINT) * plain[inside] + _TINT * np.array(colors[room.id])
    return tinted


def _seen_rooms(plan: Plan) -> Array:
    near = distance_transform_edt(~plan.seen) * plan.grid.cell <= _BORDER
    return np.asarray(plan.rooms * binary_fill_holes(near))
