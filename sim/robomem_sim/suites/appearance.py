"""What a thing in the built-in home is mostly made of, and its colour where it has just one."""

import colorsys
from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np

from robomem.geometry import Array
from robomem_sim.home.catalog import palette
from robomem_sim.home.modelling import textures
from robomem_sim.home.modelling.model import Material, Model, merged

MATERIALS = "wood", "fabric", "metal"
_COLORS = dict(zip(palette.BRIGHT, ("red", "blue", "green", "yellow", "orange"), strict=False))
_HUES = {  # degrees
    "red": (-15, 10),
    "orange": (22, 38),
    "yellow": (45, 62),
    "green": (80, 150),
    "blue": (200, 240),
}
_MOST = 0.7  # of its surface


def material_of(model: Model) -> str | None:
    def name(material: Material) -> str | None:
        if material in (palette.STEEL, palette.BRASS):
            return "metal"
        grains: dict[object, str] = {textures.wood: "wood", textures.fabric: "fabric"}
        return grains.get(material.texture)

    return _most(model, name)


def color_of(model: Model) -> str | None:
    return _most(model, lambda material: None if material.texture else _COLORS.get(material.color))


def hue_of(model: Model) -> str | None:
    """The name of its colour, patterned or not, if that is a strong and a clear one."""

    def name(material: Material) -> str | None:
        skin = material.texture
        blushes = isinstance(skin, partial) and skin.func is textures.apple_skin
        color = skin.args[0] if isinstance(skin, partial) and blushes else _tint(material)
        hue, saturation, value = colorsys.rgb_to_hsv(*color)
        degrees = (hue * 360 + 30) % 360 - 30
        strong = saturation > 0.55 and value > 0.5
        return next((n for n, (a, b) in _HUES.items() if strong and a < degrees < b), None)

    return _most(model, name)


def _tint(material: Material) -> Array:
    """Its usual colour, as a banana has its yellow from its texture."""
    texture = np.atleast_3d(material.texture()) if material.texture else np.ones((1, 1, 1))
    return np.asarray(np.median(texture, axis=(0, 1)) * material.color)


def _most(model: Model, name: Callable[[Material], str | None]) -> str | None:
    areas: Counter[str | None] = Counter()
    for material, meshes in merged(model.parts, *(leaf.parts for leaf in model.leaves)).items():
        for mesh in meshes:
            a, b, c = mesh.vertices[mesh.faces.T]
            areas[name(material)] += np.linalg.norm(np.cross(b - a, c - a), axis=1).sum()
    ((most, area),) = areas.most_common(1)
    return most if area >= _MOST * areas.total() else None
