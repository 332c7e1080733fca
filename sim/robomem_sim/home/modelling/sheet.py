"""A small picture to draw on."""

from collections.abc import Sequence
from functools import cache
from typing import TypeAlias

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from robomem.geometry import Array
from robomem_sim.home.modelling.model import Color

Point: TypeAlias = tuple[float, float]

INK: Color = (0.08, 0.08, 0.1)
PAPER: Color = (0.98, 0.97, 0.94)
RED: Color = (0.82, 0.1, 0.12)
GILT: Color = (0.94, 0.82, 0.5)
GREEN: Color = (0.2, 0.55, 0.2)
OVERSAMPLING = 2  # Pillow draws jagged edges, so a sheet is drawn large and shrunk


class Sheet:
    """Places run from (0, 0), top left, to (1, 1). Radii and sizes are shares of the height."""

    def __init__(self, columns: int, rows: int, color: Color) -> None:
        self._size = OVERSAMPLING * columns, OVERSAMPLING * rows
        self._image = Image.new("RGB", self._size, _bytes(color))
        self._pen = ImageDraw.Draw(self._image)

    def block(self, left: float, top: float, right: float, bottom: float, color: Color) -> None:
        self._pen.rectangle(self._pixels([(left, top), (right, bottom)]), _bytes(color))

    def band(self, top: float, bottom: float, color: Color) -> None:
        self.block(0, top, 1, bottom, color)

    def disc(self, x: float, y: float, radius: float, color: Color, stretch: float = 1) -> None:
        """A circle, or an ellipse `stretch` times as wide as it is high."""
        half = stretch * radius * self._size[1] / self._size[0]
        corners = self._pixels([(x - half, y - radius), (x + half, y + radius)])
        self._pen.ellipse(corners, _bytes(color))

    def polygon(self, corners: Sequence[Point], color: Color) -> None:
        self._pen.polygon(self._pixels(corners), _bytes(color))

    def line(self, points: Sequence[Point], thickness: float, color: Color) -> None:
        width = max(round(thickness * self._size[1]), 1)
        self._pen.line(self._pixels(points), _bytes(color), width, joint="curve")

    def write(self, text: str, x: float, y: float, size: float, color: Color) -> None:
        """Bold text centred on a point."""
        pixels = round(size * self._size[1])
        centre = self._pixels([(x, y)])[0]
        self._pen.text(centre, text, _bytes(color), _font(pixels), "mm", stroke_width=pixels // 24)

    def picture(self) -> Array:
        """RGB from 0 to 1."""
        pixels: Array = np.asarray(self._image.reduce(OVERSAMPLING)) / 255
        return pixels

    def _pixels(self, points: Sequence[Point]) -> list[Point]:
        return [(x * self._size[0], y * self._size[1]) for x, y in points]


@cache
def _font(pixels: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(pixels)


def _bytes(color: Color) -> tuple[int, ...]:
    return tuple(round(255 * channel) for channel in color)
