"""Comparing colours in 8-bit Lab."""

import numpy as np

from robomem.geometry import Array

WELL_LIT = 30, 240  # the lightness between which colours can be told apart
_BLACK, _WEIGHTS = (0, 128, 128), (0.5, 1, 1)  # lightness counts half, as shade varies
_VIVID = 0.3  # the share of a thing that gives its accent
_LIGHT = 1.7  # the most times by which another light makes a colour paler or deeper


def color_gap(a: Array, b: Array) -> Array:
    """The distance between colours (..., 3)."""
    return np.asarray(np.linalg.norm(np.subtract(a, b, dtype=float) * _WEIGHTS, axis=-1))


def accent(colors: Array) -> Array:
    """The middle of the most colourful of colours (N, 3).

    The median of a red bowl that is white inside depends on the view. This does not.
    """
    chroma = np.linalg.norm(colors[:, 1:] - np.array(_BLACK[1:], float), axis=1)
    return np.asarray(np.median(colors[chroma >= np.quantile(chroma, 1 - _VIVID)], axis=0))


def gap_in_any_light(a: Array, b: Array) -> Array:
    """The least `color_gap` between colours (..., 3) that a change of light could leave."""
    u, v = (np.subtract(color, _BLACK, dtype=float) * _WEIGHTS for color in (a, b))
    lengths = np.linalg.norm(u, axis=-1, keepdims=True), np.linalg.norm(v, axis=-1, keepdims=True)
    gain = np.sqrt(((lengths[1] + 1) / (lengths[0] + 1)).clip(1 / _LIGHT, _LIGHT))
    return np.asarray(np.linalg.norm(u * gain - v / gain, axis=-1))
