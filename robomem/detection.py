"""A thing that somebody found in a picture."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from robomem.errors import InputError
from robomem.geometry import Array

Box: TypeAlias = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class Detection:
    """A thing in a frame's colour picture.

    Attributes:
        box: Left, top, right and bottom edges, in pixels.
        label: What the detector calls it, if anything. A "person" is never remembered.
        score: How sure the detector is, from 0 to 1.
        mask: (H, W) bool, over the whole picture. Without one, depth cuts a mask from the box.
    """

    box: Box
    label: str | None = None
    score: float = 1.0
    mask: Array | None = None

    def __post_init__(self) -> None:
        edges = np.asarray(self.box, dtype=float)
        if edges.shape != (4,) or not np.isfinite(edges).all() or (edges[2:] <= edges[:2]).any():
            raise InputError(
                f"A detection's box is {self.box}.",
                "Give (left, top, right, bottom) in pixels, with left < right and top < bottom.",
            )
        if not 0 <= self.score <= 1:
            raise InputError(f"A detection's score is {self.score}.", "Give one from 0 to 1.")


def box_area(box: Box) -> float:
    return max(0.0, box[2] - box[0]) * max(0.0, box[3] - box[1])


def box_overlap(a: Box, b: Box) -> float:
    """The area that two boxes share."""
    return box_area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))
