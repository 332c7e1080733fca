"""Keyframes: the frames that were looked at closely. Their depth is the map of surfaces."""

import json
import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from functools import lru_cache

import cv2
import numpy as np

from robomem.frame import Frame, Intrinsics
from robomem.geometry import Array, invert, transform
from robomem.memory import pictures
from robomem.memory.store import Store, stable_id
from robomem.memory.visits import Visit
from robomem.perception.gate import Reference
from robomem.perception.view import View

_MAP = "main"  # every visit shares one world frame
_STOREY = 1.2  # metres of camera height within which keyframes share a floor
_WAYPOINT_SPACING = 0.1  # metres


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


class Keyframes:
    """Reads and writes keyframes. Poses are held in memory; pictures are decoded on demand."""

    def __init__(self, store: Store, level_from_world: Array) -> None:
        self._store, self._level_from_world = store, level_from_world
        self._ids: list[str] = []
        self._poses = np.zeros((0, 4, 4))
        self._lenses = np.zeros((0, 4))  # fx, fy, cx, cy as shares of the picture's sides
        self._floors = np.zeros(0)
        self._ingest = 0
        self._reference = lru_cache(maxsize=128)(self._load_reference)

    def __iter__(self) -> Iterator[Keyframe]:
        self._catch_up()
        return map(self.load, list(self._ids))

    def load(self, keyframe: str) -> Keyframe:
        (row,) = self._store.rows(
            "SELECT * FROM keyframes LEFT JOIN pictures ON keyframe = id WHERE id = ?", keyframe
        )
        depth = pictures.decode_depth(row["depth"])
        height, width = depth.shape
        color = row["jpeg"] and pictures.decode_picture(row["jpeg"])
        return Keyframe(
            keyframe,
            row["time"],
            level_pose(self._level_from_world, row["pose"]),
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
        if picture is not None:
            self._store.insert("pictures", keyframe=keyframe, jpeg=pictures.encode_picture(picture))
        return keyframe

    def newest(self, visit: Visit) -> str | None:
        sql = "SELECT id FROM keyframes WHERE visit = ? ORDER BY ingest DESC LIMIT 1"
        newest: str | None = self._store.value(sql, visit.id)
        return newest

    def references(self, view: View, most: int) -> list[Reference]:
        """The keyframes that may predict this view, oldest first: the best placed, and the last."""
        self._catch_up()
        samples = view.points[4::12, 4::12][view.valid[4::12, 4::12]]
        reach = 2 * view.config.max_range
        near = np.flatnonzero(np.linalg.norm(self._poses[:, :3, 3] - view.eye, axis=1) < reach)
        poses, lenses = self._poses[near], self._lenses[near, None]
        local = (samples - poses[:, None, :3, 3]) @ poses[:, :3, :3]
        z = np.maximum(local[..., 2:], 1e-6)
        pixel = local[..., :2] / z * lenses[..., :2] + lenses[..., 2:]
        sees = ((pixel > 0) & (pixel < 1) & (z > 1e-6) & (z < view.config.max_range)).all(axis=-1)
        # A keyframe from nearly the same spot has the same things hidden, so it predicts best.
        worth = sees.sum(axis=1) / (1 + np.linalg.norm(poses[:, :3, 3] - view.eye, axis=1))
        best = np.argsort(worth, kind="stable")[-most:]
        chosen = {*near[best[worth[best] > 0]], *near[-1:]}
        return [self._reference(self._ids[i]) for i in sorted(chosen)]

    def floor(self, camera_height: float) -> float | None:
        """The floor's height under a camera. A low one, as close views take a table for it."""
        self._catch_up()
        floors = self._floors[np.abs(self._poses[:, 2, 3] - camera_height) < _STOREY]
        floors = floors[floors < camera_height]
        if not len(floors):
            return None
        return float(np.median(floors[floors < np.quantile(floors, 0.1, method="lower") + 0.15]))

    def note_position(self, view: View, keyframe: str, ingest: int) -> None:
        """Extend the path if the camera has moved."""
        last = self._waypoints("ORDER BY waypoints.ingest DESC LIMIT 1")
        ((visit, pose),) = self._store.rows(
            "SELECT visit, pose FROM keyframes WHERE id = ?", keyframe
        )
        if not last or last[0][0] != visit or math.dist(last[0][1], view.eye) > _WAYPOINT_SPACING:
            local = (
                transform(invert(level_pose(self._level_from_world, pose)), view.eye)
                .astype("<f8")
                .tobytes()
            )
            self._store.insert(
                "waypoints", ingest=ingest, keyframe=keyframe, time=view.frame.time, position=local
            )

    def paths(self, robot: str | None = None) -> list[Array]:
        """Where the camera went on each visit, or on one robot's, as (N, 3) in the level frame."""
        robots = dict(map(tuple, self._store.rows("SELECT id, robot FROM visits")))
        paths: dict[str, list[Array]] = {}
        for visit, position in self._waypoints("ORDER BY waypoints.time"):
            paths.setdefault(visit, []).append(position)
        return [np.array(path) for visit, path in paths.items() if robot in (None, robots[visit])]

    def _waypoints(self, order: str) -> list[tuple[str, Array]]:
        sql = f"SELECT visit, pose, position FROM waypoints JOIN keyframes ON id = keyframe {order}"
        return [
            (
                visit,
                transform(level_pose(self._level_from_world, pose), np.frombuffer(position, "<f8")),
            )
            for visit, pose, position in self._store.rows(sql)
        ]

    def _catch_up(self) -> None:
        """Index the keyframes that have been committed since the last call."""
        rows = self._store.rows(
            "SELECT id, ingest, pose, intrinsics, width, height, floor_below FROM keyframes"
            " WHERE ingest > ? ORDER BY ingest",
            self._ingest,
        )
        if rows:
            poses = np.array([level_pose(self._level_from_world, row["pose"]) for row in rows])
            lenses = [
                np.divide(json.loads(row[3]), (row["width"], row["height"]) * 2) for row in rows
            ]
            floors = poses[:, 2, 3] - np.array([row["floor_below"] for row in rows], dtype=float)
            self._ids += [row["id"] for row in rows]
            self._poses = np.concatenate([self._poses, poses])
            self._lenses = np.concatenate([self._lenses, lenses])
            self._floors = np.concatenate([self._floors, floors])
            self._ingest = rows[-1]["ingest"]

    def _load_reference(self, keyframe: str) -> Reference:
        k = self.load(keyframe)
        return Reference(k.time, k.level_from_camera, k.intrinsics, k.depth, k.color)
