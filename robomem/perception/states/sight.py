"""What the judges share: their verdict, and how much of some points a view shows."""

from dataclasses import dataclass

import numpy as np

from robomem.geometry import Array
from robomem.perception.view import View

_SLACK = 0.04  # metres that a pose error and the spacing of a track's points add to depth's noise


@dataclass(frozen=True)
class Verdict:
    """What one view says of one state.

    Attributes:
        probability: That the thing is open, or on. 0.5: the view is good but does not tell.
        quality: How good the view is for this, from 0 to 1.
        bearing: Of a screen, the direction that the side seen faces, in radians about "up".
    """

    probability: float
    quality: float
    bearing: float | None = None


class Sight:
    """Level-frame points (N, 3), projected into a view.

    Attributes:
        rows, columns, inside: Each point's grid cell, and whether it has one.
        measured: Whether that cell has a depth.
        hidden: Whether something nearer covers the point.
        passed: Whether the camera saw beyond it.
    """

    def __init__(self, view: View, points: Array) -> None:
        self._frame = view.frame
        self._local, self.rows, self.columns, self.inside = view.project(points)
        z, depth = self._local[:, 2], view.depth[self.rows, self.columns]
        self.distance = float(np.median(np.linalg.norm(self._local, axis=1)))
        self.slack = slack = _SLACK + view.config.noise_growth * self.distance**2
        self.measured = self.inside & (depth > 0)
        self.hidden = self.measured & (depth < z - 2 * slack)
        self.passed = self.measured & (depth > z + slack)

    def pixels(self, chosen: Array) -> tuple[Array, Array]:
        """The rows and columns of some of the points, in the full picture."""
        return self._frame.intrinsics.project(self._local[chosen], self._frame.color.shape)[:2]

    def around(self, margin: float) -> Array:
        """The picture of the points that are inside, with this share of its longer side added."""
        rows, columns = self.pixels(self.inside)
        pad = round(margin * max(np.ptp(rows), np.ptp(columns))) + 1
        top, left = max(rows.min() - pad, 0), max(columns.min() - pad, 0)
        return self._frame.color[top : rows.max() + pad, left : columns.max() + pad]


def ramp(value: float, zero: float, one: float) -> float:
    """0 at `zero` and 1 at `one`, straight between them and flat beyond."""
    return float(np.clip((value - zero) / (one - zero), 0, 1))


def likelihood(yes: float, no: float, sure: float) -> float:
    """A probability from the strengths, each from 0 to 1, of the signs for and against."""
    return float(0.5 + (sure - 0.5) * (yes - no))
