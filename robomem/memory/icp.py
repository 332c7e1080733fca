"""The small rigid motion that lays scans on others: point-to-plane ICP."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from robomem.geometry import Array, rigid, transform
from robomem.memory.fit import Scan

COARSE = (0.6, 0.5, 0.4, 0.3, 0.25, 0.2, 0.15, 0.12, 0.1)  # metres within which points pair
FINE = (0.2, 0.15, 0.1, 0.1, 0.08, 0.08)
_NORMAL = 0.4  # metres that a right angle between two normals counts for, roughly
_DAMPING = 0.004  # directions that a smaller share of the pairs constrains hardly move
_NOISE = 0.004  # metres


class Icp:
    """Along a direction that the surfaces leave free, such as along one wall, it stays put."""

    def __init__(self, moving: Sequence[Scan], fixed: Sequence[Scan], most: int = 500) -> None:
        self._points, self._normals = surface(moving, most)
        self._targets, self._target_normals = surface(fixed, 6 * most)
        self._tree = KDTree(np.hstack([self._targets, _NORMAL * self._target_normals]))

    def refine(self, motion: Array, freedom: int, reaches: Sequence[float]) -> Array:
        """One step a reach. A `freedom` of 3 shifts, 4 also turns about the vertical, 6 tilts."""
        for reach in reaches:
            points, normals, errors = self._pair(motion, reach)
            if len(points) < 12:
                break
            weights = 1 / (1 + (2 * errors / reach) ** 2) ** 2
            centre = points.mean(axis=0)
            # The turn's columns are z, y, x, so that each freedom is the first so many.
            slopes = np.hstack([normals, np.cross(points - centre, normals)[:, ::-1]])[:, :freedom]
            weighted, step = slopes.T * weights / weights.sum(), np.zeros(6)
            step[:freedom] = np.linalg.solve(
                weighted @ slopes + _DAMPING * np.eye(freedom), weighted @ errors
            )
            turn = Rotation.from_rotvec(step[:2:-1]).as_matrix()
            motion = rigid(turn, centre + step[:3] - turn @ centre) @ motion
        return motion

    def error(self, motion: Array) -> float:
        """The mean metres between the paired surfaces, and a few that no sensor gets below."""
        errors = self._pair(motion, FINE[-1])[2]
        return float(np.abs(errors).mean()) + _NOISE if len(errors) else np.inf

    def _pair(self, motion: Array, reach: float) -> tuple[Array, Array, Array]:
        """The moved points that have a partner, their normals, and the gap along each."""
        points, normals = transform(motion, self._points), self._normals @ motion[:3, :3].T
        gaps, nearest = self._tree.query(
            np.hstack([points, _NORMAL * normals]), distance_upper_bound=reach + 0.1
        )
        paired = np.isfinite(gaps)
        points, nearest = points[paired], nearest[paired]
        normals = normals[paired] + self._target_normals[nearest]
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9
        return points, normals, np.sum((self._targets[nearest] - points) * normals, axis=1)


def surface(scans: Sequence[Scan], most: int) -> tuple[Array, Array]:
    """Evenly chosen points that have normals, and those normals."""
    points, normals = np.vstack([s.points for s in scans]), np.vstack([s.normals for s in scans])
    smooth = np.flatnonzero(normals.any(axis=1))
    chosen = smooth[np.linspace(0, len(smooth) - 1, min(most, len(smooth))).astype(int)]
    return points[chosen], normals[chosen]
