"""The colours and materials that things share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import ParamSpec, TypeVar

from numpy.random import Generator

from robomem.geometry import Array
from robomem_sim.home.modelling import textures
from robomem_sim.home.modelling.model import Color, Material

_T = TypeVar("_T")
_P = ParamSpec("_P")

BRIGHT: Sequence[Color] = (
    (0.8, 0.13, 0.12),
    (0.14, 0.32, 0.75),
    (0.15, 0.55, 0.3),
    (0.96, 0.74, 0.14),
    (0.92, 0.42, 0.1),
    (0.1, 0.56, 0.62),
)
CLOTH: Sequence[Color] = (
    (0.3, 0.42, 0.6),
    (0.52, 0.54, 0.57),
    (0.32, 0.5, 0.42),
    (0.66, 0.32, 0.26),
    (0.78, 0.62, 0.3),
    (0.45, 0.33, 0.27),
)

OAK = Material((0.84, 0.64, 0.41), textures.wood)
PINE = Material((0.95, 0.8, 0.57), textures.wood)
CHERRY = Material((0.68, 0.38, 0.22), textures.wood)
WALNUT = Material((0.47, 0.31, 0.2), textures.wood)
WOODS = (OAK, PINE, CHERRY, WALNUT)
WHITE_PAINT = Material((0.94, 0.94, 0.92), glow=0.15)
PAINTS = (
    WHITE_PAINT,
    Material((0.42, 0.45, 0.49)),
    Material((0.55, 0.65, 0.57)),
    Material((0.3, 0.4, 0.54)),
)
PORCELAIN = Material((0.97, 0.96, 0.93), gloss=0.5)
STEEL = Material((0.72, 0.73, 0.76), gloss=0.8)
BRASS = Material((0.8, 0.64, 0.3), gloss=0.8)
BLACK = Material((0.09, 0.09, 0.1), gloss=0.2)
BARK = Material((0.3, 0.2, 0.11))
FOLIAGE = Material((0.27, 0.6, 0.24), textures.leaf_veins, gloss=0.15, glow=0.1)


def pick(rng: Generator, choices: Sequence[_T]) -> _T:
    """One of the choices, with its type intact."""
    return choices[int(rng.integers(len(choices)))]


def glaze(rng: Generator) -> Material:
    """A glossy, bright colour."""
    return Material(pick(rng, BRIGHT), gloss=0.6)


def cloth(rng: Generator) -> Material:
    """A woven, muted colour."""
    return Material(pick(rng, CLOTH), textures.fabric)


def shaded(material: Material, light: float) -> Material:
    """The same material where only this share of the light arrives: the renderer has no shadows."""
    red, green, blue = material.color
    return replace(material, color=(light * red, light * green, light * blue))


def printed(paint: Callable[_P, Array], *args: _P.args, **kwargs: _P.kwargs) -> Material:
    """A print, painted only when it is first drawn. It glows a little, as white paper seems to."""
    return Material(texture=partial(paint, *args, **kwargs), glow=0.1)
