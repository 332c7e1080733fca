"""Triangle meshes from a few numbers: boxes, lathed profiles, swept tubes and sheets. In metres."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import TypeAlias

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from robomem.geometry import Array

Points: TypeAlias = Array | Sequence[Sequence[float]]

CREASE_RAD = np.radians(50)  # a sharper bend in a lathed profile is shaded as an edge


@dataclass(frozen=True, eq=False)
class Mesh:
    """Vertices (N, 3) with their normals (N, 3) and texture coordinates (N, 2); faces (M, 3)."""

    vertices: Array
    normals: Array
    uv: Array
    faces: Array

    def at(self, x: float = 0, y: float = 0, z: float = 0) -> "Mesh":
        """Moved by this much."""
        return replace(self, vertices=self.vertices + np.array([x, y, z]))

    def turned(self, axis: str, degrees: float) -> "Mesh":
        """Rotated about the origin's x, y or z axis."""
        rotation = Rotation.from_euler(axis, degrees, degrees=True).as_matrix().T
        return replace(self, vertices=self.vertices @ rotation, normals=self.normals @ rotation)

    def scaled(self, x: float, y: float, z: float) -> "Mesh":
        """Stretched by positive factors."""
        factors = np.array([x, y, z])
        return replace(
            self, vertices=self.vertices * factors, normals=_unit(self.normals / factors)
        )


def join(meshes: Sequence[Mesh]) -> Mesh:
    """Several meshes as one."""
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes[:-1])])
    return Mesh(
        np.concatenate([mesh.vertices for mesh in meshes]),
        np.concatenate([mesh.normals for mesh in meshes]),
        np.concatenate([mesh.uv for mesh in meshes]),
        np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts, strict=True)]),
    )


def curve(points: Points, samples: int = 14) -> Array:
    """Evenly spaced samples of the smooth curve through some points."""
    knots = np.asarray(points, dtype=float)
    along = _distances(knots)
    return np.asarray(CubicSpline(along, knots)(np.linspace(0, along[-1], samples)))


def box(width: float, depth: float, height: float, rounding: float = 0.0) -> Mesh:
    """A box centred on the z axis and standing on z = 0, its edges rounded to this radius.

    A texture repeats every metre, with its rows along each face's longer side, as grain runs.
    """
    half = np.array([width, depth, height]) / 2
    core = half - rounding
    # Each face is a grid on the core box, pushed out along its normals.
    lean = np.array([-1.0, 0, 0, 1] if rounding else [0.0, 0])
    side = np.repeat([-1, 1], len(lean) // 2)
    sides = []
    for axis, sign in product(range(3), (-1, 1)):
        short, long = sorted({0, 1, 2} - {axis}, key=lambda other: half[other])
        points, normals = np.empty((2, len(lean), len(lean), 3))
        points[..., axis], normals[..., axis] = sign * core[axis], sign
        points[..., long], normals[..., long] = side * core[long], lean
        points[..., short], normals[..., short] = side[:, None] * core[short], lean[:, None]
        points += rounding * _unit(normals)
        sides.append(_grid(points, normals, points[..., [long, short]]))
    return join(sides).at(z=height / 2)


def panel(width: float, height: float) -> Mesh:
    """A rectangle standing on the x axis and facing -y, which shows a whole texture upright."""
    u, v = np.meshgrid([0.0, 1.0], [0.0, 1.0])
    points = np.stack([(u - 0.5) * width, 0 * u, (1 - v) * height], axis=-1)
    return _grid(points, np.broadcast_to([0, -1.0, 0], points.shape), np.stack([u, v], axis=-1))


def lathe(profile: Points, sides: int = 24) -> Mesh:
    """The surface of a (radius, z) profile turned about the z axis.

    The profile runs from the bottom up the outside, and down the inside if there is one.
    A texture wraps round once, with its middle facing -y and its last row at the profile's start.
    """
    points = np.asarray(profile, dtype=float)
    along = _distances(points)
    outward = _unit(np.diff(points, axis=0))[:, ::-1] * (1, -1)
    rings = []
    for i in range(len(points)):
        below, above = outward[max(i - 1, 0)], outward[min(i, len(outward) - 1)]
        normals = [below, above] if below @ above < np.cos(CREASE_RAD) else [below + above]
        rings += [(*points[i], *normal, 1 - along[i] / along[-1]) for normal in normals]
    radius, z, radial, upward, v = np.array(rings).T[..., None]
    u = np.linspace(0, 1, sides + 1)
    x, y = -np.sin(2 * np.pi * u), np.cos(2 * np.pi * u)
    return _grid(
        _stack(radius * x, radius * y, z), _stack(radial * x, radial * y, upward), _stack(u, v)
    )


def cylinder(radius: float, height: float, top: float | None = None, sides: int = 16) -> Mesh:
    """A closed cylinder standing on z = 0; tapered, if `top` gives another radius there."""
    return lathe([(0, 0), (radius, 0), (top or radius, height), (0, height)], sides)


def ball(radius: float, sides: int = 12) -> Mesh:
    """A sphere centred on the origin."""
    angles = np.linspace(0, np.pi, sides // 2 + 2)
    return lathe(radius * _stack(np.sin(angles), -np.cos(angles)), sides)


def sweep(path: Points, radii: float | Sequence[float], sides: int = 8) -> Mesh:
    """An open tube along a path of (x, z) points in the plane y = 0.

    Several radii are spread evenly along it. A texture's rows run round it.
    """
    points = np.asarray(path, dtype=float)
    v = np.linspace(0, 1, len(points))[:, None]
    radius = np.interp(v, np.linspace(0, 1, np.size(radii)), np.atleast_1d(radii))
    dx, dz = _unit(np.gradient(points, axis=0)).T[..., None]
    u = np.linspace(0, 1, sides + 1)
    cos, sin = np.cos(2 * np.pi * u), np.sin(2 * np.pi * u)
    normals = _stack(-dz * cos, sin, dx * cos)
    centres = _stack(points[:, :1], 0, points[:, 1:])
    return _grid(centres + radius[..., None] * normals, normals, _stack(u, v))


def leaf(length: float, width: float, droop: float = 0.3) -> Mesh:
    """A pointed, two-sided leaf along +x, folded on its midrib; its tip sags by `droop` lengths."""
    v = np.linspace(0, 1, 8)[:, None]
    across = np.array([-0.5, 0, 0.5])
    y = across * width * (0.02 + np.sin(np.pi * v**0.8))
    points = _stack(v * length, y, 0.35 * np.abs(y) - droop * length * v**2)
    normals = _stack(2 * droop * v, -0.7 * across, 1)
    uv = _stack(across + 0.5, v)
    return join([_grid(points, normals, uv), _grid(points, -normals, uv)])


def _grid(points: Array, normals: Array, uv: Array) -> Mesh:
    """Triangles over a (rows, columns) grid of points, wound to face the way the normals do."""
    index = np.arange(points[..., 0].size).reshape(points.shape[:2])
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    faces = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    vertices, normals = points.reshape(-1, 3), _unit(normals.reshape(-1, 3))
    first, second, third = vertices[faces.T]
    facing = (np.cross(second - first, third - first) * normals[faces].sum(axis=1)).sum(axis=1)
    faces = np.where(facing[:, None] < 0, faces[:, ::-1], faces)
    # Poles and creases leave triangles with no area.
    return Mesh(vertices, normals, uv.reshape(-1, 2), faces[np.abs(facing) > 1e-12])


def _stack(*coordinates: Array | float) -> Array:
    return np.stack(np.broadcast_arrays(*coordinates), axis=-1)


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def _distances(points: Array) -> Array:
    return np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])
