"""Cutting a detector's boxes down to masks, by depth."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from robomem.detection import Box, Detection, box_area, box_overlap
from robomem.geometry import Array
from robomem.perception.regions import bounds, grown, share, surface_labels
from robomem.perception.structure import Plane, covered
from robomem.perception.view import View

_OWNED = 0.8  # a plane belongs to a box that holds this share of it
_FILLS = 0.35  # the bounds of a box's subject fill at least this share of it
_FLAT = 0.8  # a box is round something flat when planes fill this share of it


def cut_boxes(
    view: View, planes: Sequence[Plane], standing: Sequence[Array], boxes: Sequence[Detection]
) -> list[Detection]:
    """Give each detection a mask on the grid. Small boxes choose first; no cell goes to two.

    `standing` holds the things on supports, so that a table's box does not swallow them.
    """
    structure = covered(view, planes)
    for thing in standing:
        structure &= ~thing
    whole = surface_labels(view.depth, view.valid & ~structure)
    tops = [plane.mask & structure for plane in planes if plane.kind in ("support", "wall")]
    outlines = [picture_box(view, thing) for thing in standing]
    free = view.valid.copy()
    cut = []
    for detection in sorted(boxes, key=lambda d: box_area(d.box)):
        if detection.mask is not None:
            mask = view.to_grid(detection.mask.astype(np.uint8)).astype(bool) & view.valid
        else:
            box = box_mask(view, detection.box)
            owned = reduce(np.logical_or, (t for t in tops if share(box, t) > _OWNED), box & False)
            candidates = box & free & (owned | ~structure)
            for thing, outline in zip(standing, outlines, strict=True):
                fills = box_overlap(outline, detection.box) > _FILLS * box_area(detection.box)
                if not fills or (share(owned, box) > 0.15 and (grown(thing, 2) & owned).any()):
                    candidates &= ~thing
            if share(candidates, box) < 0.1 and _is_flat(box, planes):
                candidates = box & free
            mask = _foreground(view, box, candidates, whole)
        free &= ~mask
        cut.append(replace(detection, mask=mask))
    return cut


def _is_flat(box: Array, planes: Sequence[Plane]) -> bool:
    """A box full of floor is more often round a chair's thin legs, so it must be quite full."""
    return any(
        share(plane.mask, box) > (0.97 if plane.kind == "floor" else _FLAT) for plane in planes
    )


def without_repeats(boxes: Sequence[Detection], overlap: float = 0.6) -> list[Detection]:
    """Keep the surest of boxes that are nearly the same, whatever each is called."""
    kept: list[Detection] = []
    for detection in sorted(boxes, key=lambda d: -d.score):
        if all(_intersection_over_union(detection.box, other.box) < overlap for other in kept):
            kept.append(detection)
    return kept


def _foreground(view: View, box: Array, candidates: Array, whole: Array) -> Array:
    """The surface that fills the box best and leaves it least, with others at its depth."""
    labels = surface_labels(view.depth, candidates)
    rows, columns = np.nonzero(candidates)
    if not len(rows):
        return candidates
    label, outer = labels[rows, columns], whole[rows, columns]
    cells = np.bincount(label)
    contained = np.bincount(outer)[outer] / np.bincount(whole.ravel())[outer]
    contained = np.bincount(label, np.where(outer == 0, 1, contained)) / np.maximum(cells, 1)
    box_rows, box_columns = np.nonzero(box)
    off_centre = np.hypot(
        (rows - box_rows.mean()) / (box_rows.std() + 1),
        (columns - box_columns.mean()) / (box_columns.std() + 1),
    )
    main = np.argmax(np.bincount(label, np.exp(-0.5 * off_centre**2)) * (0.3 + contained))
    depth = np.bincount(label, view.depth[rows, columns]) / np.maximum(cells, 1)
    width = (np.ptp(box_columns) + 1) * depth[main] / view.focal
    keep = (contained > _OWNED) & (np.abs(depth - depth[main]) < 0.4 * width)
    keep[main] = True
    mask: Array = keep[labels] & candidates
    # A piece of something larger that only pokes into the box is not what the box is about.
    pokes_in = contained[main] < 0.5 and box_area(bounds(mask)) < _FILLS * len(box_rows)
    return mask & (not pokes_in)


def picture_box(view: View, mask: Array) -> Box:
    """The box in the picture round a mask on the grid."""
    left, top, right, bottom = (edge / view.scale for edge in bounds(mask))
    return left, top, right, bottom


def box_mask(view: View, box: Box) -> Array:
    """The cells in a box of the picture."""
    left, top, right, bottom = (max(0, round(edge * view.scale)) for edge in box)
    mask = np.zeros(view.shape, bool)
    mask[top:bottom, left:right] = True
    return mask


def _intersection_over_union(a: Box, b: Box) -> float:
    both = box_overlap(a, b)
    return both / (box_area(a) + box_area(b) - both)
