"""The upright faces of a boxy thing, from points that may also hold an open door or drawer."""

from dataclasses import dataclass

import numpy as np

from robomem.geometry import Array, invert, planar_pose, transform

_SLAB = 0.06  # metres of thickness that hold a front, its frame and the error of its points
_SMALLEST = 0.15  # metres along a side of anything with a door
_TOP = 0.025  # metres of thickness that hold a top
_BINS, _SAMPLES = 8, 12  # along each side of a face


@dataclass(frozen=True, eq=False)
class Face:
    """A rectangle in the plane x = 0 of its own frame: x points out, y along it and z up."""

    face_from_level: Array
    low: Array
    """The least y and z."""
    high: Array
    depth: float
    """Metres of the thing behind it, as far as that is known."""

    @property
    def width(self) -> float:
        return float(self.high[0] - self.low[0])

    @property
    def height(self) -> float:
        return float(self.high[1] - self.low[1])

    def local(self, points: Array) -> Array:
        return transform(self.face_from_level.astype(points.dtype), points)

    def samples(self) -> Array:
        """Level-frame points spread over it, clear of its rim."""
        inset = 0.08 * (self.high - self.low)
        y, z = np.meshgrid(*np.linspace(self.low + inset, self.high - inset, _SAMPLES).T)
        grid = np.column_stack([np.zeros(y.size), y.ravel(), z.ravel()])
        return transform(invert(self.face_from_level), grid)


def faces(points: Array) -> list[Face]:
    """Up to four, at right angles."""
    yaw = _yaw(points)
    found = (_plane(points, yaw + turn * np.pi / 2) for turn in range(4))
    planes = [plane for plane in found if plane is not None]
    body = points
    for plane in planes:
        body = body[transform(plane, body)[:, 0] < _SLAB]
    if len(body) < len(points) / 3:
        return []
    bounds = (np.percentile(transform(plane, body), (1, 99), axis=0) for plane in planes)
    return [
        Face(plane, low[1:], high[1:], -float(low[0]))
        for plane, (low, high) in zip(planes, bounds, strict=True)
        if min(high[1:] - low[1:]) >= _SMALLEST
    ]


def _yaw(points: Array) -> float:
    """The direction along which, and across which, the points pile up most sharply."""
    angles = np.radians(np.arange(0, 180, 1.5))
    flat = points[:, :2] - points[:, :2].mean(axis=0)
    offsets = np.column_stack([np.cos(angles), np.sin(angles)]) @ flat.T
    bins = ((offsets - offsets.min()) / 0.01).astype(int)
    counts = np.array([np.bincount(row, minlength=bins.max() + 3) for row in bins])
    sharpness = np.square(counts[:, :-2] + counts[:, 1:-1] + counts[:, 2:]).sum(axis=1)
    return float(angles[sharpness.reshape(2, -1).sum(axis=0).argmax()])


def _plane(points: Array, yaw: float) -> Array | None:
    """`face_from_level` for the outermost plane in a direction that most of the thing reaches.

    An open door has the thing's height but not its width, and an open drawer its width but not its
    height. The carcass has both, even where it is hollow.
    """
    turned = invert(planar_pose(0, 0, yaw))
    local = transform(turned, points)
    low, high = np.percentile(local, (1, 99), axis=0)
    cells = ((local - low) / np.maximum(high - low, 1e-3) * _BINS).astype(int).clip(0, _BINS - 1)
    x = local[:, 0]
    reaches = np.full((2, _BINS), -np.inf)  # how far out each column, and each row, has a point
    for reach, bins in zip(reaches, cells.T[1:], strict=True):
        np.maximum.at(reach, bins, x)
    edge = min(np.quantile(reach[np.isfinite(reach)], 0.25, method="higher") for reach in reaches)
    # Wherever the top goes on, so does the carcass, though little else of it was seen there.
    top = local[:, 2] > high[2] - _TOP
    while (
        len(set(cells[(step := top & (x > edge) & (x <= edge + 2 * _SLAB)), 1])) > _BINS / 2
        and np.ptp(x[step]) > _SLAB / 2
    ):
        edge = x[step].max()
    plane = float(np.median(x[np.abs(x - edge) < _SLAB]))
    # What is left of a thing without its leaf is most of it, and more than one of its walls.
    if np.mean(x < plane + _SLAB) < (0.5 if plane - low[0] > _SMALLEST else 0.9):
        return None
    turned[0, 3] -= plane
    return turned
