"""A short film of what a robot's cameras saw, with captions."""

import io
import textwrap
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from robomem.robot import Observation, Robot, Wrapped

_SIZE, _INSET, _BAR = (320, 240), (120, 90), 46  # pixels
_LETTERS = 52  # on a line
_COLORS = 96
_FRAME_MS, _LEAST_MS = 160, 1800  # of a picture, and of a caption


class Filmed(Wrapped):
    """A robot that keeps its pictures, each under the caption that held when it was taken."""

    def __init__(self, robot: Robot) -> None:
        super().__init__(robot)
        self._scenes: list[tuple[str, int, list[bytes]]] = []
        self._pictured = -np.inf

    def caption(self, text: str, most: int) -> None:
        """Begin a scene, of which the film shows `most` pictures."""
        self._scenes.append((text, most, []))

    def observe(self) -> Observation:
        seen = super().observe()
        main, *others = seen.frames.values()
        if main.time > self._pictured and self._scenes:
            picture, file = Image.fromarray(main.color).resize(_SIZE), io.BytesIO()
            for other in others[:1]:
                picture.paste(Image.fromarray(other.color).resize(_INSET))
            picture.save(file, "JPEG", quality=90)
            self._scenes[-1][2].append(file.getvalue())
            self._pictured = main.time
        return seen

    def save(self, path: Path) -> None:
        """As a GIF. A scene in which the robot saw nothing keeps the picture before it."""
        frames, durations, shown = [], [], list[bytes]()
        for text, most, pictures in self._scenes:
            picks = np.linspace(0, len(pictures) - 1, min(most, len(pictures))).round().astype(int)
            shown = [pictures[i] for i in picks] or shown[-1:]
            frames += [_captioned(picture, text) for picture in shown]
            durations += [max(_FRAME_MS, _LEAST_MS // len(shown)) for _ in shown]
        frames[0].save(path, save_all=True, append_images=frames[1:], duration=durations, loop=0)


def _captioned(jpeg: bytes, text: str) -> Image.Image:
    frame = Image.new("RGB", (_SIZE[0], _SIZE[1] + _BAR), (25, 25, 30))
    frame.paste(Image.open(io.BytesIO(jpeg)))
    lines = textwrap.fill(text, _LETTERS, max_lines=3, placeholder=" ...")
    font = ImageFont.load_default(12)
    ImageDraw.Draw(frame).text((6, _SIZE[1] + 3), lines, "white", font, spacing=2)
    return frame.quantize(_COLORS, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
