"""Absence needs evidence: a thing is gone only when the camera has seen through its place."""

import numpy as np
from pydantic import Field

from robomem.geometry import invert, transform
from robomem.memory.tracks import Track
from robomem.perception.view import View
from robomem.settings import Settings


class AbsenceConfig(Settings):
    tolerance: float = Field(0.012, gt=0)
    """Metres by which depth must pass a point to have seen through it, and as many per metre."""
    seen_through: float = Field(0.55, gt=0, le=1)
    """The share of a thing's surface that depth must pass for a look to be empty."""
    empty_looks: int = Field(2, ge=1)
    """How many empty looks, with nothing found in between, make a thing missing."""
    min_cells: float = Field(8, gt=0)
    """Grid cells that a thing must span for depth to say anything about it."""
    min_agreement: float = Field(0.75, ge=0, le=1)
    """The share of a frame's depth that must fit the map, or its pose is not trusted."""


def is_there(view: View, track: Track, config: AbsenceConfig) -> bool | None:
    """Project a track's surface into the depth: True if met, False if passed, else None.

    Each point is met, seen through, hidden or unknown. Hidden and unknown points count for neither,
    so an occlusion or a hole in the depth never makes a thing absent.
    """
    local = transform(invert(view.level_from_camera), track.points)
    rows, columns, inside = view.intrinsics.project(local, view.shape)
    z, depth = local[:, 2], view.depth[rows, columns]
    judged = inside & (depth > 0) & (z < view.config.max_range)
    if not judged.any() or track.span * view.focal / np.median(z[judged]) < config.min_cells:
        return None
    slack = config.tolerance * (1 + z) + track.spacing / 2
    through = judged & (view.nearest[rows, columns] > z + slack)
    met = judged & (np.abs(depth - z) <= slack)
    passed, confirmed = (track.weights @ points / track.weights.sum() for points in (through, met))
    if passed >= config.seen_through:
        return False
    return True if confirmed >= 0.25 and passed < 0.25 * confirmed else None
