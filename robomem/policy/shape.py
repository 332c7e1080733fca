"""The geometry at the focus, finely: the support there, and the outline of what stands on it."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from robomem.geometry import Array, invert, transform
from robomem.policy.cloud import within

_ROUND_M = np.array([0.15, 0.15, 0.24])  # half the box that is looked at
_LEVEL_M = 0.004  # the bins in which a support is sought
_RAISED_M = 0.008
_VOXEL_M = 0.012
_NEAR_M = 0.04  # a piece counts for less the farther it is from the focus, on this scale
_HEADROOM_M = 0.5
_COLUMN_M = 0.06
_FINE_M = 0.01


def _directions(count: int, turn: float) -> Array:
    angles = np.arange(count) * turn / count
    return np.stack([np.cos(angles), np.sin(angles)])


_OUTLINE, _WIDTHS = _directions(32, 2 * np.pi), _directions(8, np.pi)


@dataclass(frozen=True, eq=False)
class Shape:
    """All is in the base frame, so it stays true while the gripper moves.

    Attributes:
        support: The height of the surface under the focus, or NaN if none is seen.
        outline: (N, 3), the outermost points of the thing there, from above. Empty if none.
        area: Square metres of it that are seen.
        headroom: The free metres over it, and over a spot nearer to the robot.
        hang: How far whatever is under the gripper reaches down from it.
    """

    focus: Array
    support: float
    outline: Array
    top: float
    area: float
    headroom: tuple[float, float]
    hang: float

    def features(self, base_from_hand: Array) -> Array:
        """As seen from the hand. Each distance is given twice: plain, and finely near zero."""
        hand_from_base, z = invert(base_from_hand), base_from_hand[2, 3]
        found, supported = len(self.outline) > 0, not np.isnan(self.support)
        focus = transform(hand_from_base, self.focus)
        centre, widths = focus[:2], np.zeros(_WIDTHS.shape[1])
        if found:
            outline = transform(hand_from_base, self.outline)[:, :2]
            centre = (outline.min(axis=0) + outline.max(axis=0)) / 2
            widths = np.ptp(outline @ _WIDTHS, axis=0)
        support = self.support if supported else self.focus[2]
        top = self.top if found else self.focus[2]
        distances = np.array([*focus, *centre, top - z, support - z, (top + support) / 2 - z])
        radius = max(float(np.hypot(*self.focus[:2])), 1e-6)
        return np.concatenate(
            [
                distances,
                np.arcsinh(distances / _FINE_M),
                np.arcsinh(np.array([np.hypot(*centre), np.hypot(*focus[:2])]) / _FINE_M),
                np.minimum(widths, 0.2),
                (widths - widths.mean()) / (widths.mean() + _FINE_M),
                self.focus[:2] @ base_from_hand[:2, :2] / radius,
                [radius, self.focus[2], top - support, self.focus[2] - support, np.sqrt(self.area)],
                [*self.headroom, self.hang, found, supported],
            ]
        )


def shape_at(focus: Array, clouds: list[Array], gripper: Array) -> Shape:
    """From the last few looks' clouds, the newest first."""
    low, high = focus - _ROUND_M, focus + _ROUND_M + (0, 0, _HEADROOM_M)
    points = np.concatenate([within(cloud, low, high) for cloud in clouds])
    support = _support(points, low[2], focus[2] + 0.015)
    floor = focus[2] - 0.05 if np.isnan(support) else support
    ceiling = min(2 * focus[2] - floor + 0.06, focus[2] + _ROUND_M[2])
    bounds = np.array([*low[:2], floor + _RAISED_M]), np.array([*high[:2], ceiling])
    thing = _piece_at(focus, within(points, *bounds), bounds[0])
    top = float(thing[:, 2].max()) if len(thing) else float(focus[2])
    outline = thing[(thing[:, :2] @ _OUTLINE).argmax(axis=0), :3] if len(thing) else thing[:, :3]

    def room_over(spot: Array) -> float:
        corners = [*(spot - _COLUMN_M), top + 0.02], [*(spot + _COLUMN_M), top + _HEADROOM_M]
        heights = np.sort(within(points, *map(np.array, corners))[:, 2])
        return float(heights[4]) - top if len(heights) > 4 else _HEADROOM_M

    nearer = focus[:2] * (1 - 0.08 / max(float(np.hypot(*focus[:2])), 0.08))
    under = [*(gripper[:2] - _COLUMN_M), max(floor + _RAISED_M, gripper[2] - 0.2)]
    held = within(clouds[0], np.array(under), gripper + np.array([_COLUMN_M, _COLUMN_M, 0]))
    hang = float(gripper[2] - held[:, 2].min(initial=gripper[2]))
    area = float(thing[:, 3].sum()) / len(clouds)
    return Shape(
        focus, support, outline, top, area, (room_over(focus[:2]), room_over(nearer)), hang
    )


def _support(points: Array, low: float, high: float) -> float:
    """The height between these at which the most area is seen."""
    z, areas = points[points[:, 2] < high, 2:].T
    if len(z) < 20:
        return np.nan
    bins = np.bincount(((z - low) / _LEVEL_M).astype(int), areas, minlength=3)
    level = low + (np.convolve(bins, [1, 2, 1], "same").argmax() + 0.5) * _LEVEL_M
    near = z[np.abs(z - level) < 2 * _LEVEL_M]
    return float(np.median(near)) if len(near) else np.nan


def _piece_at(focus: Array, points: Array, corner: Array) -> Array:
    """Of the pieces that hang together, the one with the most near the focus."""
    if not len(points):
        return points
    voxels = tuple(((points[:, :3] - corner) / _VOXEL_M).astype(int).T)
    filled = np.zeros([indices.max() + 1 for indices in voxels], bool)
    filled[voxels] = True
    pieces = ndimage.label(filled, np.ones((3, 3, 3)))[0][voxels]
    off = np.square(points[:, :2] - focus[:2]).sum(axis=1)
    scores = np.bincount(pieces, points[:, 3] * np.exp(-off / (2 * _NEAR_M**2)))
    # A thing may be seen in parts, such as a mug's near and far walls. Each is near the focus.
    near = np.bincount(pieces, off) / np.bincount(pieces).clip(1) < (1.3 * _NEAR_M) ** 2
    chosen = (scores == scores.max()) | near
    return points[chosen[pieces]] if scores.max() > 2e-5 else points[:0]
