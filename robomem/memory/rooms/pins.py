"""Points that move with a keyframe's pose. They tie ids and names to rooms as the map changes."""

import json
from typing import Literal, TypeAlias

import numpy as np

from robomem.geometry import Array, Vector, invert, transform, vector
from robomem.memory.blobs import decode_pose, decode_poses
from robomem.memory.store import Store

Table: TypeAlias = Literal["room_ids", "room_names"]
_POSES = "SELECT id, pose FROM keyframes ORDER BY ingest"
_HEIGHT = 1.0  # metres above the floor, so that a slight tilt cannot sink a pin by a storey


class Pinner:
    """Reads the keyframes' poses once, for any number of pins."""

    def __init__(self, store: Store) -> None:
        self._up, self._rows = store.setting("up"), store.rows(_POSES)
        self._poses = decode_poses(row["pose"] for row in self._rows)
        self._eyes = self._poses[:, :3, 3].T.copy()

    def above(self, floor_point: Array | Vector) -> dict[str, str]:
        """The columns of a pin over this point of the world, held by the nearest keyframe."""
        position = np.add(floor_point, np.multiply(self._up, _HEIGHT))
        nearest = np.square(self._eyes - position[:, None]).sum(axis=0).argmin()
        return {
            "keyframe": self._rows[nearest]["id"],
            "point": to_json(transform(invert(self._poses[nearest]), position)),
            "position": to_json(position),
        }


def follow_keyframes(store: Store, table: Table) -> None:
    """Bring the pins' positions up to date with the poses."""
    sql = f"SELECT pin.id, point, pose FROM {table} AS pin JOIN keyframes AS k ON k.id = keyframe"
    for pin, point, pose in store.rows(sql):
        position = transform(decode_pose(pose), np.array(json.loads(point)))
        store.update(table, pin, {"position": to_json(position)})


def positions(store: Store, table: Table) -> dict[str, Vector]:
    """Each pin's place in the world by its id, oldest first."""
    rows = store.rows(f"SELECT id, position FROM {table} ORDER BY rowid")
    return {pin: vector(json.loads(position)) for pin, position in rows}


def to_json(point: Array) -> str:
    return json.dumps((point.round(4) + 0.0).tolist())
