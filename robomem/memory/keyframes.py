"""Keyframes: the frames that were looked at closely. Their depth is the map of surfaces."""

import json
import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from functools import lru_cache

import cv2
import numpy as np

from robomem.frame import Frame, Intrinsics
from robomem.geometry import Array, transform
from robomem.memory import pictures
from robomem.memory.store import Store, stable_id
from robomem.memory.visits import Visit
from robomem.memory.waypoints import Waypoints
from robomem.perception.gate import Reference
from robomem.perception.view import View

_MAP = "main"  # every visit shares one world frame
_STOREY = 1.2  # metres of camera height within which keyframes share a floor
_REACH = 8.0  # metres within which a keyframe may have seen the same things
_MOST_NEARBY = 500
_SAME_VIEW = 0.25  # metres, and radians


@dataclass(frozen=True, eq=False)
class Keyframe:
    """`intrinsics` are for `depth`; `color` has its size, and is None if no picture is kept."""

    id: str
    time: float
    level_from_camera: Array
    intrinsics: Intrinsics
    depth: Array
    color: Array | None

    def as_frame(self) -> Frame:
        """With the level frame as its world."""
        color = np.zeros((*self.depth.shape, 3), np.uint8) if self.color is None else self.color
        return Frame(self.time, color, self.depth, self.intrinsics, self.level_from_camera)

    def surface(self, max_range: float) -> tuple[Array, Array]:
        """Its points within a range, in the level frame, and the mask of their pixels."""
        near = (self.depth > 0) & (self.depth < max_range)
        return transform(self.level_from_camera, self.intrinsics.unproject(self.depth)[near]), near


def level_pose(level_from_world: Array, stored: bytes) -> Array:
    """`level_from_camera`, from a keyframe's stored pose."""
    pose: Array = level_from_world @ np.frombuffer(stored, "<f8").reshape(4, 4)
    return pose


@dataclass(frozen=True, eq=False)
class Nearby:
    """The keyframes round a place, in the order in which they were stored."""

    ids: list[str]
    ingests: Array
    visits: list[str]
    times: Array
    poses: Array
    lenses: Array
    """fx, fy, cx, cy as shares of the picture's sides."""
    floors: Array

    def seeing(self, points: Array, max_range: float) -> Array:
        """(keyframes, points): which points are in each one's picture, hidden or not."""
        local = self.poses[:, :3, :3].swapaxes(1, 2) @ (points.T.copy() - self.poses[:, :3, 3:])
        z = np.maximum(local[:, 2:], 1e-6)
        pixel = local[:, :2] / z * self.lenses[:, :2, None] + self.lenses[:, 2:, None]
        return np.asarray(((pixel > 0) & (pixel < 1) & (z > 1e-6) & (z < max_range)).all(axis=1))

    def distances(self, point: Array) -> Array:
        return np.asarray(np.linalg.norm(self.poses[:, :3, 3] - point, axis=1))


