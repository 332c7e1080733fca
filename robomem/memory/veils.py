"""Veils keep a forgotten thing out of the memory for as long as it stands where it stood.

A veil is a coarse cloud of points, with no colour, label or embedding. The thing stays in the
keyframes' depth, so it surprises nobody and the robot does not drive into it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from robomem.geometry import Array, invert, transform
from robomem.memory import evidence, painting
from robomem.memory.absence import AbsenceConfig
from robomem.memory.blobs import decode_pose
from robomem.memory.edits import EditConfig
from robomem.memory.painting import Bounds
from robomem.memory.stays import Stay
from robomem.memory.store import Store
from robomem.memory.tracks import Track
from robomem.perception.gate import Departure
from robomem.perception.segments import Segment, thin
from robomem.perception.view import View

_POINTS = 300


@dataclass(frozen=True, eq=False)
class Veil:
    """`points` are in the level frame."""

    id: int
    points: Array
    spacing: float
    since: float
    last_seen: float
    gone_at: float | None
    empty_looks: int

    @property
    def bounds(self) -> Bounds:
        return Bounds(self.points.min(axis=0), self.points.max(axis=0))


def add(
    store: Store, level_from_world: Array, track: Track, stay: Stay, config: EditConfig
) -> None:
    """Veil a track's place. Its points are tied to a keyframe, whose pose may yet be corrected."""
    inner = Bounds(track.low, track.high).grown(track.spacing).holds(track.points)
    most = min(_POINTS, int(np.ceil(track.span / config.veil_spacing)) ** 2 + 8)
    points, _, spacing = thin(track.points[inner], most)
    points = points if stay.gone_at is None else points[_outermost(points)]
    keyframe = evidence.nearest_sighting(store, track.id, stay.last_seen).keyframe
    pose = _pose(store.value("SELECT pose FROM keyframes WHERE id = ?", keyframe))
    local = transform(invert(level_from_world @ pose), points).astype("<f4")
    store.insert(
        "veils",
        keyframe=keyframe,
        points=local.tobytes(),
        spacing=spacing,
        since=stay.empty_before or 0,
        last_seen=stay.last_seen,
        gone_at=stay.gone_at,
    )


def untie(store: Store, since: float, until: float) -> None:
    """Move into the world frame the veils whose keyframes are about to be forgotten."""
    tied = "SELECT veils.id FROM veils JOIN keyframes AS k ON k.id = keyframe WHERE time BETWEEN"
    ids = {row[0] for row in store.rows(f"{tied} ? AND ?", since, until)}
    for veil in _read(store, np.eye(4)):
        if veil.id in ids:
            points = veil.points.astype("<f4").tobytes()
            store.update("veils", veil.id, {"keyframe": None, "points": points})


def hide(
    store: Store,
    view: View,
    picture: Array,
    segments: Sequence[Segment],
    tracks: Sequence[Track],
    config: EditConfig,
) -> tuple[Array, list[Segment]]:
    """A picture and its segments without the forgotten things, but with what is on or in them."""
    for veil in _in_view(store, view):
        bounds, tree = veil.bounds.widened(config), KDTree(veil.points)
        known = [Bounds(t.low, t.high) for t in tracks if t.shown and t.span < veil.bounds.span]
        segments = [s for s in segments if not _is_veiled(s, veil, tree, known, config)]
        outlined = [Bounds(s.points.min(axis=0), s.points.max(axis=0)) for s in segments]
        spared = known + [other for other in outlined if other.span < veil.bounds.span / 2]
        mask = painting.covered(bounds, view.level_from_camera, view.intrinsics, view.depth)
        picture = painting.painted(picture, mask & ~painting.among(spared, view.points))
    return picture, list(segments)


def check(store: Store, view: View, config: AbsenceConfig) -> None:
    """Lift the veils whose places have been seen empty. The view's pose must be trusted."""
    for veil in _in_view(store, view):
        if veil.gone_at is not None or view.frame.time <= veil.last_seen:
            continue
        local, rows, columns, inside = view.project(veil.points)
        z, depth = local[:, 2], view.depth[rows, columns]
        slack = config.tolerance * (1 + z) + veil.spacing / 2
        judged = inside & (depth > 0) & (z < view.config.max_range)
        passed = np.mean(judged & (view.nearest[rows, columns] > z + slack))
        met = np.mean(judged & (np.abs(depth - z) <= slack))
        if passed >= config.seen_through and veil.empty_looks + 1 >= config.empty_looks:
            stored = store.value("SELECT points FROM veils WHERE id = ?", veil.id)
            points = np.frombuffer(stored, "<f4").reshape(-1, 3)[_outermost(veil.points)]
            store.update("veils", veil.id, {"gone_at": view.frame.time, "points": points.tobytes()})
        elif passed >= config.seen_through:
            store.update("veils", veil.id, {"empty_looks": veil.empty_looks + 1})
        elif met > passed and veil.empty_looks:
            store.update("veils", veil.id, {"empty_looks": 0})


def departures(store: Store, level_from_world: Array, time: float) -> list[Departure]:
    """Old keyframes still have the thing's shape, so the gate must know that it has gone."""
    return [
        Departure(veil.gone_at, veil.bounds.low, veil.bounds.high)
        for veil in _read(store, level_from_world)
        if veil.gone_at is not None and veil.gone_at <= time
    ]


def _outermost(points: Array) -> Array:
    return np.concatenate([points.argmin(axis=0), points.argmax(axis=0)])


def _is_veiled(
    segment: Segment, veil: Veil, tree: KDTree, known: Sequence[Bounds], config: EditConfig
) -> bool:
    """It is in the thing's place, and is of its size, a piece of its surface or a new side."""
    points, bounds = segment.points, veil.bounds
    inside = bounds.widened(config).holds(points) & ~painting.among(known, points)
    size = np.linalg.norm(np.ptp(points, axis=0)) / bounds.span
    slack = max(veil.spacing, config.margin)
    on_it = tree.query(points)[0] < slack
    if size > 1 / 4:  # smaller things stand at the front of a shelf
        on_it |= ~bounds.grown(-slack).holds(points)
    standing = points[:, 2].max() > bounds.high[2] + config.margin
    piece = on_it.mean() > config.veiled and not standing
    return bool(inside.mean() > config.veiled and (size > 1 / 2 or piece))


def _in_view(store: Store, view: View) -> list[Veil]:
    level_from_world = view.level_from_camera @ invert(view.world_from_camera)
    return [
        veil
        for veil in _read(store, level_from_world)
        if veil.since < view.frame.time < (veil.gone_at or np.inf)
        and veil.bounds.grown(veil.spacing).may_show(
            view.level_from_camera, view.intrinsics, view.shape[::-1]
        )
    ]


def _read(store: Store, level_from_world: Array) -> list[Veil]:
    rows = store.rows(
        "SELECT veils.id, points, pose, spacing, since, last_seen, gone_at, empty_looks"
        " FROM veils LEFT JOIN keyframes AS k ON k.id = keyframe ORDER BY veils.id"
    )
    return [
        Veil(
            veil,
            transform(level_from_world @ _pose(pose), np.frombuffer(points, "<f4").reshape(-1, 3)),
            *rest,
        )
        for veil, points, pose, *rest in rows
    ]


def _pose(stored: bytes | None) -> Array:
    return np.eye(4) if stored is None else decode_pose(stored)
