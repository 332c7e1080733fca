"""From the stored keyframes and waypoints to the rooms of each storey."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from robomem.frame import Intrinsics
from robomem.geometry import Array
from robomem.memory.blobs import decode_poses
from robomem.memory.keyframes import Keyframes, level_pose
from robomem.memory.pictures import decode_depth
from robomem.memory.rooms.config import RoomConfig
from robomem.memory.rooms.scans import Scan, scan, spread_out
from robomem.memory.rooms.segmentation import Segmentation, segment
from robomem.memory.store import Store
from robomem.memory.waypoints import Waypoint, Waypoints

_STOREY = 1.8  # metres from the commonest camera height within which cameras share a floor
_EYE_HEIGHT = 1.3  # metres, assumed where no view has shown the floor


@dataclass(frozen=True, eq=False)
class Storey:
    """`keyframes` has the id and time of each scan that was segmented."""

    floor: float
    found: Segmentation
    keyframes: list[tuple[str, float]]


def survey(store: Store, keyframes: Keyframes, config: RoomConfig) -> list[Storey]:
    """From the top down."""
    level = keyframes.level_from_world
    rows = store.rows("SELECT id, time, pose FROM keyframes ORDER BY time, id")
    poses = level @ decode_poses(row["pose"] for row in rows)
    # Later waypoints are left out, so that the result changes only when the keyframes do.
    until = rows[-1]["time"] if rows else 0
    waypoints = Waypoints(store, level).between(0, until, config.max_waypoints)
    trail = np.reshape([waypoint.level_from_camera for waypoint in waypoints], (-1, 4, 4))
    storeys = []
    for height, part in _parts(poses[:, :3, 3], 2 * config.max_range):
        floor = _floor(keyframes, poses[part, :2, 3], height)
        chosen = [rows[i] for i in part[spread_out(poses[part], config)]]
        scans = [scan_of(store, row["id"], level, floor, config) for row in chosen]
        low, high = poses[part, :2, 3].min(axis=0), poses[part, :2, 3].max(axis=0)
        nearby = np.abs(trail[:, :2, 3] - (low + high) / 2) < (high - low) / 2 + config.max_range
        here = np.flatnonzero(nearby.all(axis=1) & (np.abs(trail[:, 2, 3] - height) < _STOREY))
        glances = [
            scan(waypoints[i].depth, waypoints[i].intrinsics, trail[i], floor, config)
            for i in here[spread_out(trail[here], config)]
        ]
        found = segment(scans, glances, _paths([waypoints[i] for i in here]), config)
        storeys.append(Storey(floor, found, [(row["id"], row["time"]) for row in chosen]))
    return sorted(storeys, key=lambda storey: -storey.floor)


def scan_of(store: Store, keyframe: str, level: Array, floor: float, config: RoomConfig) -> Scan:
    """`Keyframes.load` would also decode the picture, which takes longer than the scan."""
    (row,) = store.rows("SELECT * FROM keyframes WHERE id = ?", keyframe)
    depth = decode_depth(row["depth"])
    shares = depth.shape[1] / row["width"], depth.shape[0] / row["height"]
    lens = Intrinsics(*json.loads(row["intrinsics"])).scaled(*shares)
    return scan(depth, lens, level_pose(level, row["pose"]), floor, config)


def _floor(keyframes: Keyframes, places: Array, height: float) -> float:
    sample = places[:: len(places) // 4 + 1]
    floors = [keyframes.floor(np.append(place, height)) for place in sample]
    known = [floor for floor in floors if floor is not None]
    return float(np.median(known)) if known else height - _EYE_HEIGHT


def _paths(waypoints: Sequence[Waypoint]) -> list[Array]:
    paths: dict[str, list[Array]] = {}
    for waypoint in waypoints:
        paths.setdefault(waypoint.visit, []).append(waypoint.eye[:2])
    return [np.array(path) for path in paths.values()]


def _parts(eyes: Array, gap: float) -> Iterator[tuple[float, Array]]:
    """The cameras' usual height, and their indices, for each storey of each building."""
    left = np.arange(len(eyes))
    while len(left):
        heights, counts = np.unique(eyes[left, 2].round(1), return_counts=True)
        usual = float(heights[counts.argmax()])
        level = np.abs(eyes[left, 2] - usual) < _STOREY
        for together in _clusters(eyes[left[level], :2], gap):
            yield usual, left[level][together]
        left = left[~level]


def _clusters(points: Array, gap: float) -> Iterator[Array]:
    """Masks of points with more than `gap` between them. One wild pose must not coarsen a plan."""
    tiles = [(x, y) for x, y in np.floor(points / gap).tolist()]
    unvisited = set(tiles)
    while unvisited:
        cluster, edge = set(), {min(unvisited)}
        while edge:
            cluster |= edge
            unvisited -= edge
            steps = product(edge, (-1, 0, 1), (-1, 0, 1))
            edge = unvisited & {(x + i, y + j) for (x, y), i, j in steps}
        yield np.array([tile in cluster for tile in tiles])
