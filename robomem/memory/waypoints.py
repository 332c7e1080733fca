"""Waypoints: where the camera was and roughly what it saw, also in frames that are not kept."""

import math
from dataclasses import astuple, dataclass
from enum import IntEnum

import cv2
import numpy as np

from robomem.frame import Intrinsics
from robomem.geometry import Array, invert, rigid, transform
from robomem.memory.blobs import decode_pose
from robomem.memory.evidence import Stamp
from robomem.memory.store import Store
from robomem.perception.view import View

_SPACING = 0.1  # metres
_TURN = math.radians(15)
_SHAPE = 9, 12  # of the depth samples, whatever the picture's
_UNIT = 0.04  # metres
_ROWS = """SELECT waypoints.*, visit, keyframes.pose AS anchor
    FROM waypoints JOIN keyframes ON id = keyframe"""


class Calm(IntEnum):
    """How sure it is that a frame showed nothing that the keyframes do not."""

    NOT = 0
    BY_THE_GATE = 1
    BY_THE_MODELS = 2


@dataclass(frozen=True, eq=False)
class Waypoint:
    """A run of frames from one pose. `intrinsics` are for `depth`, a few samples in metres."""

    visit: str
    keyframe: str
    first: float
    last: float
    level_from_camera: Array
    intrinsics: Intrinsics
    depth: Array
    calm: Calm

    @property
    def eye(self) -> Array:
        return self.level_from_camera[:3, 3]

    def sees(self, points: Array, slack: float = 0.3) -> Array:
        """Which points (N, 3) were in the picture, and not over `slack` metres behind its depth."""
        local = transform(invert(self.level_from_camera), points)
        rows, columns, inside = self.intrinsics.project(local, _SHAPE)
        return np.asarray(inside & (self.depth[rows, columns] > local[:, 2] - slack))


class Waypoints:
    def __init__(self, store: Store, level_from_world: Array) -> None:
        self._store, self._level_from_world = store, level_from_world

    def note(self, stamp: Stamp, view: View, calm: Calm) -> None:
        """Begin a waypoint if the camera has moved, or else extend the last."""
        ((visit, anchor),) = self._store.rows(
            "SELECT visit, pose FROM keyframes WHERE id = ?", stamp.keyframe
        )
        for last in self._read("ORDER BY waypoints.ingest DESC LIMIT 1"):
            cosine = last.level_from_camera[:3, 2] @ view.level_from_camera[:3, 2]
            still = math.dist(last.eye, view.eye) <= _SPACING and cosine > math.cos(_TURN)
            if still and last.visit == visit and (calm == last.calm or last.calm > calm > Calm.NOT):
                self._store.rows(
                    "UPDATE waypoints SET last = max(last, ?)"
                    " WHERE ingest = (SELECT max(ingest) FROM waypoints)",
                    stamp.time,
                )
                return
        pose = invert(decode_pose(anchor)) @ view.world_from_camera
        lens = view.intrinsics.scaled(_SHAPE[1] / view.shape[1], _SHAPE[0] / view.shape[0])
        depth = cv2.resize(view.depth, _SHAPE[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        turn = cv2.Rodrigues(pose[:3, :3])[0].ravel()
        self._store.insert(
            "waypoints",
            ingest=stamp.ingest,
            keyframe=stamp.keyframe,
            first=stamp.time,
            last=stamp.time,
            pose=np.concatenate([pose[:3, 3], turn]).astype("<f4").tobytes(),
            lens=np.array(astuple(lens), "<f4").tobytes(),
            depth=np.rint(depth / _UNIT).clip(0, 255).astype(np.uint8).tobytes(),
            calm=int(calm),
        )

    def between(self, since: float, until: float, most: int = -1) -> list[Waypoint]:
        """The last `most` of those that overlap a time, oldest first."""
        clause = "WHERE last >= ? AND first <= ? ORDER BY last DESC, waypoints.ingest DESC LIMIT ?"
        return self._read(clause, since, until, most)[::-1]

    def ended(self, since: float, until: float, most: int) -> list[Waypoint]:
        """The last `most` of those that ended between two times, oldest first."""
        clause = "WHERE last > ? AND last < ? ORDER BY last DESC, waypoints.ingest DESC LIMIT ?"
        return self._read(clause, since, until, most)[::-1]

    def newest(self, most: int) -> list[Waypoint]:
        """The last `most` that were stored, or with -1 all, in that order."""
        return self._read("ORDER BY waypoints.ingest DESC LIMIT ?", most)[::-1]

    def paths(self, robot: str | None = None) -> list[Array]:
        """Where the camera went on each visit, or on one robot's, as (N, 3) in the level frame."""
        robots = dict(map(tuple, self._store.rows("SELECT id, robot FROM visits")))
        paths: dict[str, list[Array]] = {}
        for waypoint in self.between(0, math.inf):
            paths.setdefault(waypoint.visit, []).append(waypoint.eye)
        return [np.array(path) for visit, path in paths.items() if robot in (None, robots[visit])]

    def _read(self, clause: str, *values: float) -> list[Waypoint]:
        rows = self._store.rows(f"{_ROWS} {clause}", *values)
        if not rows:
            return []
        poses = np.array([np.frombuffer(row["pose"], "<f4") for row in rows], float)
        turns = [cv2.Rodrigues(pose[3:])[0] for pose in poses]
        return [
            Waypoint(
                row["visit"],
                row["keyframe"],
                row["first"],
                row["last"],
                self._level_from_world @ decode_pose(row["anchor"]) @ rigid(turn, pose[:3]),
                Intrinsics(*np.frombuffer(row["lens"], "<f4").tolist()),
                np.frombuffer(row["depth"], np.uint8).reshape(_SHAPE) * _UNIT,
                Calm(row["calm"]),
            )
            for row, pose, turn in zip(rows, poses, turns, strict=True)
        ]
