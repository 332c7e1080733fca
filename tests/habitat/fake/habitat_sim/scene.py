"""A semantic scene, with the gaps that upstream's lists have."""

from types import SimpleNamespace

import numpy as np
from magnum import Range3D, Vector2, Vector3, Vector4


def _category(index, name):
    return name and SimpleNamespace(index=lambda mapping="": index, name=lambda mapping="": name)


def _object(part):
    """Its box is turned a quarter about y, so its own x and z are the world's z and x."""
    low, high = np.array(part["bounds"])
    obb = SimpleNamespace(
        center=Vector3(((low + high) / 2).tolist()),
        half_extents=Vector3(((high - low)[::-1] / 2).tolist()),
        rotation=Vector4(0, 0.5**0.5, 0, 0.5**0.5),
    )
    return SimpleNamespace(semantic_id=part["id"], obb=obb, category=_category(0, part.get("name")))


def _region(entry):
    return SimpleNamespace(
        id=entry["id"],
        category=_category(0, entry.get("name")),
        aabb=Range3D(*entry["bounds"]),
        poly_loop_points=[Vector2(x, z) for x, z in entry.get("loop", [])],
    )


def _semantic_scene(scene):
    if "regions" not in scene:
        return None
    return SimpleNamespace(
        categories=[None, *(_category(*pair) for pair in scene["categories"])],
        objects=[None, *(_object(part) for part in scene["stage"] if "id" in part)],
        regions=[_region(entry) for entry in scene["regions"]],
    )
