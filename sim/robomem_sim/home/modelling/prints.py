"""Drawn pictures: dials, screens, covers, labels and landscapes. RGB from 0 to 1."""

import cv2
import numpy as np

from robomem.geometry import Array
from robomem_sim.home.modelling.model import Color
from robomem_sim.home.modelling.textures import noise

_INK = (20, 20, 25)
_PAPER = (248, 245, 235)
_GILT = (240, 215, 140)


def dial() -> Array:
    """A clock face at ten past ten."""
    face = _sheet(256, 256, _PAPER)

    def on_dial(hours: float, radius: float) -> tuple[int, int]:
        angle = hours * np.pi / 6
        return round(128 + radius * np.sin(angle)), round(128 - radius * np.cos(angle))

    for hour in range(1, 13):
        _write(face, str(hour), on_dial(hour, 96), 1.0, _INK)
        cv2.line(face, on_dial(hour, 116), on_dial(hour, 126), _INK, 4, cv2.LINE_AA)
    for hours, length, thickness in ((10.17, 58, 10), (2, 84, 7)):
        cv2.line(face, (128, 128), on_dial(hours, length), _INK, thickness, cv2.LINE_AA)
    return face / 255


def keyboard() -> Array:
    """A laptop's keys and touchpad, on white to be tinted."""
    deck = _sheet(180, 256, (255, 255, 255))
    for row in range(5):
        for column in range(13):
            deck[12 + 19 * row : 28 + 19 * row, 12 + 18 * column : 27 + 18 * column] = 35
    deck[88:104, 66:171] = 35
    deck[118:170, 88:168] = 205
    return deck / 255


def screen() -> Array:
    """A computer's desktop with a window open."""
    desktop = np.repeat(np.linspace((20, 60, 160), (70, 175, 230), 160)[:, None], 256, axis=1)
    desktop[150:] = (30, 35, 50)
    desktop[24:120, 70:220] = 245
    desktop[24:34, 70:220] = 190
    for line, length in enumerate((110, 125, 90, 120, 70)):
        desktop[44 + 14 * line : 48 + 14 * line, 80 : 80 + length] = 130
    for icon, color in enumerate(((250, 200, 70), (240, 240, 240), (110, 210, 120))):
        desktop[14 + 30 * icon : 30 + 30 * icon, 12:30] = color
    return desktop / 255


def book_cover(color: Color, title: str) -> Array:
    """A cloth cover with a gilt border and a title, one word a line."""
    cover = _sheet(256, 180, (255 * color[0], 255 * color[1], 255 * color[2]))
    cv2.rectangle(cover, (12, 12), (168, 244), _GILT, 3)
    for line, word in enumerate(title.split()):
        _write(cover, word, (90, 56 + 40 * line), 1.1, _PAPER)
    cv2.line(cover, (55, 185), (125, 185), _GILT, 3)
    _write(cover, "A NOVEL", (90, 212), 0.6, _GILT)
    return cover / 255


def page_edges() -> Array:
    """The cut edge of a block of pages."""
    edges = _sheet(512, 4, _PAPER)
    edges[::2] = (215, 208, 190)
    return edges / 255


def bottle_label() -> Array:
    """A paper label that wraps round once and reads from both sides."""
    label = _sheet(96, 256, _PAPER)
    label[6:14] = label[82:90] = (140, 30, 40)
    for x in (0, 128, 256):
        _write(label, "Valle", (x, 38), 0.8, _INK)
        _write(label, "2019", (x, 64), 0.5, (140, 30, 40))
    return label / 255


def landscape(seed: int, sky: Color, horizon: Color, land: Color) -> Array:
    """Hills that fade into the distance under a cloudy sky."""
    shape = (192, 256)
    view = np.repeat(np.linspace(sky, horizon, 192)[:, None], 256, axis=1)
    clouds = noise(seed, (9, 5), shape) + 0.4 * noise(seed + 1, (24, 18), shape)
    view += (1 - view) * np.clip(clouds - 0.5, 0, 0.8)[..., None]
    rows = np.arange(192)[:, None]
    for hill, haze in enumerate((0.55, 0.28, 0.0)):
        ridge = 105 + 27 * hill + 10 * noise(seed + 2 + hill, (1, 4 + 2 * hill), (1, 256))
        view[rows > ridge] = np.multiply(land, 1 - haze) + np.multiply(horizon, haze)
    return cv2.blur(view, (2, 2))


def _sheet(rows: int, columns: int, color: Color) -> Array:
    return np.full((rows, columns, 3), color).astype(np.uint8)


def _write(sheet: Array, text: str, centre: tuple[int, int], scale: float, color: Color) -> None:
    font = cv2.FONT_HERSHEY_DUPLEX
    (width, height), _ = cv2.getTextSize(text, font, scale, 2)
    corner = centre[0] - width // 2, centre[1] + height // 2
    cv2.putText(sheet, text, corner, font, scale, color, 2, cv2.LINE_AA)
