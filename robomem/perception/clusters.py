"""Things that no detector named, found from depth and colour alone."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt, label

from robomem.geometry import Array
from robomem.perception.regions import (
    bounds,
    extent,
    filled,
    grown,
    share,
    surface_labels,
    surfaces,
)
from robomem.perception.structure import Plane, covered, off_plane
from robomem.perception.view import View

_CONTACT = 0.08  # metres above a support within which a thing must meet it
_CONTRAST = 35  # distance in 8-bit Lab between a flat thing and its ground
_NECK = 0.8  # two things are joined by less than this share of the narrower one's width
_POLE = 0.1, 0.4  # metres: its greatest width and its least length
_HEAD = 0.6  # metres, the largest that a thing on a pole is
_STRIP = 0.05, 0.2  # metres: the greatest thickness and the least length of an upstand
_OVERHANG = 0.06  # metres that a thing may reach past the visible rim of its support


def standing_things(view: View, planes: Sequence[Plane], min_cells: int) -> list[Array]:
    """The surfaces that rise from a support and are not one piece with what is below it."""
    free = view.valid & ~covered(view, (plane for plane in planes if plane.kind != "support"))
    supports = [plane for plane in planes if plane.kind == "support"]
    things = []
    for support in sorted(supports, key=lambda plane: -np.count_nonzero(plane.mask)):
        if share(free, support.mask) < 0.5:  # the lid of something that stands on a larger top
            continue
        height = off_plane(view, support.normal, support.centre)
        above = free & (height > 1)
        joined = surface_labels(view.depth, grown(support.mask, 3) & free)
        contact = above & np.isin(joined, np.unique(joined[support.mask & free]))
        contact &= view.points[..., 2] < support.centre[2] + _CONTACT
        outline = cv2.convexHull(view.points[support.mask][:, :2].astype(np.float32))[:, 0]
        for part in surfaces(view.depth, above, min_cells):
            if not _stands(part, contact) or _is_upstand(view, part, planes):
                continue
            over = np.mean(_outside(outline, view.points[part][:, :2]) < _OVERHANG)
            below = grown(part, 3) & free & (height < -1)
            if over > 0.7 or (over > 0.25 and not below.any()):
                things += _side_by_side(part, contact)
                free &= ~part
    return things


def _is_upstand(view: View, part: Array, planes: Sequence[Plane]) -> bool:
    """Whether it is the long, low strip where a worktop meets a wall."""
    points = view.points[part]
    thickness, length = sorted(cv2.minAreaRect(points[:, :2].astype(np.float32))[1])
    if thickness > _STRIP[0] or length < max(_STRIP[1], 3 * np.ptp(points[:, 2])):
        return False
    walls = (plane for plane in planes if plane.kind == "wall")
    return any(np.abs((points - w.centre) @ w.normal).max() < 1.5 * _STRIP[0] for w in walls)


def _side_by_side(part: Array, contact: Array) -> list[Array]:
    """Split things that touch at the neck between them. Each must stand on the support itself."""
    left, top, right, bottom = bounds(part)
    window = np.s_[top:bottom, left:right]
    inner = distance_transform_edt(np.pad(filled(grown(grown(part, 2), -2)[window]), 1))
    inner = inner[1:-1, 1:-1]
    for neck in np.arange(2, _NECK * inner.max()):
        cores, count = label(inner > neck)
        wide = [i for i in range(1, count + 1) if inner[cores == i].max() * _NECK > neck + 1]
        if len(wide) > 1:
            nearest = distance_transform_edt(~np.isin(cores, wide), return_indices=True)[1]
            owner = np.zeros(part.shape, int)
            owner[window] = cores[tuple(nearest)]
            pieces = [part & (owner == i) for i in wide]
            if all(_stands(piece, contact) for piece in pieces) and not _is_bar(inner, cores, wide):
                return pieces
    return [part]


def _is_bar(inner: Array, cores: Array, wide: Sequence[int]) -> bool:
    """Things that touch meet in a pinch. Ends that a long neck keeps apart are one thing's."""
    radii = [inner[cores == i].max() for i in wide]
    first, *others = ((cores == i) & (inner > 0.7 * r) for i, r in zip(wide, radii, strict=True))
    reach = distance_transform_edt(~first)
    gaps = [
        reach[core].min() - 0.7 * (radii[0] + r) for core, r in zip(others, radii[1:], strict=True)
    ]
    return bool(min(gaps) > 0.8 * min(radii))


def _stands(part: Array, contact: Array) -> bool:
    return bool(np.count_nonzero(part & contact) > 0.3 * np.sqrt(np.count_nonzero(part)))


