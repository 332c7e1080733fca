"""Triangle meshes from a few numbers: boxes, and lathed, swept, lofted and extruded outlines."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import TypeAlias

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from robomem.geometry import Array

Points: TypeAlias = Array | Sequence[Sequence[float]]

CREASE_RAD = np.radians(50)  # a sharper bend in a lathed profile is shaded as an edge
POINT_M = 1e-5  # a ring this small is a point, yet still has a direction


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
        rotation = _rotation(axis, degrees).T
        return replace(self, vertices=self.vertices @ rotation, normals=self.normals @ rotation)

    def scaled(self, x: float, y: float, z: float) -> "Mesh":
        """Stretched by positive factors."""
        factors = np.array([x, y, z])
        return replace(
            self, vertices=self.vertices * factors, normals=_unit(self.normals / factors)
        )

    def printed(self, across: int = 0, up: int = 2) -> "Mesh":
        """With a whole texture projected flat onto it, upright along these two axes."""
        flat = self.vertices[:, [across, up]] * (1, -1)
        return replace(self, uv=(flat - flat.min(axis=0)) / np.ptp(flat, axis=0))

    def tiled(self, across: float, down: float) -> "Mesh":
        """With its texture repeated this many times as often."""
        return replace(self, uv=self.uv * (across, down))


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


@lru_cache(maxsize=256)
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


def both_sides(mesh: Mesh) -> list[Mesh]:
    """A mesh, and its copy half a turn round the z axis."""
    return [mesh, mesh.turned("z", 180)]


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


def sleeve(radius: float, bottom: float, top: float, sides: int = 16) -> Mesh:
    """A label for a cylinder of this radius. It shows its texture three times, once in front."""
    mesh = lathe([(radius + 0.0005, bottom), (radius + 0.0005, top)], sides)
    return mesh.tiled(3, 1)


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


def oval(
    width: float, depth: float, z: float, squareness: float = 2, y: float = 0, sides: int = 16
) -> Array:
    """A level, closed ring for `loft`: an ellipse, or nearer a rectangle as `squareness` grows."""
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    circle = np.round([-np.sin(angles), np.cos(angles)], 9)
    across, along = np.sign(circle) * np.abs(circle) ** (2 / squareness)
    return _stack(across * max(width, POINT_M) / 2, along * max(depth, POINT_M) / 2 + y, z)


def loft(rings: Sequence[Array]) -> Mesh:
    """A smooth skin over closed rings, ordered and textured as a lathed profile is.

    A ring given twice is shaded as an edge, and one of no size closes the end.
    """
    points = np.array(rings)
    round_ring = _unit(np.diff(points, axis=1))
    round_ring = np.concatenate([round_ring[:, -1:], round_ring, round_ring[:, :1]], axis=1)
    upward = np.pad(_unit(np.diff(points, axis=0)), ((1, 1), (0, 0), (0, 0)))
    normals = np.cross(round_ring[:, 1:] + round_ring[:, :-1], upward[1:] + upward[:-1])
    u, v = _distances(points.mean(axis=0)), _distances(points[:, 0])[:, None]
    return _grid(points, normals, _stack(u / u[-1], 1 - v / v[-1]))


def extrude(outline: Points, depth: float) -> Mesh:
    """A prism centred on y = 0, from a convex outline of (x, z) points that runs anticlockwise."""
    corners = np.asarray(outline, dtype=float)
    closed = np.vstack([corners, corners[:1]])
    outward = np.repeat(_unit(np.diff(closed, axis=0))[:, ::-1] * (1, -1), 2, axis=0)
    rim, fan = np.repeat(closed, 2, axis=0)[1:-1], np.array([corners, 0 * corners + corners[0]])
    ends = np.array([[-depth / 2], [depth / 2]])
    wall = _stack(rim[:, 0], ends, rim[:, 1])
    meshes = [_grid(wall, _stack(outward[:, 0], 0 * ends, outward[:, 1]), wall[..., [0, 2]])]
    for y in ends[:, 0]:
        meshes.append(
            _grid(_stack(fan[..., 0], y, fan[..., 1]), _stack(0 * fan[..., 0], y, 0), fan)
        )
    return join(meshes)


def pillow(width: float, height: float, thickness: float) -> Mesh:
    """A plump cushion with pointed corners, standing on the x axis and facing -y."""
    u, v = np.meshgrid(*[np.array([-1, -0.8, -0.35, 0.35, 0.8, 1])] * 2)
    x, z = u * (0.88 + 0.12 * v**2) * width / 2, (1 + v * (0.88 + 0.12 * u**2)) * height / 2
    bulge = np.sqrt((1 - u**2) * (1 - v**2)) * thickness / 2
    uv = _stack(u + 1, 1 - v) / 2
    return join([_grid(_stack(x, s * bulge, z), _stack(u**3, s, v**3), uv) for s in (-1, 1)])


def leaf(length: float, width: float, droop: float = 0.3) -> Mesh:
    """A pointed, two-sided leaf along +x, folded on its midrib; its tip sags by `droop` lengths."""
    v = np.linspace(0, 1, 5)[:, None]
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
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-30))


@lru_cache(maxsize=256)
def _rotation(axis: str, degrees: float) -> Array:
    return np.asarray(Rotation.from_euler(axis, degrees, degrees=True).as_matrix())


def _distances(points: Array) -> Array:
    return np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])
