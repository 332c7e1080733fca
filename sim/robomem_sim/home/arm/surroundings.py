"""Adds the part of a scene that is near the robot to a MuJoCo spec of the robot."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import mujoco
import numpy as np

from robomem.geometry import Array
from robomem_sim.home import boxes
from robomem_sim.home.arm.kinematics import free_joint_position
from robomem_sim.home.arm.solids import pieces, thickened
from robomem_sim.home.modelling.model import Model
from robomem_sim.home.scene import Scene, Thing

# Kinds of geom, as MuJoCo's contact bits. The base's own collisions are found by `Obstacles`.
FIXED, LOOSE, LIMB, TRUNK = 1, 2, 4, 8
_MEETS = {FIXED: 0, LOOSE: FIXED | LOOSE, LIMB: FIXED | LOOSE | TRUNK, TRUNK: LOOSE}

HIGHEST_M = 1.9  # the gripper, with a thing in it, stays below this
FLOOR_M = 0.002  # what is lower than this is part of the floor's plane
OPEN_LEAF_M = 1.0  # how far a door may stand out from its furniture's bounds

_FIXED: WeakKeyDictionary[Thing | Model, tuple[list[Array], Array]] = WeakKeyDictionary()


class Surroundings:
    """The floor, the `loose` things as free bodies, and all else within `regions` fixed.

    A region is (x, y, radius).
    """

    def __init__(self, spec: Any, scene: Scene, loose: Sequence[Thing], regions: Array) -> None:
        self._spec, self._regions = spec, regions
        self._owned: list[tuple[Any, str]] = []
        for geom in spec.geoms:
            _mark(geom, TRUNK if geom.parent.name == "base" else LIMB)
        _mark(spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1)), FIXED)
        self._add_fixed(scene.shell, None)
        for thing in scene.things:
            if thing not in loose and within(thing.bounds, regions, slack=OPEN_LEAF_M):
                self._add_fixed(thing, thing.id)
        self.bodies = [self._add_loose(thing) for thing in loose]

    def compile(self) -> tuple[Any, list[str | None]]:
        """The `MjModel`, and each geom's thing id: None for the robot and the building."""
        model = self._spec.compile()
        owners: list[str | None] = [None] * model.ngeom
        for geom, owner in self._owned:
            owners[geom.id] = owner
        return model, owners

    def _add_fixed(self, source: Thing | Model, owner: str | None) -> None:
        if source not in _FIXED:
            solids = [thickened(points) for points in source.solids]
            _FIXED[source] = solids, np.array([boxes.around(points) for points in solids])
        solids, bounds = _FIXED[source]
        reachable = (bounds[:, 1, 2] > FLOOR_M) & (bounds[:, 0, 2] < HIGHEST_M)
        for index in np.flatnonzero(reachable & within(bounds, self._regions)):
            self._add(self._spec.worldbody, solids[index], FIXED, owner)

    def _add_loose(self, thing: Thing) -> Any:
        position = free_joint_position(thing.world_from_model)
        body = self._spec.worldbody.add_body(pos=position[:3], quat=position[3:])
        body.add_freejoint()
        hulls = pieces(thing.model)
        density = thing.model.mass / sum(piece.volume for piece in hulls)
        for piece in hulls:
            self._add(body, piece.vertices, LOOSE, thing.id).density = density
        return body

    def _add(self, body: Any, points: Array, kind: int, owner: str | None) -> Any:
        name = f"solid{len(self._spec.meshes)}"
        self._spec.add_mesh(name=name, uservert=points.ravel().tolist())
        geom = body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name)
        _mark(geom, kind)
        if owner is not None:
            self._owned.append((geom, owner))
        return geom


def within(bounds: Array, regions: Array, slack: float = 0.0) -> Array:
    """Whether boxes (..., 2, 3), seen from above, come within `slack` of any of the regions."""
    centres, low, high = regions[:, :2], bounds[..., :1, :2], bounds[..., 1:, :2]
    gaps = np.linalg.norm(np.clip(centres, low, high) - centres, axis=-1)
    return np.asarray((gaps <= regions[:, 2] + slack).any(axis=-1))


def _mark(geom: Any, kind: int) -> None:
    geom.contype, geom.conaffinity = kind, _MEETS[kind]
