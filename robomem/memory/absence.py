"""Absence needs evidence: a thing is gone only when the camera has seen its place without it."""

from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np
from pydantic import Field

from robomem.geometry import Array
from robomem.memory.tracks import Track
from robomem.perception.colors import WELL_LIT, color_gap
from robomem.perception.view import View
from robomem.settings import Settings

_RING = 0.1  # metres round a thing in which its ground is looked for
_SLIVER = 0.04  # metres
_SAMPLES = 900  # of a thing and that ring
_UNHIDDEN = 0.75  # the share of a low thing's place that must be in sight to show it bare


class AbsenceConfig(Settings):
    tolerance: float = Field(0.012, gt=0)
    """Metres by which depth must pass a point to have seen through it, and as many per metre."""
    seen_through: float = Field(0.55, gt=0, le=1)
    """The share of a thing's surface that depth must pass for a look to be empty."""
    askew: float = Field(0.22, gt=0, le=1)
    """The share of a small thing that depth must pass for it to be suspected of a short move."""
    empty_looks: int = Field(2, ge=1)
    """How many empty looks, with nothing found in between, make a thing missing."""
    min_cells: float = Field(8, gt=0)
    """Grid cells that a thing must span for depth to say anything about it."""
    min_agreement: float = Field(0.75, ge=0, le=1)
    """The share of a frame's depth that must fit the map, or its pose is not trusted."""
    low: float = Field(0.15, ge=0)
    """Metres of height up to which a thing is also judged against the top that it stands on."""
    rise: float = Field(0.01, gt=0)
    """Metres above a level top from which depth shows something on it, unless it is noisier."""
    color_gap: float = Field(28, gt=0)
    """The `color_gap` from which two colours are unlike."""


class Verdict(Enum):
    FOUND = auto()
    EMPTY = auto()
    UNLIKE = auto()
    """Something of that shape is there, but in another colour. Only a close look can say what."""
    ASKEW = auto()
    """A good part of a small thing's place is empty. A close look may find it shifted."""


PUZZLING = frozenset({Verdict.UNLIKE, Verdict.ASKEW})


def look_for(
    view: View, track: Track, config: AbsenceConfig, *, colored: bool = True
) -> Verdict | None:
    """Project a track's surface into a view. None if the view says nothing sure about it.

    Each point is met, seen through, hidden or unknown. Hidden and unknown points count for neither,
    so an occlusion or a hole in the depth never makes a thing absent.
    """
    local, rows, columns, inside = view.project(track.points)
    z, depth = local[:, 2], view.depth[rows, columns]
    judged = inside & (depth > 0) & (z < view.config.max_range)
    if not judged.any():
        return None
    distance = float(np.median(z[judged]))
    if track.span * view.focal / distance < config.min_cells:
        return None
    slack = config.tolerance * (1 + z) + track.spacing / 2
    through = judged & (view.nearest[rows, columns] > z + slack)
    met = judged & (np.abs(depth - z) <= slack)
    passed, confirmed, unhidden = (
        track.weights @ points / track.weights.sum()
        for points in (through, met, judged & (depth > z - slack))
    )
    if passed >= config.seen_through:
        if _is_edge_on(track, local):
            return None
        beyond = view.points[rows[through], columns[through]]
        return Verdict.EMPTY if not track.opens or _reaches_floor(view, track, beyond) else None
    fits = confirmed >= 0.25 and passed < 0.25 * confirmed
    if track.role == "furniture" or not (fits or unhidden >= _UNHIDDEN):
        return Verdict.FOUND if fits else None
    colors = view.lab[rows[met], columns[met]]
    is_low = track.role == "thing" and track.high[2] - track.low[2] < config.low
    if is_low or (fits and colored and not _is_like(colors, track, config)):
        place = _Place.of(view, track, np.column_stack([columns, rows]), judged, distance, config)
        standing = place.standing_share()
        if unhidden >= _UNHIDDEN and place.is_bare(standing, colored):
            return Verdict.EMPTY
        if standing is not None:
            fits, colors = fits and standing >= 0.3, place.colors[place.raised]
    if not fits:
        return Verdict.ASKEW if track.stands and passed >= config.askew else None
    if colored and track.role == "thing" and not _is_like(colors, track, config):
        return Verdict.UNLIKE
    return Verdict.FOUND