def on_poles(view: View, clusters: Sequence[Array], free: Array) -> list[Array]:
    """Join a pole, which depth shows as a piece of its own, to the shade or the sign on top."""
    joined, taken = [], np.zeros(view.shape, bool)
    points = view.points[free]
    for cluster in clusters:
        own = view.points[cluster]
        if _POLE[0] < (size := extent(own)) < _HEAD and (on_it := _pole(points, own, size)).any():
            joined.append(cluster.copy())
            joined[-1][free] |= on_it
            taken |= joined[-1]
    return joined + [cluster for cluster in clusters if share(taken, cluster) < 0.5]


def _pole(points: Array, head: Array, size: float) -> Array:
    """Which points make a pole under a head, of which only the near side shows."""
    (width, length), drop = _POLE, head[:, 2].min() - points[:, 2]
    under: Array = np.linalg.norm(points[:, :2] - head[:, :2].mean(axis=0), axis=1) < 0.7 * size
    under &= (drop > 0) & (drop < length)
    if not under.any():
        return under
    axis = np.median(points[under, :2], axis=0)
    in_line: Array = (np.linalg.norm(points[:, :2] - axis, axis=1) < width / 2) & (drop > 0)
    unbroken = len(np.unique(drop[in_line & under] // (length / 5))) > 3
    return in_line & (unbroken and share(in_line, under) > 0.6)


def flat_things(view: View, plane: Plane, min_cells: int) -> list[Array]:
    """Sharply outlined patches of another colour in a plane: pictures, doors, paper."""
    lab = cv2.cvtColor(cv2.GaussianBlur(view.color, (3, 3), 0), cv2.COLOR_RGB2Lab)
    edges = grown(cv2.Canny(lab, 30, 90) > 0, 1)
    plain = surfaces(view.depth, plane.mask & ~edges, min_cells)
    if not plain:
        return []
    ground = np.median(lab[max(plain, key=np.count_nonzero)], axis=0)
    rest = plane.mask.copy()
    for patch in plain:
        if np.linalg.norm(np.median(lab[patch], axis=0) - ground) < _CONTRAST:
            rest &= ~patch
    solid = filled(rest & grown(plane.mask, -2))
    patches = surfaces(view.depth, grown(grown(solid, -4), 4) & view.valid, 10 * min_cells)
    outlined = grown(edges, 1) & grown(plane.mask, -1)
    return [
        patch
        for patch in patches
        if _is_compact(patch)
        and share(plane.mask, patch) > 0.6
        and share(outlined, grown(patch, 1) & ~patch) > (0.45 if plane.kind == "wall" else 0.75)
    ]


def protrusions(view: View, mask: Array, min_cells: int) -> list[Array]:
    """Parts of a large thing that differ from it in colour and meet it in a crease.

    These are things on what is no plane, such as a bag on a sofa, or on a top that is out of sight.
    """
    lab = view.lab * np.array([0.35, 1, 1])  # shade says little
    distance = np.linalg.norm(lab - np.median(lab[mask], axis=0), axis=-1)
    different = grown(grown(mask & (distance > _CONTRAST), 1), -1)
    solid = grown(grown(filled(different), -2), 2) & mask
    creases = grown(_creases(view), 2)
    usual = share(creases, mask)  # noise makes creases everywhere
    return [
        part
        for part in surfaces(view.depth, solid, min_cells)
        if _is_compact(part) and share(creases, grown(part, 1) & mask & ~part) > 0.5 + usual / 2
    ]


def _creases(view: View, reach: int = 3) -> Array:
    """The cells behind the line between their neighbours. On a plane, 1/depth is linear."""
    inverse = 1 / np.maximum(cv2.medianBlur(view.depth, 3), 1e-3)
    wide = np.pad(inverse, reach, mode="edge")
    across = wide[reach:-reach, : -2 * reach] + wide[reach:-reach, 2 * reach :]
    down = wide[: -2 * reach, reach:-reach] + wide[2 * reach :, reach:-reach]
    behind = (np.maximum(across, down) / 2 - inverse) * view.depth**2
    creases: Array = behind > 0.4 * reach * view.depth / view.focal + view.config.noise_floor / 2
    return creases


def _is_compact(mask: Array) -> bool:
    cells = np.argwhere(mask).astype(np.int32)
    return len(cells) > 0.8 * cv2.contourArea(cv2.convexHull(cells))


def _outside(outline: Array, points: Array) -> Array:
    """How far 2D points lie outside an anticlockwise convex polygon; negative inside."""
    along = np.roll(outline, -1, axis=0) - outline
    outward = along[:, ::-1] * (1, -1) / np.maximum(np.hypot(*along.T), 1e-9)[:, None]
    distance: Array = (points @ outward.T - np.sum(outline * outward, axis=1)).max(axis=1)
    return distance
