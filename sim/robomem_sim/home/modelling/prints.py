"""Drawn pictures: dials, screens, covers and landscapes. RGB from 0 to 1."""

from itertools import product

import cv2
import numpy as np

from robomem.geometry import Array
from robomem_sim.home.modelling.model import Color
from robomem_sim.home.modelling.sheet import GILT, INK, PAPER, RED, Sheet
from robomem_sim.home.modelling.textures import noise

_SPINES: tuple[Color, ...] = (
    *((0.6, 0.12, 0.12), (0.14, 0.25, 0.5), (0.12, 0.4, 0.28), (0.9, 0.86, 0.75)),
    *((0.85, 0.62, 0.16), (0.2, 0.2, 0.22), (0.8, 0.38, 0.16), (0.45, 0.6, 0.72)),
)


def dial() -> Array:
    """A clock face at ten past ten."""
    face = Sheet(96, 96, PAPER)

    def on_dial(hours: float, radius: float) -> tuple[float, float]:
        angle = hours * np.pi / 6
        return 0.5 + radius * np.sin(angle), 0.5 - radius * np.cos(angle)

    for hour in range(1, 13):
        face.write(str(hour), *on_dial(hour, 0.38), 0.15, INK)
    for hours, length, thickness in ((10.17, 0.23, 0.045), (2, 0.33, 0.03)):
        face.line([(0.5, 0.5), on_dial(hours, length)], thickness, INK)
    return face.picture()


def keyboard() -> Array:
    """A laptop's keys and touchpad, on white to be tinted."""
    deck = np.ones((90, 128, 3))
    for row, column in product(range(5), range(13)):
        deck[6 + 9 * row : 14 + 9 * row, 6 + 9 * column : 14 + 9 * column] = 0.14
    deck[42:50, 33:86] = 0.14
    deck[58:85, 44:84] = 0.8
    return deck


def desktop() -> Array:
    """A computer's desktop with a window open."""
    view = np.repeat(np.linspace((20, 60, 160), (70, 175, 230), 80)[:, None], 128, axis=1)
    view[75:] = (30, 35, 50)
    view[12:60, 35:110] = 245
    view[12:17, 35:110] = 190
    for line, length in enumerate((55, 62, 45, 60, 35)):
        view[22 + 7 * line : 24 + 7 * line, 40 : 40 + length] = 130
    for icon, color in enumerate(((250, 200, 70), (240, 240, 240), (110, 210, 120))):
        view[7 + 15 * icon : 15 + 15 * icon, 6:15] = color
    return view / 255


def dark_screen() -> Array:
    """Black glass with a slanting reflection."""
    rows, columns = np.indices((32, 32))
    return np.multiply.outer(0.05 + 0.07 * (columns + 0.6 * rows < 22) + rows / 900, (1, 1, 1.15))


def broadcast() -> Array:
    """A football match on television."""
    view = Sheet(128, 72, (0.2, 0.62, 0.25))
    view.band(0, 0.22, (0.3, 0.35, 0.55))
    view.band(0.22, 0.3, (0.95, 0.8, 0.2))
    view.disc(0.5, 0.62, 0.14, PAPER, 2.4)
    view.disc(0.5, 0.62, 0.125, (0.2, 0.62, 0.25), 2.55)
    view.line([(0.5, 0.3), (0.5, 1)], 0.015, PAPER)
    for number, (x, y) in enumerate(np.random.default_rng(0).uniform((0.1, 0.4), 0.9, (10, 2))):
        view.block(x, y - 0.08, x + 0.02, y, (RED, PAPER)[number % 2])
    view.block(0.04, 0.05, 0.3, 0.17, INK)
    view.write("2 - 1", 0.17, 0.11, 0.12, PAPER)
    return view.picture()


def book_cover(color: Color, title: str) -> Array:
    """A cloth cover with a gilt border and a title, one word a line."""
    cover = Sheet(90, 128, color)
    cover.line([(0.08, 0.05), (0.92, 0.05), (0.92, 0.95), (0.08, 0.95), (0.08, 0.05)], 0.012, GILT)
    for line, word in enumerate(title.split()):
        cover.write(word, 0.5, 0.2 + 0.17 * line, 0.16, PAPER)
    cover.line([(0.3, 0.72), (0.7, 0.72)], 0.012, GILT)
    cover.write("A BOOK", 0.5, 0.83, 0.1, GILT)
    return cover.picture()


def page_edges() -> Array:
    """The cut edge of a block of pages."""
    edges = np.full((512, 4, 3), PAPER)
    edges[::2] = (0.84, 0.82, 0.75)
    return edges


def spines() -> Array:
    """The backs of sixteen books of equal width."""
    row = Sheet(128, 48, INK)
    for book, color in enumerate(np.random.default_rng(1).permutation(16) % len(_SPINES)):
        left, right = book / 16, (book + 0.85) / 16
        row.block(left, 0, right, 1, _SPINES[color])
        row.block(left, 0.1, right, 0.13, GILT)
        row.block(
            left + 0.018, 0.25, right - 0.018, 0.5 + 0.1 * (book % 3), (GILT, PAPER)[book % 2]
        )
    return row.picture()


def portrait(shirts: tuple[Color, Color]) -> Array:
    """A snapshot of two people out of doors."""
    photo = Sheet(48, 64, (0.55, 0.76, 0.95))
    photo.band(0.55, 1, (0.35, 0.6, 0.3))
    for (x, y), shirt in zip(((0.3, 0.42), (0.7, 0.48)), shirts, strict=True):
        photo.disc(x, y + 0.45, 0.34, shirt, 0.55)
        photo.disc(x, y - 0.03, 0.125, (0.28, 0.17, 0.1), 0.9)
        photo.disc(x, y + 0.02, 0.1, (0.9, 0.7, 0.56), 0.85)
    return photo.picture()


def world_map() -> Array:
    """Made-up continents, with ice at the poles."""
    height = noise(21, (5, 8), (64, 128)) + 0.35 * noise(22, (14, 26), (64, 128))
    colors = np.array([(0.2, 0.52, 0.85), (0.35, 0.66, 0.3), (0.88, 0.78, 0.42)])
    world: Array = colors[np.digitize(height, (0.2, 1.0))]
    world[:4] = world[-4:] = PAPER
    return world


def cube_face(seed: int) -> Array:
    """The six faces of a scrambled puzzle cube, side by side."""
    colors = (RED, PAPER, (0.1, 0.3, 0.85), (0.1, 0.7, 0.25), (1, 0.85, 0.1), (1, 0.5, 0.05))
    stickers = np.array(colors)[np.random.default_rng(seed).permutation(54).reshape(3, 18) % 6]
    sticker = np.pad(np.ones((10, 10)), 1, constant_values=0.05)
    return np.kron(stickers, sticker[..., None])


def radio_front(color: Color) -> Array:
    """A loudspeaker's grille beside a tuning scale."""
    front = Sheet(128, 80, color)
    front.block(0.06, 0.12, 0.52, 0.88, (0.85, 0.8, 0.68))
    for y in np.linspace(0.18, 0.8, 8):
        front.block(0.08, y, 0.5, y + 0.03, (0.25, 0.2, 0.15))
    front.block(0.57, 0.12, 0.95, 0.48, PAPER)
    front.write("FM", 0.76, 0.23, 0.17, INK)
    for x in np.linspace(0.6, 0.92, 9):
        front.line([(x, 0.35), (x, 0.45)], 0.012, INK)
    front.line([(0.68, 0.14), (0.68, 0.47)], 0.025, RED)
    return front.picture()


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
