"""Small flat patches in a depth image, and the way that each faces."""

import numpy as np

from robomem.frame import Intrinsics
from robomem.geometry import Array

CELLS = 16  # patches along the picture's longer side
CELL_SAMPLES = 16  # readings along a patch's side, at least, where the picture has that many
MIN_READINGS = 10  # in a patch
NORMAL_NOISE = np.radians(8)  # a patch this rough counts half


def flat_patches(depth: Array, camera: Intrinsics) -> tuple[Array, Array, Array]:
    """Each patch's centre (N, 3), its unit normal towards the camera (N, 3), and a weight (N,)
    that falls from 1 as it gets rougher.

    On a plane, inverse depth is linear in the pixel's ray. Fitting that line is unbiased under
    noise along the rays, which is the noise that depth cameras have, and it passes over holes.
    """
    step = max(1, max(depth.shape) // (CELLS * CELL_SAMPLES))
    x = (np.arange(0, depth.shape[1], step) - camera.cx) / camera.fx
    y = (np.arange(0, depth.shape[0], step)[:, None] - camera.cy) / camera.fy
    grid = np.stack(np.broadcast_arrays(x, y, 1.0, depth[::step, ::step]), axis=-1)
    side = max(4, max(grid.shape[:2]) // CELLS)
    high, wide = grid.shape[0] // side, grid.shape[1] // side
    cells = grid[: high * side, : wide * side].reshape(high, side, wide, side, 4)
    cells = cells.swapaxes(1, 2).reshape(-1, side * side, 4)
    cells = cells[(cells[..., 3] > 0).sum(axis=1) >= MIN_READINGS]

    valid = cells[..., 3:] > 0
    count = valid.sum(axis=1)
    rays = cells[..., :3] * valid
    inverse = valid / np.where(valid, cells[..., 3:], 1.0)
    moments = rays.swapaxes(1, 2) @ rays
    planes = np.linalg.solve(moments + 1e-12 * np.eye(3), rays.swapaxes(1, 2) @ inverse)
    residual = np.sqrt(((rays @ planes - inverse) ** 2).sum(axis=1) / count)[:, 0]

    centre = rays.sum(axis=1) / count
    spread = moments[:, :2, :2] / count[..., None] - centre[:, :2, None] * centre[:, None, :2]
    narrowest = np.sqrt(np.maximum(np.linalg.eigvalsh(spread)[:, 0], 1e-18))
    length = np.linalg.norm(planes[..., 0], axis=1)
    roughness = residual / (length * narrowest)  # radians
    weights = (narrowest > 1e-4) / (1 + (roughness / NORMAL_NOISE) ** 2)
    return centre * count / inverse.sum(axis=1), -planes[..., 0] / length[:, None], weights
