"""Convex pieces as physics needs them: few vertices, some thickness, and a share of the mass."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy.spatial import ConvexHull

from robomem.geometry import Array
from robomem_sim.home.modelling.model import Model

MIN_THICKNESS_M = 0.001

_PIECES: WeakKeyDictionary[Model, list["Piece"]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Piece:
    """A convex hull: its triangles (M, 3, 3), and their planes (M, 4), negative inside."""

    vertices: Array
    triangles: Array
    planes: Array
    volume: float
    centre: Array


def thickened(points: Array) -> Array:
    """The same points, or two layers of them if they are flat, as a sheet has no hull."""
    centred = points - points.mean(axis=0)
    normal = np.linalg.eigh(centred.T @ centred)[1][:, 0]
    if np.ptp(centred @ normal) >= MIN_THICKNESS_M:
        return points
    return np.concatenate([points + side * MIN_THICKNESS_M / 2 * normal for side in (-1, 1)])


def pieces(model: Model) -> list[Piece]:
    """The hulls of a model's solids, in its own frame."""
    if model not in _PIECES:
        _PIECES[model] = [_piece(thickened(points)) for points in model.solids]
    return _PIECES[model]


def centre_of_mass(model: Model) -> Array:
    """In the model's frame, for an even density."""
    hulls = pieces(model)
    return np.average([p.centre for p in hulls], axis=0, weights=[p.volume for p in hulls])


def _piece(points: Array) -> Piece:
    hull = ConvexHull(points)
    vertices, triangles = points[hull.vertices], points[hull.simplices]
    inside = vertices.mean(axis=0)
    volumes = np.abs(np.linalg.det(triangles - inside))
    centre = np.average((triangles.sum(axis=1) + inside) / 4, axis=0, weights=volumes)
    return Piece(vertices, triangles, hull.equations, hull.volume, centre)
