"""Surfaces: wood, cloth, stone and skins. RGB from 0 to 1; the grey ones are made to be tinted."""

import cv2
import numpy as np

from robomem.geometry import Array
from robomem_sim.home.modelling.model import Color


def noise(seed: int, cells: tuple[int, int], shape: tuple[int, int]) -> Array:
    """Smooth noise, of deviation near 1, with this many (rows, columns) of blobs. It tiles."""
    coarse = np.random.default_rng(seed).standard_normal(cells, dtype=np.float32)
    rows, columns = np.indices(shape, dtype=np.float32)
    rows *= cells[0] / shape[0]
    columns *= cells[1] / shape[1]
    return cv2.remap(coarse, columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)


def wood() -> Array:
    """A square metre of grain, running along the rows."""
    shape = (512, 512)
    rings = np.sin(np.linspace(0, 56 * np.pi, 512)[:, None] + 3 * noise(1, (9, 2), shape))
    fibres = noise(2, (256, 10), shape)
    return _grey(0.88 + 0.035 * rings + 0.03 * fibres + 0.025 * noise(3, (14, 2), shape))


def fabric() -> Array:
    """A square metre of woven cloth."""
    shape = (256, 256)
    weave = noise(4, (256, 64), shape) + noise(5, (64, 256), shape)
    return _grey(0.9 + 0.03 * weave + 0.012 * noise(6, (8, 8), shape))


def stone() -> Array:
    """A square metre of speckled worktop."""
    shape = (128, 128)
    return _grey(0.9 + 0.035 * noise(13, shape, shape) + 0.025 * noise(14, (9, 9), shape))


def cushion_cover(pattern: int) -> Array:
    """Stripes, checks or diamonds for `pattern` 0, 1 or 2, darker towards the seams."""
    v, u = np.meshgrid(*[np.linspace(-1, 1, 64)] * 2)
    stripes, checks = np.cos(16 * v) > 0, (1.0 * (np.cos(13 * u) > 0) + (np.cos(13 * v) > 0)) / 2
    motif = (stripes, checks, np.cos(10 * u) + np.cos(10 * v) > 0)[pattern]
    return _grey((0.72 + 0.28 * motif) * (1 - 0.3 * np.maximum(u**4, v**4)))


def apple_skin(blush: Color) -> Array:
    """Streaks of a colour over yellow-green, which shows most round the stalk."""
    shape = (64, 128)
    bare = 0.05 * noise(11, (3, 40), shape) + np.linspace(1.0, -0.2, 64)[:, None] ** 3
    share = np.clip(bare + 0.14 * noise(15, (2, 4), shape), 0, 1)[..., None]
    return np.asarray((1 - share) * blush + share * (0.85, 0.8, 0.3))


def peel() -> Array:
    """The pits in a fruit's skin, darker underneath."""
    shape = (48, 96)
    return _grey(np.linspace(1, 0.8, 48)[:, None] + 0.03 * noise(16, shape, shape))


def pineapple_skin() -> Array:
    """Golden diamonds with dark furrows between them."""
    rows, columns = np.indices((64, 128)) * np.pi / 12.8
    eyes = np.abs(np.sin(columns + 1.2 * rows) * np.sin(columns - 1.2 * rows))[..., None] ** 0.6
    return np.asarray((1 - eyes) * (0.25, 0.2, 0.06) + eyes * (0.92, 0.66, 0.18))


def crust() -> Array:
    """A loaf along the columns: browner on top, where it is slashed."""
    v, u = np.meshgrid(*[np.linspace(-1, 1, 64)] * 2, indexing="ij")
    slashes = np.clip(3 * (np.cos(15 * (u + 0.18 * v)) - 0.3 - 1.6 * v**2 - 0.8 * u**4), 0, 1)
    pale = np.clip(slashes + 0.5 * v**4 + 0.07 * noise(17, (24, 24), (64, 64)), 0, 1)[..., None]
    return np.asarray((1 - pale) * (0.68, 0.38, 0.14) + pale * (0.96, 0.84, 0.6))


def fur() -> Array:
    """Short plush."""
    return _grey(0.88 + 0.06 * noise(18, (24, 32), (48, 48)))


def pores() -> Array:
    """The holes in a sponge."""
    return _grey(1 - 0.25 * (noise(19, (18, 28), (36, 56)) > 1))


def football() -> Array:
    """Black pentagons and white hexagons, by latitude and longitude."""
    golden = (1 + 5**0.5) / 2
    signs = [(a, b) for a in (-1, 1) for b in (-1, 1)]
    black = [np.roll((0, a, b * golden), i) for a, b in signs for i in range(3)]
    white = [np.roll((0, a * golden, b / golden), i) for a, b in signs for i in range(3)]
    white += [np.array((a, b, c)) for a, b in signs for c in (-1, 1)]
    centres = np.array([*black, *white])
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    centres[:12] *= 0.975  # pentagons are the smaller panels
    down, around = np.indices((96, 192)) * np.pi / 96
    rays = np.stack(
        [np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)], -1
    )
    nearness = rays @ centres.T
    second, first = np.moveaxis(np.sort(nearness)[..., -2:], -1, 0)
    return _grey(np.where(nearness.argmax(axis=-1) < 12, 0.1, 1 - 0.45 * (first - second < 0.014)))


def banana_skin() -> Array:
    """Yellow with a few freckles and ridges, green at the stalk and brown at both tips."""
    skin = np.full((128, 64, 3), (0.98, 0.82, 0.2))
    skin[:, ::13] *= 0.88
    skin[noise(12, (64, 32), (128, 64)) > 2.4] = (0.6, 0.4, 0.12)
    skin[:18] = (0.68, 0.68, 0.2)
    skin[:5] = skin[-6:] = (0.25, 0.17, 0.08)
    return cv2.blur(skin, (2, 2))


def leaf_veins() -> Array:
    """A leaf along the columns, with a pale midrib and side veins."""
    rows, columns = np.indices((64, 64))
    out = np.abs(columns - 31.5)
    return _grey(0.74 + 0.26 * (out < 1.5) + 0.12 * ((rows - 0.5 * out) % 9 < 1))


def cactus_ribs() -> Array:
    """Green ribs along the columns, dotted with pale spines."""
    ribs = 0.72 + 0.28 * np.cos(np.arange(128) * 2 * np.pi / 16)
    skin = np.tile(ribs[:, None] * (0.3, 0.58, 0.28), (128, 1, 1))
    for row in range(3):
        skin[row::10, ::16] = skin[row::10, 1::16] = (0.95, 0.93, 0.75)
    return skin


def _grey(values: Array) -> Array:
    return np.repeat(values[..., None], 3, axis=-1)
