"""What a thing in the built-in home is mostly made of, and its colour where it has just one."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from robomem_sim.home.catalog import palette
from robomem_sim.home.modelling import textures
from robomem_sim.home.modelling.model import Material, Model, merged

MATERIALS = "wood", "fabric", "metal"
_COLORS = dict(zip(palette.BRIGHT, ("red", "blue", "green", "yellow", "orange"), strict=False))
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


def _most(model: Model, name: Callable[[Material], str | None]) -> str | None:
    areas: Counter[str | None] = Counter()
    for material, meshes in merged(model.parts, *(leaf.parts for leaf in model.leaves)).items():
        for mesh in meshes:
            a, b, c = mesh.vertices[mesh.faces.T]
            areas[name(material)] += np.linalg.norm(np.cross(b - a, c - a), axis=1).sum()
    ((most, area),) = areas.most_common(1)
    return most if area >= _MOST * areas.total() else None
