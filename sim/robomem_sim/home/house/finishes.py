"""The looks of floors and walls. Shade is painted in: a CPU renders real shadows too slowly."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from robomem.geometry import Array
from robomem_sim.home.catalog import BATHROOM, BEDROOM, KITCHEN, OFFICE
from robomem_sim.home.catalog.palette import pick
from robomem_sim.home.modelling.model import Material
from robomem_sim.home.scene import RESTING_M, Room, Thing, outline

FLOOR_PX = 512  # along each side of a room
WALL_PX = (256, 384)  # rows and columns of a whole wall
CARPET_CHANCE = 0.7

_WOODS = ((0.84, 0.7, 0.54), (0.7, 0.58, 0.47), (0.78, 0.6, 0.43), (0.6, 0.46, 0.35))
_CARPETS = ((0.74, 0.7, 0.63), (0.56, 0.6, 0.66), (0.6, 0.64, 0.57), (0.68, 0.6, 0.58))
_STONES = ((0.86, 0.84, 0.78), (0.62, 0.65, 0.68), (0.78, 0.58, 0.46), (0.74, 0.79, 0.8))
_PAINTS = (
    (0.94, 0.9, 0.81),
    (0.8, 0.87, 0.79),
    (0.79, 0.86, 0.92),
    (0.93, 0.84, 0.78),
    (0.95, 0.91, 0.72),
    (0.87, 0.86, 0.88),
    (0.78, 0.87, 0.86),
)


def choose(
    rng: Generator, rooms: Sequence[Room], furniture: Sequence[Thing]
) -> Iterator[tuple[Material, Material]]:
    """Each room's whole floor, first row at the lowest y, and a whole wall. No colour recurs."""
    woods, carpets, stones, paints = (
        iter([colors[index] for index in rng.permutation(len(colors))])
        for colors in (_WOODS, _CARPETS, _STONES, _PAINTS)
    )
    for room in rooms:
        pattern, colors, style = _boards, woods, pick(rng, ("paint", "paint", "stripes", "dado"))
        if room.name in (KITCHEN, BATHROOM):
            pattern, colors, style = _tiles, stones, "tiles"
        elif room.name in (BEDROOM, OFFICE) and rng.random() < CARPET_CHANCE:
            pattern, colors = _carpet, carpets
        standing = [t for t in furniture if t.room == room.name and t.bounds[0, 2] < RESTING_M]
        footprints = [outline(thing.vertices) for thing in standing]
        floor = partial(_paint_floor, pattern, int(rng.integers(2**31)), room.bounds, footprints)
        wall = Material(next(paints), partial(_paint_wall, style), glow=0.17)
        yield Material(next(colors), floor), wall


def _paint_floor(
    pattern: Callable[[Generator], Array], seed: int, bounds: Array, footprints: Sequence[Array]
) -> Array:
    coarse = FLOOR_PX // 4
    shade = np.zeros((coarse, coarse), np.float32)
    for polygon in footprints:
        pixels = (polygon - bounds[0]) / (bounds[1] - bounds[0]) * coarse
        cv2.fillConvexPoly(shade, pixels.astype(np.int32), (1,))
    cv2.rectangle(shade, (0, 0), (coarse - 1, coarse - 1), (0.4,), 2)
    soft = cv2.resize(cv2.GaussianBlur(shade, (0, 0), 2.2), (FLOOR_PX, FLOOR_PX))
    return _grey(pattern(np.random.default_rng(seed)) * (1 - 0.38 * soft))


def _boards(rng: Generator) -> Array:
    across, along = 16, 170
    boards = 0.87 + 0.025 * _mottle(rng, FLOOR_PX, 24) + 0.02 * _mottle(rng, 90, 8)
    for row in range(0, FLOOR_PX, across):
        strip = boards[row : row + across]
        for end in range(rng.integers(along), FLOOR_PX + along, along):
            strip[:, max(end - along, 0) : end] *= rng.uniform(0.9, 1.08)
            strip[:, end : end + 1] *= 0.8
        strip[0] *= 0.76
    return boards.T if rng.random() < 0.5 else boards


def _tiles(rng: Generator) -> Array:
    side = pick(rng, (43, 52, 64))
    count = -(-FLOOR_PX // side)
    chequer = np.indices((count, count)).sum(axis=0) % 2 * pick(rng, (0.0, 0.12))
    tones = (0.94 - chequer + 0.015 * rng.standard_normal((count, count))).astype(np.float32)
    tiles = tones.repeat(side, 0).repeat(side, 1)[:FLOOR_PX, :FLOOR_PX]
    tiles[::side] = tiles[:, ::side] = 0.68
    return np.asarray(tiles + 0.012 * _mottle(rng, 60, 60))


def _carpet(rng: Generator) -> Array:
    return 0.9 + 0.025 * _mottle(rng, FLOOR_PX, FLOOR_PX) + 0.012 * _mottle(rng, 30, 30)


def _paint_wall(style: str) -> Array:
    """Darker towards the corners, where less light arrives."""
    down, across = (1 - np.abs(np.linspace(-1, 1, size, dtype=np.float32)) for size in WALL_PX)
    wall = np.outer(1 - 0.13 * np.exp(-down / 0.14), 1 - 0.15 * np.exp(-across / 0.09))
    if style == "stripes":
        wall[:, np.arange(WALL_PX[1]) % 16 < 8] *= 0.955
    elif style == "dado":
        wall[168:] *= 0.88
        wall[165:168] *= 1.08
    elif style == "tiles":
        wall[112:] *= 1.04
        wall[112::18] *= 0.88
        wall[112:, ::20] *= 0.9
    return _grey(wall)


def _mottle(rng: Generator, rows: int, columns: int) -> Array:
    blobs = rng.standard_normal((rows, columns), dtype=np.float32)
    return cv2.resize(blobs, (FLOOR_PX, FLOOR_PX), interpolation=cv2.INTER_CUBIC)


def _grey(values: Array) -> Array:
    return cv2.cvtColor(values.astype(np.float32), cv2.COLOR_GRAY2RGB)