class Keyframes:
    """Reads and writes keyframes. Only those near a place are ever read for a frame."""

    def __init__(self, store: Store, level_from_world: Array) -> None:
        self._store, self.level_from_world = store, level_from_world
        self._nearby = lru_cache(maxsize=8)(self._load_nearby)
        self._reference = lru_cache(maxsize=128)(self._load_reference)
        self.load = lru_cache(maxsize=128)(self._load)

    def __iter__(self) -> Iterator[Keyframe]:
        """Oldest first."""
        rows = self._store.rows("SELECT id FROM keyframes ORDER BY time, ingest")
        return (self._load(row["id"]) for row in rows)

    def latest_views(self, until: float = math.inf) -> Iterator[Keyframe]:
        """Oldest first, without those that a later one from much the same pose has outdated."""
        rows = self._store.rows(
            "SELECT id, pose FROM keyframes WHERE time <= ? ORDER BY time, ingest", until
        )
        latest: dict[tuple[float, ...], int] = {}
        for i, row in enumerate(rows):
            pose = level_pose(self.level_from_world, row["pose"])
            latest[(*np.rint(pose[:3, 2:].ravel() / _SAME_VIEW),)] = i
        return (self._load(rows[i]["id"]) for i in sorted(latest.values()))

    def forget_cache(self) -> None:
        for cached in (self._nearby, self._reference, self.load):
            cached.cache_clear()

    def _load(self, keyframe: str) -> Keyframe:
        (row,) = self._store.rows(
            "SELECT * FROM keyframes LEFT JOIN pictures ON keyframe = id WHERE id = ?", keyframe
        )
        depth = pictures.decode_depth(row["depth"])
        height, width = depth.shape
        color = row["jpeg"] and pictures.decode_picture(row["jpeg"])
        return Keyframe(
            keyframe,
            row["time"],
            level_pose(self.level_from_world, row["pose"]),
            Intrinsics(*json.loads(row["intrinsics"])).scaled(
                width / row["width"], height / row["height"]
            ),
            depth,
            None
            if color is None
            else cv2.resize(color, (width, height), interpolation=cv2.INTER_AREA),
        )

    def add(
        self, view: View, picture: Array | None, floor: float | None, visit: Visit, ingest: int
    ) -> str:
        frame = view.frame
        number = self._store.value("SELECT frames FROM visits WHERE id = ?", visit.id)
        keyframe = stable_id(visit.id, number)
        half = max(1, view.shape[1] // 2), max(1, view.shape[0] // 2)
        self._store.insert(
            "keyframes",
            id=keyframe,
            ingest=ingest,
            visit=visit.id,
            time=frame.time,
            camera=frame.camera,
            map=_MAP,
            pose=view.world_from_camera.astype("<f8").tobytes(),
            intrinsics=json.dumps([float(value) for value in astuple(frame.intrinsics)]),
            width=frame.color.shape[1],
            height=frame.color.shape[0],
            floor_below=None if floor is None else float(view.eye[2] - floor),
            depth=pictures.encode_depth(
                cv2.resize(view.depth, half, interpolation=cv2.INTER_NEAREST_EXACT)
            ),
        )
        self._index(ingest, view.eye)
        if picture is not None:
            self._store.insert("pictures", keyframe=keyframe, jpeg=pictures.encode_picture(picture))
        return keyframe

    def newest(self, visit: Visit) -> str | None:
        sql = "SELECT id FROM keyframes WHERE visit = ? ORDER BY ingest DESC LIMIT 1"
        newest: str | None = self._store.value(sql, visit.id)
        return newest

    def move(self, keyframe: str, world_from_camera: Array) -> None:
        """Correct a pose. The tracks that were seen from it are then to be revised."""
        self._store.update(
            "keyframes", keyframe, {"pose": world_from_camera.astype("<f8").tobytes()}
        )
        ingest = self._store.value("SELECT ingest FROM keyframes WHERE id = ?", keyframe)
        self._index(ingest, (self.level_from_world @ world_from_camera)[:3, 3])
        self.forget_cache()

    def near(self, point: Array) -> Nearby:
        return self._nearby(*np.rint(point).tolist())

    def references(self, view: View, most: int) -> list[Reference]:
        """The keyframes that may predict this view: the best placed, and the nearest in time."""
        nearby = self.near(view.eye)
        samples = view.points[4::12, 4::12][view.valid[4::12, 4::12]]
        seen = nearby.seeing(samples, view.config.max_range).sum(axis=1)
        ages = np.abs(nearby.times - view.frame.time)
        # A keyframe from nearly the same spot has the same things hidden, so it predicts best.
        worth = seen / (1 + nearby.distances(view.eye))
        best = np.lexsort((-ages, worth))[-most:]
        latest = np.argsort(
            np.where(worth > 0.3 * worth.max(initial=0), ages, np.inf), kind="stable"
        )
        chosen = {i for i in (*best, *latest[: most // 4]) if worth[i] > 0}
        chosen |= set(range(len(ages))[-1:])
        return [self._reference(nearby.ids[i]) for i in sorted(chosen)]

    def alongside(self, view: View, since: float, until: float) -> "Keyframe | None":
        """Of the keyframes of a time, the one that was taken from most nearly the same pose."""
        nearby = self.near(view.eye)
        turns = nearby.poses[:, :3, 2] - view.level_from_camera[:3, 2]
        gaps = nearby.distances(view.eye) + np.linalg.norm(turns, axis=1)
        gaps[(nearby.times <= since) | (nearby.times > until)] = np.inf
        return self.load(nearby.ids[gaps.argmin()]) if gaps.min(initial=np.inf) < 1 else None

    def floor(self, eye: Array) -> float | None:
        """The floor's height under a camera. A low one, as close views take a table for it."""
        nearby = self.near(eye)
        floors = nearby.floors[np.abs(nearby.poses[:, 2, 3] - eye[2]) < _STOREY]
        floors = floors[floors < eye[2]]
        if not len(floors):
            return None
        return float(np.median(floors[floors < np.quantile(floors, 0.1, method="lower") + 0.15]))

    def paths(self, robot: str | None = None) -> list[Array]:
        return Waypoints(self._store, self.level_from_world).paths(robot)

    def _index(self, ingest: int, eye: Array) -> None:
        sql = "INSERT OR REPLACE INTO keyframe_places VALUES (?, ?, ?, ?, ?, ?, ?)"
        self._store.rows(sql, ingest, *np.repeat(eye, 2))
        self._nearby.cache_clear()

    def _load_nearby(self, x: float, y: float, z: float) -> Nearby:
        rows = self._store.rows(
            """SELECT id, ingest, visit, time, pose, intrinsics, width, height, floor_below
            FROM keyframes
            WHERE ingest IN (SELECT ingest FROM keyframe_places
                WHERE x1 > :x - :r AND x0 < :x + :r AND y1 > :y - :r AND y0 < :y + :r
                  AND z1 > :z - :r AND z0 < :z + :r
                ORDER BY abs(x0 - :x) + abs(y0 - :y) + abs(z0 - :z), ingest DESC LIMIT :most)
            ORDER BY ingest""",
            **{"x": x, "y": y, "z": z, "r": _REACH, "most": _MOST_NEARBY},
        )
        poses = np.frombuffer(b"".join(row["pose"] for row in rows), "<f8").reshape(-1, 4, 4)
        poses = self.level_from_world @ poses
        lenses = np.reshape([json.loads(row["intrinsics"]) for row in rows], (-1, 4))
        return Nearby(
            [row["id"] for row in rows],
            np.array([row["ingest"] for row in rows]),
            [row["visit"] for row in rows],
            np.array([row["time"] for row in rows]),
            poses,
            lenses / np.reshape([(row["width"], row["height"]) * 2 for row in rows], (-1, 4)),
            poses[:, 2, 3] - np.array([row["floor_below"] for row in rows], dtype=float),
        )

    def _load_reference(self, keyframe: str) -> Reference:
        k = self.load(keyframe)
        return Reference(k.time, k.level_from_camera, k.intrinsics, k.depth, k.color)
