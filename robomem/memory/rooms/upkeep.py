"""Whether the rooms must be found anew. After most visits to a known place, they need not."""

import hashlib
import math
import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from robomem.geometry import Array
from robomem.memory.keyframes import Keyframes, level_pose
from robomem.memory.rooms.config import RoomConfig
from robomem.memory.rooms.coverage import HEADROOM
from robomem.memory.rooms.lookup import Rooms
from robomem.memory.rooms.plans import Plan, locate
from robomem.memory.rooms.scans import spread_out
from robomem.memory.rooms.segmentation import MARGIN
from robomem.memory.rooms.survey import scan_of
from robomem.memory.store import Store

_KEYFRAMES = "SELECT id, pose FROM keyframes ORDER BY ingest"
_INGEST = "SELECT ingest FROM keyframes WHERE id = ?"
_SLIVER = 0.1  # square metres that noise adds to a view, along its walls
_ALIKE = 4  # earlier keyframes that are asked about floor which a plan lacks


def survey_is_due(store: Store, keyframes: Keyframes, config: RoomConfig) -> bool:
    """If it is not, the added keyframes are noted as weighed, with the new floor that they saw."""
    rows, last = store.rows(_KEYFRAMES), store.setting("rooms_survey")
    if not last or _digest(rows[: last["weighed"]], config) != last["digest"]:
        return True  # a keyframe was moved or forgotten, or a setting changed
    if not (added := rows[last["weighed"] :]):
        return False
    rooms, first = Rooms(store), store.value(_INGEST, added[0]["id"])
    oldest = store.value("SELECT min(+time) FROM keyframes WHERE ingest >= ?", first)
    if any(oldest + 1e-6 < room.first_seen.timestamp() for room in rooms.all()):
        return True  # an older log may have seen a room first
    if len(rows) > config.max_growth * last["surveyed"]:
        return True  # the later views have a vote on walls and doors
    floor = _KnownFloor(store, keyframes, [plan for plan, _ in rooms.plans()], first, config)
    poses = np.array([level_pose(keyframes.level_from_world, row["pose"]) for row in added])
    area = last["new_floor"]
    for i in spread_out(poses, config):
        area += floor.add(added[i]["id"], poses[i])
        if area > config.max_new_floor:
            return True
    store.set("rooms_survey", last | _weighed(rows, config) | {"new_floor": round(area, 4)})
    return False


def note_survey(store: Store, config: RoomConfig) -> None:
    rows = store.rows(_KEYFRAMES)
    weighed = _weighed(rows, config)
    store.set("rooms_survey", weighed | {"surveyed": len(rows), "new_floor": 0})
    store.set("rooms_map", weighed["digest"])


class _KnownFloor:
    """What the plans hold, or the keyframes from before ingest number `first` saw over."""

    def __init__(
        self, store: Store, keyframes: Keyframes, plans: list[Plan], first: int, config: RoomConfig
    ) -> None:
        self._store, self._keyframes, self._config = store, keyframes, config
        self._plans, self._first = plans, first
        self._seen = [plan.seen.flatten() for plan in plans]

    def add(self, keyframe: str, pose: Array) -> float:
        """Square metres that a keyframe adds; infinity if it was taken outside every room."""
        if (place := locate(self._plans, *pose[:3, 3])) is None:
            return math.inf
        plan, seen = self._plans[place[0]], self._seen[place[0]]
        if not 0 < pose[2, 3] - plan.floor < HEADROOM:
            return math.inf  # it is on another storey
        cells, earlier = self._seen_over(keyframe, plan), self._alike(pose)
        while (area := np.count_nonzero(~seen[cells]) * plan.grid.cell**2) > _SLIVER:
            # A plan leaves out what is beyond a window, and a large one reads only some views.
            if (other := next(earlier, None)) is None:
                seen[cells] = True
                return float(area)
            seen[self._seen_over(other, plan)] = True
        return 0

    def _alike(self, pose: Array) -> Iterator[str]:
        nearby = self._keyframes.near(pose[:3, 3])
        turns = np.linalg.norm(nearby.poses[:, :3, 2] - pose[:3, 2], axis=1)
        order = np.argsort(nearby.distances(pose[:3, 3]) + 2 * turns, kind="stable")
        yield from (nearby.ids[i] for i in order[nearby.ingests[order] < self._first][:_ALIKE])

    def _seen_over(self, keyframe: str, plan: Plan) -> Array:
        level = self._keyframes.level_from_world
        found = scan_of(self._store, keyframe, level, plan.floor, self._config)
        return plan.grid.inside(found.outline(MARGIN))


def _weighed(rows: Sequence[sqlite3.Row], config: RoomConfig) -> dict[str, Any]:
    return {"weighed": len(rows), "digest": _digest(rows, config)}


def _digest(rows: Sequence[sqlite3.Row], config: RoomConfig) -> str:
    digest = hashlib.sha256(config.model_dump_json().encode())
    digest.update(b"".join(keyframe.encode() + pose for keyframe, pose in rows))
    return digest.hexdigest()
