"""Corrections of the keyframes' poses: a user's, and those that follow a jump."""

import math
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from robomem.errors import InputError
from robomem.geometry import Array, invert
from robomem.memory import visits
from robomem.memory.blobs import decode_pose, encode_pose
from robomem.memory.conclusions import Conclusions
from robomem.memory.config import MemoryConfig
from robomem.memory.jumps import Jump
from robomem.memory.revision import SEEN_EMPTY, Revision
from robomem.memory.stamped_poses import checked, match
from robomem.memory.store import Store
from robomem.times import to_datetime

_MOST_TILT = 15  # degrees between two ups that count as one
SAME_UP = math.cos(math.radians(_MOST_TILT))

Correction: TypeAlias = ArrayLike | Mapping[Any, ArrayLike]
"""One motion `new_from_old`, or `world_from_camera` by time stamp or by keyframe id."""


@dataclass(frozen=True, eq=False)
class KeyframePose:
    """`world_from_camera` is 4x4, for the picture turned upright."""

    id: str
    time: datetime
    camera: str
    world_from_camera: Array


def listed(store: Store, zone: tzinfo) -> list[KeyframePose]:
    return [
        KeyframePose(
            row["id"],
            to_datetime(row["time"], zone),
            row["camera"],
            decode_pose(row["pose"]).copy(),
        )
        for row in _keyframes(store)
    ]


def follow(
    store: Store, conclusions: Conclusions, config: MemoryConfig, visit: visits.Visit, jump: Jump
) -> None:
    """Bring the keyframes from before a jump into the frame of the poses after it."""
    level = conclusions.keyframes.level_from_world
    motion = invert(level) @ jump.motion @ level
    rows = [row for row in _keyframes(store) if jump.first <= row["ingest"] <= jump.last]
    # Frames after the jump that were placed from a keyframe before it are placed wrongly.
    store.rows(
        "DELETE FROM waypoints WHERE first >= ? AND keyframe IN"
        " (SELECT id FROM keyframes WHERE visit = ? AND ingest <= ?)",
        *(jump.time, visit.id, jump.last),
    )
    store.rows(
        f"DELETE FROM looks WHERE {SEEN_EMPTY} AND first >= ? AND keyframe IN"
        " (SELECT id FROM keyframes WHERE visit = ? AND ingest <= ?)",
        *(jump.time, visit.id, jump.last),
    )
    Revision(store, conclusions, config).apply(
        {r["id"]: motion @ decode_pose(r["pose"]) for r in rows}
    )
    visits.begin(store, visit)
    store.insert(
        "jumps",
        ingest=store.setting("ingest"),
        visit=visit.id,
        time=jump.time,
        first=jump.first,
        last=jump.last,
        motion=encode_pose(motion),
    )


def correct(
    store: Store,
    conclusions: Conclusions,
    config: MemoryConfig,
    correction: Correction,
    span: tuple[float, float],
    camera: str | None,
    zone: tzinfo,
) -> int:
    """Apply a user's correction to the keyframes of a time and camera, and count them."""
    rows = _keyframes(store)
    chosen = [r for r in rows if span[0] <= r["time"] <= span[1] and camera in (None, r["camera"])]
    poses = {row["id"]: decode_pose(row["pose"]) for row in rows}
    if isinstance(correction, Mapping):
        up = conclusions.keyframes.level_from_world[2, :3]
        given = match(correction, chosen, poses, up, zone)
        _overrule(store, rows, poses, set(given), lambda old, new: max(old, new) > 0.5)
    else:
        motion, ids = checked(correction, "The correction"), [row["id"] for row in chosen]
        up = conclusions.keyframes.level_from_world[2, :3]
        if up @ motion[:3, :3] @ up < SAME_UP:
            raise InputError(
                f"The correction tilts the map by over {_MOST_TILT} degrees, "
                "but a memory keeps its up.",
                "To use another up axis, replay the logs into a new memory.",
            )
        _overrule(store, rows, poses, set(ids), lambda old, new: abs(old - new) > 0.5)
        given = {keyframe: motion @ poses[keyframe] for keyframe in ids}
        if len(given) == len(rows):  # the jumps are in the frame that has just been left
            store.rows("DELETE FROM jumps")
    if not given:
        raise InputError(
            "The correction matches no keyframe.",
            "Check its times and camera against Memory.keyframes().",
        )
    poses |= given
    changed = [row for row in rows if not np.allclose(poses[row["id"]], decode_pose(row["pose"]))]
    Revision(store, conclusions, config).apply({row["id"]: poses[row["id"]] for row in changed})
    return len(given)


def _overrule(
    store: Store,
    rows: Sequence[sqlite3.Row],
    poses: dict[str, Array],
    corrected: set[str],
    is_meant: Callable[[float, float], bool],
) -> None:
    """Take back the jumps that the user now corrects, so that none is applied twice.

    `is_meant` is given the shares that are corrected of the keyframes on a jump's two sides.
    """
    for jump in store.rows("SELECT * FROM jumps ORDER BY ingest DESC"):
        moved = [row for row in rows if jump["first"] <= row["ingest"] <= jump["last"]]
        old = [row["id"] in corrected for row in moved if row["visit"] == moved[-1]["visit"]]
        new = [
            row["id"] in corrected
            for row in rows
            if row["visit"] == jump["visit"] and row["ingest"] > jump["last"]
        ]
        if is_meant(*(sum(side) / max(len(side), 1) for side in (old, new))):
            back = invert(decode_pose(jump["motion"]))
            poses.update({row["id"]: back @ poses[row["id"]] for row in moved})
            store.rows("DELETE FROM jumps WHERE ingest = ?", jump["ingest"])


def _keyframes(store: Store) -> list[sqlite3.Row]:
    return store.rows("SELECT id, ingest, visit, time, camera, pose FROM keyframes ORDER BY ingest")
