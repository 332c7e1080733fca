"""The frames that are being left out. They are kept in the file, so that a visit can resume."""

import json
import math
from dataclasses import astuple

from robomem.frame import Intrinsics
from robomem.memory import pictures, visits
from robomem.memory.blobs import decode_pose, encode_pose
from robomem.memory.fit import Scan
from robomem.memory.store import Store

_APART = 0.3, math.cos(math.radians(20))  # metres, or the cosine, between two viewpoints


def are_apart(a: Scan, b: Scan) -> bool:
    cosine = a.level_from_camera[:3, 2] @ b.level_from_camera[:3, 2]
    return math.dist(a.eye, b.eye) > _APART[0] or bool(cosine < _APART[1])


class Doubts:
    def __init__(self, store: Store, visit: visits.Visit, max_range: float) -> None:
        self._store, self._visit, self._max_range = store, visit, max_range

    def held(self) -> list[Scan]:
        """One scan for each viewpoint since the last frame that was let in."""
        rows = self._store.rows(
            "SELECT doubts.*, doubts.frames = visits.frames AS current"
            " FROM doubts JOIN visits ON visits.id = visit WHERE visit = ? ORDER BY doubts.id",
            self._visit.id,
        )
        if rows and not rows[0]["current"]:
            self.clear()
            return []
        return [
            Scan(
                row["time"],
                decode_pose(row["pose"]),
                Intrinsics(*json.loads(row["intrinsics"])),
                pictures.decode_depth(row["depth"]),
                self._max_range,
            )
            for row in rows
        ]

    def hold(self, scan: Scan) -> None:
        """Count a frame as taken in, with nothing drawn from it."""
        store, visit = self._store, self._visit
        with store.transaction():
            is_new = all(are_apart(scan, other) for other in self.held())
            visits.count_frame(store, visit, scan.time)
            frames = store.value("SELECT frames FROM visits WHERE id = ?", visit.id)
            store.rows("UPDATE doubts SET frames = ? WHERE visit = ?", frames, visit.id)
            if is_new:
                store.insert(
                    "doubts",
                    visit=visit.id,
                    frames=frames,
                    time=scan.time,
                    pose=encode_pose(scan.level_from_camera),
                    intrinsics=json.dumps([float(value) for value in astuple(scan.intrinsics)]),
                    depth=pictures.encode_depth(scan.depth),
                )

    def clear(self) -> None:
        self._store.rows("DELETE FROM doubts WHERE visit = ?", self._visit.id)
