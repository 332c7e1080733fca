"""Spheres that cover a robot's solids, as rows of x, y, z and radius."""

import numpy as np

from robomem.geometry import Array, transform

_CELL_M = 0.02, 0.065  # a solid is cut into cells about as wide as it is thin, within these limits
_MOST_CELLS = 6  # along its longest side, unless the limits need more


def covering(kind: str, halves: Array) -> Array:
    """One sphere round each cell of a solid that is centred on the origin.

    Args:
        halves: Of a "box", half of each side. Of a "cylinder" along z, its radius and half of its
            length. Of a "sphere", its radius.
    """
    if kind == "sphere":
        return np.array([[0, 0, 0, halves[0]]], float)
    sides = 2 * np.asarray(halves)[[0, 0, 1] if kind == "cylinder" else [0, 1, 2]]
    width = np.clip(max(sides.min(), sides.max() / _MOST_CELLS), *_CELL_M)
    counts = np.ceil(sides / width - 1e-6).astype(int).clip(1)
    cell = sides / counts
    centres = (np.argwhere(np.ones(counts)) + 0.5) * cell - sides / 2
    if kind == "cylinder":
        centres = centres[np.hypot(*np.maximum(np.abs(centres) - cell / 2, 0)[:, :2].T) < halves[0]]
    return np.column_stack([centres, np.full(len(centres), np.linalg.norm(cell) / 2)])


def placed(target_from_source: Array, spheres: Array) -> Array:
    return np.column_stack([transform(target_from_source, spheres[:, :3]), spheres[:, 3]])
