"""Where one cloud may lie on another when only "up" is shared: every heading is tried.

For each, the plans of the upright surfaces are correlated by FFT. Unlike local features, this
works among bare walls, and it finds every rival placing of a symmetric room.
"""

import numpy as np
from scipy import fft, ndimage

from robomem.geometry import Array, planar_pose, rigid, transform

_HEADINGS = 72
_CELLS = 128  # across the two plans together
_FINEST = 0.04  # metres
_STEP = 0.05  # metres of height
_UPRIGHT = 0.6  # the most that a normal may point up or down
_MOST = 8


def upright(cloud: Array) -> Array:
    """The part of a cloud (N, 6: points and normals) that a slide or a turn would displace."""
    part: Array = cloud[np.abs(cloud[:, 5]) < _UPRIGHT]
    return part


def placings(moving: Array, fixed: Array) -> list[Array]:
    """Distinct rough guesses at `fixed_from_moving`, best first, in the level frame."""
    walls, targets = upright(moving), upright(fixed)
    if min(len(walls), len(targets)) < 50:
        return []
    centre = np.append(walls[:, :2].mean(axis=0), 0)
    radius = np.linalg.norm(walls[:, :2] - centre[:2], axis=1).max()
    corner = targets[:, :2].min(axis=0) - radius
    cell = max(_FINEST, (np.ptp(targets[:, :2], axis=0).max() + 2 * radius) / (_CELLS - 2))
    bands, found = np.quantile(walls[:, 2], (1 / 3, 2 / 3)), []
    for rise in _rises(moving, fixed):
        spectrum = _spectrum(targets[:, :3] - (*corner, rise), targets[:, 3:], bands, cell)
        for heading in np.arange(_HEADINGS) * 2 * np.pi / _HEADINGS:
            turn = planar_pose(0, 0, heading) @ rigid(np.eye(3), -centre)
            turned = transform(turn, walls[:, :3]), walls[:, 3:] @ turn[:3, :3].T
            likeness = fft.ifft2((spectrum * _spectrum(*turned, bands, cell).conj()).sum(axis=0))
            likeness = ndimage.gaussian_filter(likeness.real, 0.8, mode="wrap")
            peaks = np.argwhere(likeness == ndimage.maximum_filter(likeness, 5, mode="wrap"))
            for peak in peaks[np.argsort(-likeness[tuple(peaks.T)], kind="stable")[:3]]:
                place = rigid(np.eye(3), (*(corner + peak * cell), rise))
                found.append((likeness[tuple(peak)], place @ turn))
    chosen: list[Array] = []
    for _, motion in sorted(found, key=lambda entry: -entry[0]):
        if all(gap(motion, other, walls[::20]) > max(3 * cell, radius / 6) for other in chosen):
            chosen.append(motion)
        if len(chosen) == _MOST:
            break
    return chosen


def gap(a: Array, b: Array, cloud: Array) -> float:
    """The mean metres between where two motions put a cloud."""
    return float(np.linalg.norm(transform(a - b, cloud[:, :3]), axis=1).mean())


def _rises(moving: Array, fixed: Array) -> list[float]:
    """The likeliest differences in height, from the floors and tops."""
    heights = [cloud[np.abs(cloud[:, 5]) > 0.9, 2] for cloud in (moving, fixed)]
    if not all(map(len, heights)):
        return [float(np.median(fixed[:, 2]) - np.median(moving[:, 2]))]
    own, other = (np.sqrt(np.bincount(((z - z.min()) / _STEP).astype(int))) for z in heights)
    likeness = np.correlate(other, own, "full")
    peaks = np.flatnonzero(likeness == ndimage.maximum_filter(likeness, 7))
    best = [i for i in peaks[np.argsort(-likeness[peaks])[:2]] if likeness[i] > 0.7 * max(likeness)]
    return [(i - len(own) + 1) * _STEP + heights[1].min() - heights[0].min() for i in best]


def _spectrum(points: Array, normals: Array, bands: Array, cell: float) -> Array:
    """Of a plan for each band of height, whose cells hold their mean normal as a complex number."""
    x, y = np.rint(points[:, :2] / cell).astype(int).T % _CELLS
    index, size = (np.searchsorted(bands, points[:, 2]) * _CELLS + x) * _CELLS + y, 3 * _CELLS**2
    east, north, count = (np.bincount(index, w, size) for w in (*normals[:, :2].T, None))
    plans = ((east + 1j * north) / (count + 1)).astype(np.complex64)
    spectrum: Array = fft.fft2(plans.reshape(3, _CELLS, _CELLS))
    return spectrum