def _is_edge_on(track: Track, local: Array) -> bool:
    """A board seen from its edge is a sliver, which a small error of pose makes the depth miss."""
    across = local[:, :2] / local[:, 2:].clip(min=0.01) * np.median(local[:, 2])
    width = min(cv2.minAreaRect(across.astype(np.float32))[1])
    return bool(width < _SLIVER and np.median(track.high - track.low) > 1.5 * width)


def _reaches_floor(view: View, track: Track, beyond: Array) -> bool:
    """Depth also passes the front of a cupboard that is open, but then stops on its shelves."""
    floor = track.low[2] - 0.1 if view.floor is None else view.floor
    return bool(np.mean(beyond[:, 2] < floor + 0.04) > 0.15)


def _is_like(colors: Array, track: Track, config: AbsenceConfig) -> bool:
    """Whether the middle colour, or a good part of them all, is one that the track has shown."""
    gaps = color_gap(np.vstack([np.median(colors, axis=0), colors])[:, None], track.colors).min(1)
    return bool(gaps[0] < config.color_gap or np.mean(gaps < config.color_gap) > 0.35)


@dataclass(frozen=True, eq=False)
class _Place:
    """What a view holds at and round a low or flat thing, which depth alone cannot see through.

    Comparing the place with its own surroundings cancels errors of pose and changes of light.

    Attributes:
        colors: Of the samples. `near` (the thing's surface), `ring` and `raised` are masks on them.
        expected: How many samples would be raised above the top if the thing were there.
    """

    track: Track
    config: AbsenceConfig
    colors: Array
    near: Array
    ring: Array
    raised: Array
    expected: float

    @classmethod
    def of(
        cls, view: View, track: Track, cells: Array, judged: Array, z: float, config: AbsenceConfig
    ) -> "_Place":
        margin, pad = 0.02 + 0.01 * z + track.spacing / 2, int(_RING * view.focal / z) + 2
        (left, top), (right, bottom) = (
            (cells[judged].min(0) - pad).clip(0),
            cells[judged].max(0) + pad,
        )
        step = max(1, int(np.sqrt((right - left) * (bottom - top) / _SAMPLES)))
        window = np.s_[top:bottom:step, left:right:step]
        points, colors = (grid[window][view.valid[window]] for grid in (view.points, view.lab))
        gaps = track.tree.query(points, distance_upper_bound=margin + _RING)[0]
        near, ring = gaps < margin, np.isfinite(gaps) & (gaps >= margin)
        raised, expected = near & False, 0.0
        ground = points[ring & (np.abs(points[:, 2] - track.low[2]) < 0.05), 2]
        if len(ground) >= max(12, 0.3 * ring.sum()):
            level = np.median(ground)
            rise = max(config.rise, 4 * np.median(np.abs(ground - level)))
            tall = judged & (track.points[:, 2] > level + rise + config.rise)
            if track.weights @ tall > 0.4 * track.weights.sum():
                raised = near & (points[:, 2] > level + rise)
                outline = cv2.contourArea(cv2.convexHull(cells[tall].astype(np.int32)))
                expected = 0.5 * outline / step**2
        return cls(track, config, colors, near, ring, raised, expected)

    def standing_share(self) -> float | None:
        """How much of the thing's height is there; None if it is flat, tiny or on nothing level."""
        return float(self.raised.sum() / self.expected) if self.expected >= 3 else None

    def is_bare(self, standing: float | None, colored: bool) -> bool:
        track, unlike = self.track, self.config.color_gap
        if not colored or min(self.near.sum(), self.ring.sum()) < 12:
            return standing is not None and standing < 0.1
        ground, colors = np.median(self.colors[self.ring], axis=0), self.colors[self.near]
        stands_out = color_gap(colors, ground) > max(unlike, track.contrast) / 2
        if standing is not None:
            # Some sensors smooth a small thing away, so its colour must have gone too.
            own = stands_out & (color_gap(colors[:, None], track.colors).min(axis=1) < unlike / 2)
            return bool(standing < 0.1 and own.sum() < 0.3 * self.expected)
        lit = WELL_LIT[0] < ground[0] < WELL_LIT[1]
        return bool(
            track.contrast > unlike and lit and len(colors) > 40 and stands_out.mean() < 0.02
        )
